package denoise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Specks of a rare material are each too faint for the filter to keep, but together they show their spectrum.
// This file finds the places that the filter explains worst, kinds.go sorts those into kinds,
// and the pixels that a kind explains better then take its spectrum. It needs counts.

const (
	mostPlaces = 512
	// A place is a pixel and its neighbours in the plane. No two places overlap.
	placeReach = 1
)

// findSpecks reads the cube once, and again if there are any.
func (e *Estimate) findSpecks(ctx context.Context) error {
	pixels, channels := e.Dims()
	const perPixel, perValue = 4 + 4 + 1, 2 * 8
	most := sampleSize(4*channels, mostPlaces)
	rows := most + parallel.Workers(ctx)*(3*(tileSide+2)+tileSide+4)
	if err := budget.Require(ctx, "denoising", perPixel*int64(pixels)+perValue*int64(rows*channels)); err != nil {
		return err
	}
	surprises, err := e.surprises(ctx)
	if err != nil {
		return err
	}
	places, err := e.placesAt(ctx, e.worst(surprises, most))
	if err != nil {
		return err
	}
	kinds := sortIntoKinds(places, e.noise.pixels)
	if len(kinds) == 0 {
		return nil
	}
	speckOf := make([]uint8, pixels)
	for i, k := range kinds {
		spectrum, err := e.refine(ctx, k, surprises)
		if err != nil {
			return err
		}
		e.specks = append(e.specks, spectrum)
		if err := e.likelihoods(ctx, surprises, spectrum, nil); err != nil {
			return err
		}
		for _, pixel := range e.explained(surprises, len(k.centres)) {
			speckOf[pixel] = cmp.Or(speckOf[pixel], uint8(i+1))
		}
	}
	e.speckOf = speckOf
	return nil
}

// around visits the pixels of the plane that are within some reach of one, and says how far off each is, squared.
func (e *Estimate) around(pixel, reach int, visit func(other, square int)) {
	g := e.images.grid
	at := g.place(pixel)
	for row := max(at[0]-reach, 0); row < min(at[0]+reach+1, g[0]); row++ {
		for col := max(at[1]-reach, 0); col < min(at[1]+reach+1, g[1]); col++ {
			visit(g.index(grid{row, col, at[2]}), (row-at[0])*(row-at[0])+(col-at[1])*(col-at[1]))
		}
	}
}

// counts gives a pixel's, as measured and as the filter expects them. Both are zero if it is masked or lone.
func (e *Estimate) counts(measured, expected []float64, pixel int) error {
	if !e.cube.Has(pixel) || e.lone[pixel] {
		clear(measured)
		clear(expected)
		return nil
	}
	err := e.cube.ReadRows(measured, pixel)
	e.expect(measured, expected, pixel)
	return err
}

// expect turns a measured spectrum into counts, and sets those that the filter expects. None of these is zero.
func (e *Estimate) expect(measured, expected []float64, pixel int) {
	e.space.expand(expected, e.images.at(pixel))
	perCount := 1 / e.noise.gain
	for c, mean := range e.noise.mean {
		least := leastShare*mean + tinyShare*e.noise.gain
		if expected[c] < least {
			expected[c] = least
		}
		measured[c], expected[c] = measured[c]*perCount, expected[c]*perCount
	}
}

const (
	tinyShare = 1e-4
	tileSide  = 32
)

// surprises measures how far the counts of each pixel's place exceed what the filter expects.
func (e *Estimate) surprises(ctx context.Context) ([]float32, error) {
	g := e.images.grid
	tiles := grid{(g[0] + tileSide - 1) / tileSide, (g[1] + tileSide - 1) / tileSide, g[2]}
	surprises, strips := make([]float32, g.size()), make([]*strip, parallel.Workers(ctx))
	return surprises, parallel.For(ctx, len(strips), tiles.size(), func(worker, tile int) error {
		if strips[worker] == nil {
			strips[worker] = newStrip(len(e.noise.mean))
		}
		at := tiles.place(tile)
		return e.sweepTile(strips[worker], surprises, grid{at[0] * tileSide, at[1] * tileSide, at[2]})
	})
}

// A strip holds the last three rows of a tile. Each cell is a pixel's measured counts, and then its expected ones.
type strip struct {
	rows     [3]kernel.Matrix
	columns  kernel.Matrix // their sums
	place    []float64
	channels int
}

func newStrip(channels int) *strip {
	s := &strip{columns: kernel.NewMatrix(tileSide+2, 2*channels), place: make([]float64, 2*channels), channels: channels}
	for i := range s.rows {
		s.rows[i] = kernel.NewMatrix(tileSide+2, 2*channels)
	}
	return s
}

func (e *Estimate) sweepTile(s *strip, surprises []float32, corner grid) error {
	g := e.images.grid
	width, height := min(tileSide, g[1]-corner[1]), min(tileSide, g[0]-corner[0])
	for y := range height + 2 {
		row := corner[0] + y - 1
		for x := range width + 2 {
			cell, col := s.rows[y%3].Row(x), corner[1]+x-1
			if row < 0 || row >= g[0] || col < 0 || col >= g[1] {
				clear(cell)
			} else if err := e.counts(cell[:s.channels], cell[s.channels:], g.index(grid{row, col, corner[2]})); err != nil {
				return err
			}
			floats.Add(floats.AddTo(s.columns.Row(x), s.rows[0].Row(x), s.rows[1].Row(x)), s.rows[2].Row(x))
			if y >= 2 && x >= 2 {
				floats.Add(floats.AddTo(s.place, s.columns.Row(x-2), s.columns.Row(x-1)), s.columns.Row(x))
				surprises[g.index(grid{row - 1, col - 1, corner[2]})] = float32(excess(s.place[:s.channels], s.place[s.channels:]))
			}
		}
	}
	return nil
}

