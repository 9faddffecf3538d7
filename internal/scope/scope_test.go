package scope

import (
	"testing"

	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/roi"
)

func TestSamplesArePooledUnlessOneIsNamed(t *testing.T) {
	for _, c := range []struct{ compared, within, want string }{
		{"ink", "", ", 2 samples pooled"},
		{"ink", "cells", ", within cells, 2 samples pooled"},
		{"ink", "control", ", within control"},
		{"treated", "cells", ", within cells"},
		{"treated", "", ""},
	} {
		testkit.WantEqual(t, "the clauses", Of(&roi.Comparison{
			Spectra: []*roi.Spectrum{{Name: c.compared}}, Within: c.within,
			Parts: []roi.Part{{Name: "control"}, {Name: "treated"}},
		}), c.want)
	}
}
