package somrpm

import (
	"cmp"
	"fmt"
	"image"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/som"
)

// A Trial is one SOM at one rigidity. A fit with the same settings repeats it exactly.
type Trial struct {
	// Steps set the space in which the errors and the fidelity are measured, so only trials with the same steps compare.
	Steps hyperspectral.Steps
	// Options are the SOM's, defaults filled in.
	Options  som.Options
	Rigidity float64
	som.Errors
	// Frontier is set unless another SOM with the same steps is as good in both errors, and better in one.
	Frontier bool
	Fidelity *metrics.Fidelity
	// SOMTime is shared by a SOM's trials, and leaves out reading the cube.
	SOMTime, RPMTime time.Duration
	// Picture is the similarity map, whose pixels measure PixelSize by PixelHeight metres, if that is known.
	Picture                *image.NRGBA
	PixelSize, PixelHeight float64
}

// Trials are a sweep's results. They lay out a trade-off, and name no winner.
type Trials []Trial

func (trials Trials) markFrontier() {
	for i, t := range trials {
		trials[i].Frontier = !slices.ContainsFunc(trials, func(other Trial) bool {
			return steplist.Text(other.Steps) == steplist.Text(t.Steps) && other.Errors != t.Errors &&
				other.QuantisationError <= t.QuantisationError && other.TopographicError <= t.TopographicError
		})
	}
}

var trialColumns = []string{
	"size", "epochs", "sigma_min", "seed", "rigidity", "qe", "te", "frontier",
	"spearman", "trustworthiness", "som_s", "rpm_s", "steps",
}

func (t Trial) cells() []string {
	numbers := strings.Fields(fmt.Sprintf("%dx%d %d %g %d %g %.5g %.4f %t %.3f %.3f %.2f %.2f",
		t.Options.Rows, t.Options.Cols, t.Options.Epochs, t.Options.SigmaMin, t.Options.Seed, t.Rigidity,
		t.QuantisationError, t.TopographicError, t.Frontier, t.Fidelity.Spearman, t.Fidelity.Trustworthiness,
		t.SOMTime.Seconds(), t.RPMTime.Seconds()))
	return append(numbers, cmp.Or(steplist.Text(t.Steps), steplist.None))
}

func (trials Trials) rows() (rows [][]string) {
	for _, t := range trials {
		rows = append(rows, t.cells())
	}
	return rows
}

// String returns the trials as a table.
func (trials Trials) String() string { return sheet.Text(trialColumns, trials.rows()) }

// HTML returns the same table, for notebooks.
func (trials Trials) HTML() string { return sheet.HTML(trialColumns, trials.rows()) }

// WriteCSV writes the same table.
func (trials Trials) WriteCSV(w io.Writer) error {
	out := sheet.NewCSV(w, trialColumns...)
	for _, t := range trials {
		out.Row(t.cells())
	}
	return out.Flush()
}
