package hyperspectral

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// ScreenOptions are the settings of Screen.
type ScreenOptions struct {
	// KeepOutliers leaves spikes and hot pixels in.
	KeepOutliers bool `json:"keep_outliers,omitempty"`
	// Steps are those that will follow. A channel that they drop unread may hold anything.
	Steps Steps `json:"steps,omitempty"`
}

// Screen returns the Original cube without its bad data, and lists those in the Info's LeftOut. Bad data are values
// that are not finite, fill values, spikes and isolated hot pixels; docs/real-data.md gives the main rules.
// Preprocess calls it, and so does every fit. It reads the whole cube, unless an equivalent view has been screened.
//
// A fill value is a repeated number that is −999 or less and far below all the others, or a billion times above them.
// A pixel also has no data if all its channels hold one number, three times as far from zero as ordinary values reach
// on that side. Zero, white in a photograph, and the highest reading of 8 to 14 bits are never fill values. For steps
// that need a whole spectrum, an incomplete pixel's gaps are filled from the median spectrum, at the pixel's own
// brightness.
//
// A table of one column of pixels has no spikes or hot pixels. In an image, one is kept in these cases:
//   - It is part of a patch of similar values that is larger than chance would give. A spike's patch needs four
//     pixels.
//   - Its channel has many more values of that height than the others do, as the ion of small particles has. That
//     does not apply to one repeated number, or to a single channel of a continuous spectrum.
//   - At least three pixels share its whole spectrum, which is not a brighter copy of the background's. On a blank
//     background, one is enough.
func (c *Cube) Screen(ctx context.Context, opts ScreenOptions) (*Cube, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	dirty, err := c.describedBy(c.unscreened())
	if err != nil {
		return nil, err
	}
	used, err := opts.Steps.read(dirty.original)
	if err != nil {
		return nil, err
	}
	key := keyOf(dirty.Mask(), used, opts.KeepOutliers)
	found, err := dirty.recall(ctx, screeningMemo, key, func() (any, error) { return dirty.findDirt(ctx, used, opts) })
	if err != nil {
		return nil, err
	}

	left, info := found.(*LeftOut), dirty.original
	info.LeftOut, info.BadChannels = left, slices.Sorted(slices.Values(slices.Concat(info.BadChannels, left.Channels)))
	if dirt := left.NoData.or(left.Incomplete).or(left.Outliers); dirt == nil || dirt.count > 0 {
		info.Mask = NewMask(c.Shape, func(pixel int) bool { return dirty.Mask().Has(pixel) && !dirt.Has(pixel) })
	}
	if info.Measured() == 0 {
		return nil, fmt.Errorf("no pixel is complete (%v): fill in the gaps, or keep only channels that have none", left)
	}
	return c.describedBy(info)
}

// unscreened returns the description of the stored values as it was before Screen.
func (c *Cube) unscreened() Info {
	info, left := c.original, c.original.LeftOut
	if left == nil {
		return info
	}
	info.Mask, info.LeftOut = info.Mask.or(left.Incomplete).or(left.Outliers).or(left.NoData), nil
	isMissing := func(channel int) bool { return listed(left.Channels, channel) }
	info.BadChannels = slices.DeleteFunc(slices.Clone(info.BadChannels), isMissing)
	return info
}

// read returns the good channels of a cube whose values can reach what steps give.
func (steps Steps) read(cube Info) (used []int, err error) {
	var selections Steps
	for _, s := range steps {
		if !s.selects() && s.Kind != Sqrt && s.Kind != Log1p {
			break
		}
		if s, err = s.resolve(cube.Labels); err != nil {
			return nil, fmt.Errorf("preprocessing by %s: %w", s.Kind, err)
		}
		selections = append(selections, s)
	}
	if used, _, err = selections.plan(cube.Channels); err != nil {
		return nil, err
	}
	used = slices.DeleteFunc(used, func(channel int) bool { return listed(cube.BadChannels, channel) })
	if len(used) == 0 {
		return nil, errors.New("every channel is marked as bad")
	}
	return used, nil
}

// findDirt looks again, without them, if it finds channels that are missing.
func (c *Cube) findDirt(ctx context.Context, used []int, opts ScreenOptions) (*LeftOut, error) {
	found, err := c.inspect(ctx, used)
	if err != nil {
		return nil, err
	}
	left := &LeftOut{Channels: found.missingChannels(), KeptOutliers: opts.KeepOutliers}
	if len(left.Channels) == len(used) {
		return nil, errors.New("no channel has a finite value in most pixels")
	}
	if len(left.Channels) > 0 {
		used = slices.DeleteFunc(used, func(channel int) bool { return listed(left.Channels, channel) })
		if found, err = c.inspect(ctx, used); err != nil {
			return nil, err
		}
	}
	if !opts.KeepOutliers && !c.Shape.IsTable() {
		if len(used) > 1 {
			err = found.findSpikes(ctx)
		}
		if err := cmp.Or(err, found.markHot(ctx)); err != nil {
			return nil, err
		}
	}
	left.Spikes = slices.DeleteFunc(found.spikes, func(s Spike) bool { return found.states[s.Pixel] == hot })
	having := func(states ...pixelState) *Mask {
		return NewMask(c.Shape, func(pixel int) bool { return slices.Contains(states, found.states[pixel]) })
	}
	left.NoData, left.Incomplete, left.Outliers = having(blank, gappy), having(incomplete), having(hot)
	if left.Incomplete.count > 0 {
		left.Typical, left.Fill, left.HighFill = make([]float64, c.Channels), found.fills.low, found.fills.high
		for place, channel := range used {
			left.Typical[channel] = found.median[place]
		}
	}
	return left, nil
}

