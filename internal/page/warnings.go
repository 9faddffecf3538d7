package page

import (
	"fmt"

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
