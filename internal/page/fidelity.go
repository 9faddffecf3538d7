package page

import (
	"fmt"

	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/render"
)

// fidelityScores says how well a scheme's colours follow the spectra.
func fidelityScores(f *metrics.Fidelity, scheme render.Scheme) []score {
	advice := " Try the faithful scheme."
	if scheme == render.Faithful {
		advice = " The spectra may be noisy, or vary in more ways than colour can."
	}
	return []score{
		{"Colour fidelity (Spearman)", fmt.Sprintf("%.2f", f.Spearman), graded(f.Spearman, 0.9, 0.7,
			"Differences in colour follow differences in spectrum closely.",
			"Differences in colour broadly follow those in spectrum."+advice,
			"Differences in colour are a poor guide to how far spectra differ."+advice)},
		{"Trustworthiness", fmt.Sprintf("%.2f", f.Trustworthiness), graded(f.Trustworthiness, 0.9, 0.75,
			"On the whole, pixels that look alike have similar spectra. A rare material hardly counts in this score.",
			"Pixels that look alike mostly have similar spectra.",
			"Pixels that look alike often differ in spectrum, as they do in noisy data.")},
	}
}
