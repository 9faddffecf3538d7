package study

import (
	"context"
	"math"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/isotopes"
	"github.com/somrpm/somrpm/internal/phases"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/roi"
)

// Chemistry is what segments are made of.
type Chemistry struct {
	*Segments
	// Spectra has each segment's, over all the images, in the cubes' units.
	Spectra []*roi.Spectrum
	// Contrasts sets each segment against the rest, after the Normalisation, so that gain is not taken for chemistry.
	Contrasts     []roi.Contrast
	Normalisation hyperspectral.Steps
	// HeldOut says what data the markers were confirmed and ranked on. It is empty if there could be none.
	HeldOut string
}

// DescribeOptions are the settings of Describe.
type DescribeOptions struct {
	// Raw finds markers in the measured values, without the model's normalisation.
	Raw bool `json:"raw,omitempty"`
}

// Describe takes the model's own cubes, and makes one pass over each, and a check of some of their pixels.
func (s *Segments) Describe(ctx context.Context, cubes hyperspectral.Cubes, opts DescribeOptions) (*Chemistry, error) {
	bound, err := s.model.Bind(ctx, cubes...)
	if err != nil {
		return nil, err
	}
	own, images := bound.Cubes(), s.model.Images()
	c, info := &Chemistry{Segments: s}, own[0].Info()
	if !opts.Raw {
		c.Normalisation = steplist.Normalisation(s.model.Steps())
	}
	all := newSummaries(len(s.Names))
	for i, cube := range own {
		if err := c.summarise(ctx, all, images[i], cube); err != nil {
			return nil, err
		}
	}
	kept := steplist.Kept(c.Normalisation, info.Channels)
	var normalised []*roi.Spectrum
	for i, name := range s.Names {
		c.Spectra = append(c.Spectra, spectrumOf(name, info, all.measured[i], tabular.RowMajor(info.Channels)))
		c.Spectra[i].Colour = s.Colours[i]
		normalised = append(normalised, spectrumOf(name, info, all.normalised[i], kept))
	}
	if len(c.Normalisation) == 0 {
		normalised = c.Spectra
	}
	c.Contrasts = roi.Contrasts(normalised[:len(s.Segmentation.Segments)]...)
	if len(s.Names) > len(c.Contrasts) { // what is in no segment has no markers
		c.Contrasts = append(c.Contrasts, roi.Contrasts(normalised[len(c.Contrasts)])...)
	}
	isotopeOf, err := isotopes.Find(ctx, own...)
	if err != nil {
		return nil, err
	}
	for _, contrast := range c.Contrasts {
		for channel, label := range isotopeOf {
			contrast[channel].IsotopeOf = label
		}
	}
	return c, c.confirmMarkers(ctx, own)
}

// confirmMarkers sets each one's Evidence from held-out data, if there can be any.
func (c *Chemistry) confirmMarkers(ctx context.Context, cubes hyperspectral.Cubes) (err error) {
	count, sample, info := len(c.Segmentation.Segments), c.sample, cubes[0].Info()
	if count < 2 {
		return nil
	}
	if sample == nil {
		if sample, _, err = sampleOf(ctx, c.model, cubes); err != nil {
			return err
		}
	}
	if c.HeldOut = sample.Method.String(); c.HeldOut == "" {
		return nil
	}
	normalise, err := c.Normalisation.Operation(info.Channels)
	if err != nil {
		return err
	}
	segmentOf := slices.Clone(c.Of)
	for k, row := range segmentOf {
		if row == count {
			segmentOf[k] = -1
		}
	}
	held, err := sample.Markers(ctx, segmentOf, normalise)
	if err != nil {
		return err
	}
	held = append(held, make([]phases.HeldOut, count-len(held))...) // for any last ones that have no neurons
	spectra, pixels := make([]*roi.Spectrum, count), 0
	for i, own := range held {
		spectra[i] = spectrumOf("", info, own.Moments, steplist.Kept(c.Normalisation, info.Channels))
		pixels += own.Moments.Rows
	}
	for i, contrast := range roi.Contrasts(spectra...) {
		// Cohen's d has this error if the two groups have like spreads. The threshold allows for thousands of channels.
		const leastErrors = 5
		own := float64(held[i].Moments.Rows)
		least := leastErrors * math.Sqrt(1/own+1/(float64(pixels)-own))
		for channel, again := range contrast {
			marker := &c.Contrasts[i][channel]
			isChemical := held[i].Excess != nil && (len(c.Normalisation) > 0 || held[i].Excess[channel]*again.Size > 0)
			if marker.Evidence = 0; isChemical && min(math.Abs(again.Size), math.Abs(marker.Size)) >= least &&
				again.Size*marker.Size > 0 {
				marker.Evidence = again.Size
			}
		}
	}
	return nil
}

