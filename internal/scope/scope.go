// Package scope says in a chart's title which pixels it rests on, where the names of its regions do not.
package scope

import (
	"fmt"
	"slices"

	"github.com/somrpm/somrpm/roi"
)

// Pooled returns the clause for a statistic of the pixels of some samples together. It is empty for one.
func Pooled(samples int) string {
	if samples < 2 {
		return ""
	}
	return fmt.Sprintf(", %d samples pooled", samples)
}

// Of returns the clauses for a comparison, each after a comma.
func Of(c *roi.Comparison) (clauses string) {
	if c.Within != "" {
		clauses = ", within " + c.Within
	}
	isSingledOut := func(sample roi.Part) bool {
		return sample.Name == c.Within ||
			slices.ContainsFunc(c.Spectra, func(s *roi.Spectrum) bool { return s.Name == sample.Name })
	}
	if slices.ContainsFunc(c.Parts, isSingledOut) {
		return clauses
	}
	return clauses + Pooled(len(c.Parts))
}
