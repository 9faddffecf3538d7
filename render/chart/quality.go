package chart

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/metrics"
)

// Shepard charts pairs of pixels, by their distance in colour against that
// in spectrum. A truthful map gives a narrow, rising band.
func Shepard(f *metrics.Fidelity) (*Figure, error) {
	if f == nil || len(f.Spectral) != len(f.Embedded) {
		return nil, errors.New("there are no pairs to chart")
	}
	p := &plot{
		title: fmt.Sprintf("Spearman %.3f, trustworthiness %.3f", f.Spearman, f.Trustworthiness),
		x:     axis{title: "Distance between two spectra"}, y: axis{title: "Distance in the map"},
	}
	p.x.include(0)
	p.y.include(0)
	p.scatter(f.Spectral, f.Embedded, colours.Series(0))
	return stack(1000, p), nil
}

// TradeOff charts a sweep's SOMs by their two errors, and joins those that no other beats in both.
func TradeOff(trials somrpm.Trials) (*Figure, error) {
	if len(trials) == 0 {
		return nil, errors.New("there are no trials to chart")
	}
	// The errors of different steps are in different units, so each pipeline has a plot.
	var plots []*plot
	for first, pipelines := 0, describe(trials, []setting{stepsSetting}); first < len(trials); {
		last := first + 1
		for last < len(trials) && pipelines[last] == pipelines[first] {
			last++
		}
		plots = append(plots, tradeOffPlot(trials[first:last], cmp.Or(pipelines[first], "Resolution versus topology")))
		first = last
	}
	return stack(860, plots...), nil
}

func tradeOffPlot(trials somrpm.Trials, title string) *plot {
	p := &plot{
		title: title,
		x:     axis{title: "Quantisation error"},
		y:     axis{title: "Topographic error"},
	}
	labels := describe(trials, []setting{epochsSetting, sigmaSetting})
	order := make([]int, len(trials))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order,
		func(a, b int) int { return cmp.Compare(trials[a].QuantisationError, trials[b].QuantisationError) })
	var x, y []float64
	for _, i := range order {
		if trials[i].Frontier {
			x, y = append(x, trials[i].QuantisationError), append(y, trials[i].TopographicError)
		}
	}
	p.curve(x, y, tint(ink, 0.3))

	var series []int
	for _, t := range trials {
		p.x.include(t.QuantisationError)
		p.y.include(0, t.TopographicError)
		if !slices.Contains(p.legend, sizeSetting(t)) {
			p.legend = append(p.legend, sizeSetting(t))
		}
		series = append(series, slices.Index(p.legend, sizeSetting(t)))
	}
	p.marks = append(p.marks, func(f frame) {
		const radius = 10
		var taken crowd
		for i, t := range trials {
			px, py := f.at(t.QuantisationError, t.TopographicError)
			taken.dot(f.canvas, px, py, radius, colours.Series(series[i]))
		}
		for i, t := range trials {
			if px, py := f.at(t.QuantisationError, t.TopographicError); i == 0 || t.Errors != trials[i-1].Errors {
				taken.labelBeside(f, labels[i], px, py)
			}
		}
	})
	return p
}

// ContactSheet shows each of a sweep's maps, under the settings that vary.
func ContactSheet(trials somrpm.Trials) (*Figure, error) {
	var panels []Panel
	settings := []setting{stepsSetting, sizeSetting, epochsSetting, sigmaSetting, seedSetting, rigiditySetting}
	for i, title := range describe(trials, settings) {
		t := trials[i]
		panels = append(panels, Panel{Title: title, Picture: t.Picture, PixelSize: t.PixelSize, PixelHeight: t.PixelHeight})
	}
	return Pictures(panels...)
}

type setting func(somrpm.Trial) string

func sizeSetting(t somrpm.Trial) string     { return fmt.Sprintf("%d×%d", t.Options.Rows, t.Options.Cols) }
func stepsSetting(t somrpm.Trial) string    { return cmp.Or(steplist.Text(t.Steps), "no steps") }
func epochsSetting(t somrpm.Trial) string   { return fmt.Sprint(t.Options.Epochs, " epochs") }
func sigmaSetting(t somrpm.Trial) string    { return fmt.Sprint("sigma ", t.Options.SigmaMin) }
func seedSetting(t somrpm.Trial) string     { return fmt.Sprint("seed ", t.Options.Seed) }
func rigiditySetting(t somrpm.Trial) string { return fmt.Sprint("rigidity ", t.Rigidity) }

// describe names each trial by those of the settings that are not the same in all.
func describe(trials somrpm.Trials, settings []setting) (titles []string) {
	settings = slices.DeleteFunc(settings, func(s setting) bool {
		return !slices.ContainsFunc(trials, func(t somrpm.Trial) bool { return s(t) != s(trials[0]) })
	})
	for _, t := range trials {
		var parts []string
		for _, s := range settings {
			parts = append(parts, s(t))
		}
		titles = append(titles, strings.Join(parts, ", "))
	}
	return titles
}
