package novelty

import (
	"math"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/internal/steplist"
)

// falseAlarms is how often chance may give an image a cluster that is called a place.
const falseAlarms = 0.01

// chance is how flags would fall on an image that had nothing to find.
type chance struct {
	flags float64 // how many there would be
	joins float64 // how likely one is to touch another
	tail  float64 // their mean excess, which falls off exponentially
	// isSmoothed is set if neighbours share their noise, so that a cluster says no more than its highest pixel.
	isSmoothed bool
}

// chanceOf counts the flags that follow an unflagged pixel, so that a large find has little say in their rate.
func (s *scorer) chanceOf(m *Map) chance {
	var scored, trials, flags float64
	for pixel, score := range m.Scores {
		if s.bmu[pixel] < 0 {
			continue
		}
		scored++
		if pixel > 0 && m.Scores[pixel-1] <= Threshold {
			trials++
			if score > Threshold {
				flags++
			}
		}
	}
	const priorTrials = 100
	rate := max(flags/(trials+priorTrials), misfit.MostFlagged)
	neighbours := math.Pow(3, float64(len(m.Shape))) - 1
	return chance{rate * scored, min(rate*neighbours, 1), s.Tail(), steplist.Has(s.steps, hyperspectral.Denoise)}
}

// strength is minus the logarithm of how many clusters chance gives that are so large and score so high.
func (c chance) strength(scores []float32, pixels []int) float64 {
	var peak, total float64
	for _, pixel := range pixels {
		excess := misfit.Excess(scores[pixel]) / c.tail
		peak, total = max(peak, excess), total+excess
	}
	n := float64(len(pixels))
	if c.isSmoothed {
		n, total = 1, peak
	}
	ofSize := -math.Log(c.flags) - (n-1)*math.Log(c.joins)
	mean := max(total/n, 1)
	return ofSize + n*(mean-1-math.Log(mean)) // Chernoff's bound on a sum of exponentials
}