type pixelState uint8

const (
	unseen pixelState = iota // masked
	sound
	blank // with a fill value, or none at all
	gappy // lacking too many channels to place
	incomplete
	hot
)

// An inspection is what the used channels show of each pixel.
type inspection struct {
	typical
	cube      *Cube
	used      []int
	states    []pixelState
	distances []float64 // of each sound pixel from the median
	excesses  []float32 // the greatest of each pixel's, if that is notable
	spikes    []Spike
	lacking   []int // for each used channel, the pixels that lack it but have another
}

// inspect reads the cube again if that shows a fill which a sample of it did not.
func (c *Cube) inspect(ctx context.Context, used []int) (*inspection, error) {
	const perPixel = 1 + 8 + 4 + 8 // a state, a distance, an excess, and a place in a list
	pixels := c.Shape.Pixels()
	if err := budget.Require(ctx, "screening the pixels", perPixel*int64(pixels)); err != nil {
		return nil, err
	}
	in := &inspection{
		cube: c, used: used,
		states: make([]pixelState, pixels), distances: make([]float64, pixels), excesses: make([]float32, pixels),
	}
	for known := (fills{}); ; {
		var err error
		if in.typical, err = typicalOf(c.spectraOf(c.stored), used, known); err != nil {
			return nil, err
		}
		if err := in.scan(ctx); err != nil {
			return nil, err
		}
		if known = in.extremes.widen(in.fills); known == in.fills {
			return in, nil
		}
	}
}

// scan looks at every pixel.
func (in *inspection) scan(ctx context.Context) error {
	type tally struct {
		lacking  []int
		extremes extremes
	}
	tallies, level, notable := make([]tally, parallel.Workers(ctx)), kernel.Best(), notableRatio*in.noise
	for worker := range tallies {
		tallies[worker].lacking = make([]int, len(in.used))
	}
	found, err := in.cube.takeSurvey(ctx, func(worker, pixel int, spectrum []float64) {
		if len(in.used) < len(spectrum) {
			spectrum = tabular.Pick(spectrum, in.used)
		}
		square := level.Distance(spectrum, in.median)
		in.states[pixel], in.distances[pixel], in.excesses[pixel] = sound, math.Sqrt(square), 0
		isFlat := isConstant(spectrum)
		if isFlat && in.isFill(spectrum[0]) {
			in.states[pixel] = blank
			return
		}
		if !(square < in.surelyUsable) {
			in.states[pixel] = in.stateOf(spectrum, tallies[worker].lacking)
		}
		if isFlat || square <= notable*notable {
			return
		}
		if in.excesses[pixel] = float32(in.greatestExcess(spectrum, notable)); in.excesses[pixel] > 0 {
			tallies[worker].extremes.add(spectrum, in.fills)
		}
	})
	if err != nil {
		return err
	}
	// The sample's pixels have been seen again, if they are extreme.
	in.lacking, in.extremes.below.times, in.extremes.above.times = make([]int, len(in.used)), 0, 0
	for _, t := range tallies {
		in.extremes.merge(t.extremes)
		for place, n := range t.lacking {
			in.lacking[place] += n
		}
	}
	// The reading has served for the fingerprint too. An earlier one stands, so that a change since then shows.
	_, err = in.cube.recall(ctx, surveyMemo, keyOf(in.cube.Mask()), func() (any, error) { return found, nil })
	return err
}

// stateOf counts what a spectrum lacks, unless that is everything.
func (in *inspection) stateOf(spectrum []float64, lacking []int) pixelState {
	if !slices.ContainsFunc(spectrum, func(v float64) bool { return !in.fills.lacks(v) }) {
		return blank
	}
	missing := 0
	for place, v := range spectrum {
		if in.fills.lacks(v) {
			lacking[place]++
			missing++
		}
	}
	switch {
	case missing == 0:
		return sound
	case 3*missing <= len(spectrum):
		return incomplete
	}
	return gappy
}

// missingChannels returns those that most of the pixels with any value lack.
func (in *inspection) missingChannels() (channels []int) {
	withValues := 0
	for _, state := range in.states {
		if state != unseen && state != blank {
			withValues++
		}
	}
	for place, channel := range in.used {
		if 2*in.lacking[place] > withValues {
			channels = append(channels, channel)
		}
	}
	return channels
}
