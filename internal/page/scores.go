package page

import (
	"fmt"
	"math"
	"strings"

	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/study"
)

// noisySpeckle is where half of a map's colour changes from one pixel to the next.
const noisySpeckle = 0.5

// IsFlat reports whether a map is nearly one colour, as when a few extreme pixels take all the contrast.
func IsFlat(a *study.Assessment) bool {
	const leastSpread = 5 // ΔE
	return a.Fidelity.Spread < leastSpread
}

// IsNoisy reports whether a map's colours are largely noise.
func IsNoisy(a *study.Assessment) bool { return a.Speckle >= noisySpeckle && !IsTable(a) }

// IsTable reports whether the model is of plain samples, which have no neighbours.
func IsTable(a *study.Assessment) bool { return a.Images[0].Info().Shape.IsTable() }

// A score is one measure of a map's quality, with what it means for this one.
type score struct{ Name, Value, Meaning string }

// graded returns the first of three phrases from one value on, the second from a lower one, and else the last.
func graded(value, high, middling float64, phrases ...string) string {
	switch {
	case value >= high:
		return phrases[0]
	case value >= middling:
		return phrases[1]
	}
	return phrases[2]
}

// scoresOf puts a result's measures in plain words.
func scoresOf(r *study.Assessment) (scores []score) {
	add := func(name, format string, value float64, meaning string) {
		scores = append(scores, score{name, fmt.Sprintf(format, value), meaning})
	}
	if r.Fidelity != nil {
		scores = fidelityScores(r.Fidelity, r.Model.DefaultScheme)
	}
	if !IsTable(r) {
		add("Speckle", "%.2f", r.Speckle, graded(r.Speckle, noisySpeckle, noisySpeckle/2,
			"The colours are largely noise. Denoising should help.", "Some of the colour changes from one pixel to the next.",
			"Adjacent pixels agree, so the colours show the sample rather than noise."))
	}
	errors := r.Model.SOM.Errors
	add("Topographic error", "%.1f%%", 100*errors.TopographicError, graded(errors.TopographicError, 0.3, 0.1,
		"The map is folded: for many pixels, the two nearest neurons are not neighbours.",
		"The map has some folds, where like spectra lie apart.", "The map is well ordered: like spectra lie together."))
	add("Quantisation error", "%.3g", errors.QuantisationError,
		"The mean distance from a spectrum to its neuron. Compare it only between fits with the same preprocessing.")
	add("Unusual pixels", "%.1f%%", 100*r.Unfamiliar, graded(r.Unfamiliar, 0.05, 0.015,
		"The map does not explain much of the sample.", "Somewhat more pixels are flagged than the 1% that chance gives.",
		"No more pixels are flagged than chance gives. Any cluster of them may still be a rare material."))
	return scores
}

// A Place is a cluster of unusual pixels, in words.
type Place struct {
	Where    string  `json:"where"`
	Pixels   int     `json:"pixels"`
	Score    float32 `json:"score"`
	Channels string  `json:"channels"`
}

// Places returns the strongest few of an image's clusters. The prefix names that image.
func Places(scores *novelty.Map, rowNames []string, prefix string) (places []Place) {
	const most = 8
	for _, c := range scores.Clusters[:min(len(scores.Clusters), most)] {
		var labels []string
		for _, d := range c.Channels {
			labels = append(labels, sheet.ShortLabel(d.Label))
		}
		peak := c.Pixels[0]
		score := min(scores.Scores[peak], math.MaxFloat32)
		where := naming.Pixel(scores.Shape, peak)
		if rowNames != nil {
			where = rowNames[peak]
		}
		places = append(places, Place{prefix + where, len(c.Pixels), score, strings.Join(labels, ", ")})
	}
	return places
}

// LeftOut counts pixels, and the values that were spikes. The incomplete ones are among those with no data.
type LeftOut struct {
	NoData     int   `json:"no_data"`
	Incomplete int   `json:"incomplete"`
	Outliers   int   `json:"outliers"`
	Spikes     int   `json:"spikes"`
	Channels   []int `json:"channels"`
}

// LeftOutOf sums what screening left out of some images.
func LeftOutOf(images ...study.ImageAssessment) LeftOut {
	counts := LeftOut{Channels: append([]int{}, images[0].Info().BadChannels...)} // never null
	for _, image := range images {
		if left := image.Info().LeftOut; left != nil {
			counts.Incomplete += left.Incomplete.Count()
			counts.Spikes += len(left.Spikes)
			counts.Outliers += left.Outliers.Count()
			counts.NoData += left.NoData.Count() + left.Incomplete.Count()
		}
	}
	return counts
}
