package novelty

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A territory is where a neuron's training pixels lie.
type territory struct {
	pixels int
	sample []site
}

// A site is a pixel of one of the training images.
type site struct {
	image      *scorer
	pixel      int
	place      []float64
	brightness float32
}

// findStandIns finds the neurons that were won by one small spot, which is unlike the rest of the training data.
// Such a neuron fits its spot only because it was made from it, so the nearest one from elsewhere stands in for it.
func findStandIns(ctx context.Context, scorers []*scorer, misfits [][]misfit.Misfit) (map[int32]int32, error) {
	som := scorers[0].model.SOM
	const smallShare, smallArea, mostShare = 0.01, 200, 0.05
	pixels := float64(len(som.BMU))
	area := max(smallShare*pixels, min(smallArea, mostShare*pixels)) // of the largest spot
	territories := territoriesOf(scorers, misfits)
	radius := math.Sqrt(area / math.Pi)
	spread := 1.0 // denoising gives a spot a rim of neurons that are halfway to it
	if steplist.Has(scorers[0].model.Steps(), hyperspectral.Denoise) {
		spread = 2
	}

	standIns := map[int32]int32{}
	distances := make([]float64, len(territories))
	for k, t := range territories {
		const leastPixels, most = 4, 2.0 / 3
		if t.pixels < leastPixels || float64(t.pixels) > area {
			continue
		}
		centre := slices.IndexFunc(t.sample, func(s site) bool { return t.shareNear(s, radius) > most })
		if centre < 0 {
			continue
		}
		for other := range distances {
			distances[other] = floats.Distance(som.Weights.RawRowView(k), som.Weights.RawRowView(other), 2)
		}
		order := tabular.RowMajor(len(distances))
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
		alike := 0 // a material that fills many neurons is no spot
		i := slices.IndexFunc(order, func(other int) bool {
			isElsewhere := territories[other].shareNear(t.sample[centre], spread*radius) <= most
			if !isElsewhere {
				alike += territories[other].pixels
			}
			return isElsewhere
		})
		if i < 0 || float64(alike) > spread*area {
			continue
		}
		isUnlike, err := t.isUnlike(int32(order[i]))
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if isUnlike {
			standIns[int32(k)] = int32(order[i])
		}
	}
	return standIns, nil
}

func territoriesOf(scorers []*scorer, misfits [][]misfit.Misfit) []territory {
	const enough = 16
	som := scorers[0].model.SOM
	territories := make([]territory, som.Lattice.Len())
	for _, k := range som.BMU {
		territories[k].pixels++
	}
	met := make([]int, len(territories))
	for i, s := range scorers {
		mask := s.own.Mask()
		for pixel, k := range s.bmu {
			if k < 0 || !mask.Has(pixel) || s.own.Shape.IsTable() { // whose rows lie nowhere
				continue
			}
			if t := &territories[k]; len(t.sample)*t.pixels <= met[k]*enough {
				var place []float64
				for _, index := range s.own.Shape.Place(pixel) {
					place = append(place, float64(index))
				}
				t.sample = append(t.sample, site{s, pixel, place, misfits[i][pixel].Brightness})
			}
			met[k]++
		}
	}
	return territories
}

// shareNear returns the share of the pixels that lie within some radius of a site. It is NaN if there are none.
func (t territory) shareNear(centre site, radius float64) float64 {
	var near float64
	for _, s := range t.sample {
		if s.image == centre.image && floats.Distance(s.place, centre.place, 2) <= radius {
			near++
		}
	}
	return near / float64(len(t.sample))
}

// isUnlike reports whether over half of the pixels would be flagged on another neuron.
func (t territory) isUnlike(neuron int32) (bool, error) {
	flagged := 0
	for _, s := range t.sample {
		m, err := s.image.misfitOn(neuron, s.pixel, s.brightness)
		if err != nil {
			return false, err
		}
		if !m.IsEmpty() && s.image.Score(m, neuron) > Threshold {
			flagged++
		}
	}
	return 2*flagged > len(t.sample), nil
}

// useStandIns moves the pixels of spots to their stand-ins.
func (s *scorer) useStandIns(misfits []misfit.Misfit) (err error) {
	for pixel, k := range s.bmu {
		if standIn, ok := s.StandIns[k]; ok && err == nil {
			s.bmu[pixel] = standIn
			misfits[pixel], err = s.misfitOn(standIn, pixel, misfits[pixel].Brightness)
		}
	}
	return err
}

func (s *scorer) misfitOn(neuron int32, pixel int, brightness float32) (misfit.Misfit, error) {
	spectrum := make([]float64, s.seen.Channels)
	err := s.read(spectrum, pixel)
	return misfit.Misfit{Size: s.sizeOf(spectrum, neuron), Brightness: brightness}, err
}