// summaries have the moments of each segment.
type summaries struct{ measured, normalised []tabular.Moments }

func newSummaries(segments int) summaries {
	return summaries{make([]tabular.Moments, segments), make([]tabular.Moments, segments)}
}

// summarise adds a cube's pixels. It does so in fixed parts, so that no figure depends on the number of threads.
func (c *Chemistry) summarise(
	ctx context.Context, all summaries, image *somrpm.Image, cube *hyperspectral.Cube,
) error {
	const parts = 16
	spectra, err := cube.Spectra()
	if err != nil {
		return err
	}
	normalise, err := c.Normalisation.Operation(cube.Channels)
	if err != nil {
		return err
	}
	bytes := 4 * 8 * (parts + 1) * int64(len(c.Names)) * int64(cube.Channels)
	if err := budget.Require(ctx, "the segments' spectra", bytes); err != nil {
		return err
	}
	partial := make([]summaries, parts)
	err = tabular.ScanParts(ctx, spectra, parts, func(part int) tabular.RowVisitor {
		own := newSummaries(len(c.Names))
		partial[part] = own
		return func(row int, spectrum []float64) {
			segment := c.Of[image.Neuron(spectra.Pixel(row))]
			own.measured[segment].Add(spectrum)
			// A blank has no composition to normalise.
			if len(c.Normalisation) > 0 && slices.ContainsFunc(spectrum, func(v float64) bool { return v != 0 }) {
				own.normalised[segment].Add(normalise(spectrum))
			}
		}
	})
	for _, part := range partial {
		for i := range part.measured {
			all.measured[i].Merge(part.measured[i])
			all.normalised[i].Merge(part.normalised[i])
		}
	}
	return err
}

// spectrumOf puts moments into their channels of a cube. The others are zero.
func spectrumOf(name string, cube hyperspectral.Info, moments tabular.Moments, channels []int) *roi.Spectrum {
	s := &roi.Spectrum{
		Name: name, Pixels: moments.Rows, Labels: cube.Labels, LabelKind: cube.LabelKind,
		Mean: make([]float64, cube.Channels), StdDev: make([]float64, cube.Channels),
	}
	for i, spread := range moments.StdDev() {
		s.Mean[channels[i]], s.StdDev[channels[i]] = moments.Mean[i], spread
	}
	return s
}

// Table has a row for each segment: its name, its share of each image, and its first few markers.
func (c *Chemistry) Table() (header []string, rows [][]string) {
	shares, _ := c.Shares() // the model was checked, and is a copy
	header, rows = shares.table()
	for i, contrast := range c.Contrasts {
		if i < len(c.Segmentation.Segments) && c.Segmentation.Segments[i].Rare {
			rows[i][0] += " (rare)"
		}
		rows[i] = append(rows[i], contrast.String())
	}
	return append(header, "Markers, "+steplist.Basis(c.Normalisation)), rows
}

func (c *Chemistry) String() string { return c.Segments.String() + "\n" + sheet.Text(c.Table()) }

// HTML returns the Table, for notebooks.
func (c *Chemistry) HTML() string { return sheet.HTML(c.Table()) }
