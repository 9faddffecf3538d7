package page

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/study"
)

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
	if r.Noise == nil {
		scores = append(scores, score{"Noise share", "not known", "These values cannot be split into two measurements."})
	} else {
		add("Noise share", "%.2f", *r.Noise, graded(*r.Noise, mostly, mostly/2,
			"The colours are largely noise: a second measurement would give others.",
			"A second measurement would repeat the broad pattern, but not each pixel's colour.",
			"A second measurement would give much the same colours."))
	}
	if !IsTable(r) {
		add("Speckle", "%.2f", r.Speckle,
			"The fraction of the colour variance that changes from one pixel to the next. "+
				"Denoising lowers it, even for pure noise.")
	}
	errors := r.Model.SOM.Errors
	add("Topographic error", "%.1f%%", 100*errors.TopographicError, graded(errors.TopographicError, 0.3, 0.1,
		"The map is folded: for many pixels, the two nearest neurons are not neighbours.",
		"The map has some folds, where similar spectra lie apart.", "The map is well ordered: similar spectra lie together."))
	add("Quantisation error", "%.3g", errors.QuantisationError,
		"The mean distance from a spectrum to its neuron. Compare it only between fits with the same preprocessing.")
	add("Flagged pixels", "%.1f%%", 100*r.Unfamiliar, graded(r.Unfamiliar, 0.05, 0.015,
		"The map does not explain these as it does its training data, where chance flags about 1%.",
		"Somewhat more pixels are flagged than the 1% of the training data that chance gives.",
		"No more than about the 1% that chance gives. A significant cluster may still be a rare material."))
	for _, image := range r.Images {
		if brightness := image.Novelty.Brightness; brightness != nil {
			add("Brightness", "%.3g×", *brightness,
				cmp.Or(BrightnessChange(image.Novelty), "The cube is about as bright as the training data")+".")
		}
	}
	return scores
}

// BrightnessChange says how much brighter or dimmer an applied cube is than the training data, or else is empty.
func BrightnessChange(scores *novelty.Map) string {
	const noticeable = 1.05
	const format = "The cube as a whole is %s than the training data: a typical pixel's total is %.3g times theirs"
	switch brightness := scores.Brightness; {
	case brightness == nil:
	case *brightness == 0:
		return "The cube is dimmer than the training data: all or nearly all of its pixels are empty"
	case *brightness >= noticeable:
		return fmt.Sprintf(format, "brighter", *brightness)
	case *brightness <= 1/noticeable:
		return fmt.Sprintf(format, "dimmer", *brightness)
	}
	return ""
}

// A Place is a significant cluster of flagged pixels, in words.
type Place struct {
	Where    string  `json:"where"`
	Pixels   int     `json:"pixels"`
	Score    float32 `json:"score"`
	Channels string  `json:"channels"`
}

// Places returns the strongest few of an image's significant clusters. The prefix names that image.
func Places(scores *novelty.Map, rowNames []string, prefix string) (places []Place) {
	const most = 8
	for _, c := range scores.Clusters[:min(scores.Places, len(scores.Clusters), most)] {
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
