package novelty

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/misfit"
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
	brightness float32
}

// findStandIns finds the neurons that were won by one small spot, which is unlike the rest of the training data.
// Such a neuron fits its spot only because it was made from it, so the nearest widespread neuron stands in for it.
func findStandIns(ctx context.Context, scorers []*scorer, misfits [][]misfit.Misfit) (map[int32]int32, error) {
	som := scorers[0].model.SOM
	const smallShare, smallArea, mostShare = 0.01, 200, 0.05
	pixels := float64(len(som.BMU))
	area := max(smallShare*pixels, min(smallArea, mostShare*pixels)) // of the largest spot
	territories := territoriesOf(scorers, misfits)
	isLocal := make([]bool, len(territories))
	for k, t := range territories {
		isLocal[k] = t.isWithin(area)
	}

	standIns := map[int32]int32{}
	distances := make([]float64, len(territories))
	for k, t := range territories {
		const leastPixels = 4
		if !isLocal[k] || t.pixels < leastPixels {
			continue
		}
		for other := range distances {
			distances[other] = floats.Distance(som.Weights.RawRowView(k), som.Weights.RawRowView(other), 2)
		}
		order := tabular.RowMajor(len(distances))
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
		alike := 0 // a material that fills many local neurons is no spot
		i := slices.IndexFunc(order, func(other int) bool {
			if isLocal[other] {
				alike += territories[other].pixels
			}
			return !isLocal[other]
		})
		if i < 0 || float64(alike) > area {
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
			if k < 0 || !mask.Has(pixel) {
				continue
			}
			if t := &territories[k]; len(t.sample)*t.pixels <= met[k]*enough {
				t.sample = append(t.sample, site{s, pixel, misfits[i][pixel].Brightness})
			}
			met[k]++
		}
	}
	return territories
}

// isWithin reports whether most of the pixels lie in a disc of some area. A table's rows lie nowhere.
func (t territory) isWithin(area float64) bool {
	if float64(t.pixels) > area {
		return false
	}
	places := make([][]float64, len(t.sample))
	for i, s := range t.sample {
		if s.image.own.Shape.IsTable() {
			return false
		}
		for _, index := range s.image.own.Shape.Place(s.pixel) {
			places[i] = append(places[i], float64(index))
		}
	}
	const most = 2.0 / 3
	radius := math.Sqrt(area / math.Pi)
	for i, centre := range t.sample {
		near := 0
		for j, s := range t.sample {
			if s.image == centre.image && floats.Distance(places[i], places[j], 2) <= radius {
				near++
			}
		}
		if float64(near) > most*float64(len(t.sample)) {
			return true
		}
	}
	return t.pixels == 0
}

// isUnlike reports whether far more of the pixels than chance gives would be flagged on another neuron.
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
	const leastShare = 0.5
	return float64(flagged) > leastShare*float64(len(t.sample)), nil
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
