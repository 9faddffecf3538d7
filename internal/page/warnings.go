package page

import (
	"fmt"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/study"
)

// mostly is the share of a map's colour from which a cause is said to make it.
const mostly = 0.5

// Warnings say, in sentences, what other than chemistry makes a map's colours, and what to try.
func Warnings(a *study.Assessment) (warnings []string) {
	const leastSpread = 5 // ΔE
	say := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	steps := a.Model.Steps()
	isDenoised := steplist.Has(steps, hyperspectral.Denoise)
	isNormalised := steplist.RemovesGain(steps)
	if a.Fidelity.Spread < leastSpread {
		return []string{"The map is nearly one colour: if a few pixels are extreme, mask them or try the step log1p."}
	}
	if a.Noise != nil && *a.Noise >= mostly {
		remedy := "try the step denoise"
		if isDenoised || IsTable(a) {
			remedy = "there may be only one material, or too little signal to tell. Segmenting checks that"
		}
		say("The colours are largely noise (noise share %.2f): %s.", *a.Noise, remedy)
	}
	if a.Brightness >= mostly {
		remedy := "to see composition, try the step tic"
		if isNormalised {
			remedy = "dim pixels are noisier, so mask them, or try the step poisson"
		}
		say("The colours mostly follow brightness (%.0f%% of their variance): %s.", 100*a.Brightness, remedy)
	}
	if a.Sample >= mostly {
		remedy := "check that it is not a batch effect, with replicates that were prepared and measured alike"
		if !isNormalised {
			remedy = "if the samples differ in gain, try the step tic; and " + remedy
		}
		if !steplist.Has(steps, hyperspectral.Level) {
			remedy += ". To give similar tissue similar colours, try the step level"
		}
		say("The colours mostly tell which sample a pixel is from (%.0f%% of their variance): %s.", 100*a.Sample, remedy)
	}
	return warnings
}

// Cautions are the Warnings, and whatever else limits a fit. It is never nil.
func Cautions(a *study.Assessment) []string {
	warnings := append([]string{}, Warnings(a)...)
	warn := func(format string, args ...any) {
		if warning := fmt.Sprintf(format, args...); !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	for _, image := range a.Images {
		if change := BrightnessChange(image.Novelty); change != "" {
			warn("%s.", change)
		}
		if image.Novelty.ByDistance {
			warn("The model has no record of its noise, so novelty is by distance alone; refit for a noise-scaled score.")
		} else if a.Model.Origin.Applied && a.Model.Novelty.Exposure == nil {
			warn("The model has no record of its brightness, so novelty ignores gain; refit to check that.")
		}
		if info := image.Info(); info.LeftOut != nil && info.LeftOut.Incomplete.Count() > info.Measured() {
			warn("Only %d pixels are complete, against %d that lack a few channels, "+
				"so the map and its novelty are less reliable.", info.Measured(), info.LeftOut.Incomplete.Count())
		}
	}
	if IsTable(a) && len(a.Model.Steps()) == 0 {
		warn("Columns with larger values dominate: if their units differ, add the step standardise.")
	}
	return warnings
}