// excess sums the Poisson deviances of the channels that are clearly high, whatever the brightness.
func excess(measured, expected []float64) (sum float64) {
	const usual = 2
	scale := floats.Sum(measured) * inverse(floats.Sum(expected))
	for c, count := range measured {
		level := scale * expected[c]
		// A deviance is at most half of the squared standard score, which is quicker to find.
		if over := count - level; over*math.Abs(over) > 2*usual*level {
			sum += max(count*math.Log(count/level)-over-usual, 0)
		}
	}
	return sum
}

// worst returns up to n pixels that are more surprising than any near them, the most so first.
func (e *Estimate) worst(surprises []float32, n int) (centres []int) {
	for pixel, own := range surprises {
		isHighest := own > 0
		e.around(pixel, 2*placeReach, func(other, _ int) {
			isHighest = isHighest && (surprises[other] < own || surprises[other] == own && other >= pixel)
		})
		if isHighest {
			centres = append(centres, pixel)
		}
	}
	slices.SortStableFunc(centres, func(a, b int) int { return cmp.Compare(surprises[b], surprises[a]) })
	return centres[:min(n, len(centres))]
}

func (e *Estimate) placesAt(ctx context.Context, centres []int) ([]tally, error) {
	places := make([]tally, len(centres))
	return places, parallel.For(ctx, parallel.Workers(ctx), len(centres), func(_, i int) (err error) {
		var pixels []int
		e.around(centres[i], placeReach, func(pixel, _ int) { pixels = append(pixels, pixel) })
		places[i], err = e.tallyOf(pixels)
		places[i].centres = centres[i : i+1]
		return err
	})
}

func (e *Estimate) tallyOf(pixels []int) (tally, error) {
	sum, one := newTally(len(e.noise.mean)), newTally(len(e.noise.mean))
	for _, pixel := range pixels {
		if err := e.counts(one.measured, one.expected, pixel); err != nil {
			return sum, err
		}
		sum.add(one)
	}
	floats.Scale(floats.Sum(sum.measured)*inverse(floats.Sum(sum.expected)), sum.expected)
	return sum, nil
}

// refine returns a kind's spectrum, from just those pixels near its places that are of it. It overwrites scratch.
func (e *Estimate) refine(ctx context.Context, kind tally, scratch []float32) ([]float64, error) {
	const rounds, reach = 2, 3
	var near []int
	for _, centre := range kind.centres {
		e.around(centre, reach, func(pixel, _ int) { near = append(near, pixel) })
	}
	near = slices.Compact(slices.Sorted(slices.Values(near)))
	spectrum := kind.spectrum()
	for range rounds {
		if err := e.likelihoods(ctx, scratch, spectrum, near); err != nil {
			return nil, err
		}
		pixels := e.explained(scratch, len(kind.centres))
		if len(pixels) == 0 {
			break
		}
		own, err := e.tallyOf(pixels)
		if err != nil {
			return nil, err
		}
		spectrum = own.spectrum()
	}
	return spectrum, nil
}

// mostDoubt bounds what one pixel can count against its neighbours' being a speck.
const mostDoubt = 3

// likelihoods sets the log ratio by which a spectrum explains some pixels, or all for nil, better than the filter does.
func (e *Estimate) likelihoods(ctx context.Context, ratios []float32, spectrum []float64, pixels []int) error {
	scratch := kernel.NewMatrix(2*parallel.Workers(ctx), len(spectrum))
	judge := func(worker, pixel int, measured []float64) {
		ratios[pixel] = -mostDoubt
		if e.cube.Has(pixel) && !e.lone[pixel] {
			e.expect(measured, scratch.Row(2*worker), pixel)
			ratios[pixel] = float32(max(logRatio(measured, spectrum, scratch.Row(2*worker)), -mostDoubt))
		}
	}
	if pixels == nil {
		return tabular.ScanRows(ctx, e.cube, scratch.Rows/2, judge)
	}
	for pixel := range ratios {
		ratios[pixel] = -mostDoubt
	}
	return parallel.For(ctx, scratch.Rows/2, len(pixels), func(worker, i int) error {
		err := e.cube.ReadRows(scratch.Row(2*worker+1), pixels[i])
		judge(worker, pixels[i], scratch.Row(2*worker+1))
		return err
	})
}

// logRatio compares the shares that a spectrum gives some counts with those that another expects.
func logRatio(counts, shares, expected []float64) (sum float64) {
	total := floats.Sum(expected)
	for c, count := range counts {
		if count > 0 {
			sum += count * math.Log(shares[c]*total/expected[c])
		}
	}
	return sum
}

// explained returns the pixels that, with their neighbours, favour a kind of speck. One in each must
// do so by more than the odds against any one pixel's being the middle of such a speck.
func (e *Estimate) explained(ratios []float32, specks int) (pixels []int) {
	const reach, spread, favoured = 2, 0.9, 1
	pooled := func(pixel int) (sum float64) {
		e.around(pixel, reach, func(other, square int) {
			sum += float64(ratios[other]) * math.Exp(-float64(square)/(2*spread*spread))
		})
		return sum
	}
	odds := math.Log(e.noise.pixels / float64(specks))
	for centre, ratio := range ratios {
		if ratio <= 0 || pooled(centre) <= odds {
			continue
		}
		e.around(centre, placeReach, func(pixel, _ int) {
			if ratios[pixel] > -mostDoubt && pooled(pixel) > favoured {
				pixels = append(pixels, pixel)
			}
		})
	}
	slices.Sort(pixels)
	return slices.Compact(pixels)
}
