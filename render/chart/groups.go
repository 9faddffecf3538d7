package chart

import (
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/moderated"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/study"
)

// Groups charts a comparison of groups: every channel's test as a volcano plot,
// and the leading channels, and any share that differs, with a point for each sample.
func Groups(c *study.GroupComparison) (volcano, means *Figure, err error) {
	const mostOfEach = 4
	if c == nil || len(c.Channels)+len(c.Shares) == 0 {
		return nil, nil, errors.New("there is no comparison of groups to chart")
	}
	var plots []*plot
	for _, t := range c.Channels[:min(len(c.Channels), mostOfEach)] {
		plots = append(plots, sampleMeans(c, t, "Mean intensity, "+c.Basis))
	}
	for _, t := range c.Shares[:min(len(c.Shares), mostOfEach)] {
		if t.Q < moderated.Level || plots == nil {
			plots = append(plots, sampleMeans(c, t, "Fraction of the sample"))
		}
	}
	return stack(860, volcanoOf(c)), inPairs(plots, 400), nil
}

func volcanoOf(c *study.GroupComparison) *plot {
	const mostLabels, leastP = 6, 1e-300
	p := &plot{title: "Channels by group, " + c.Basis, y: axis{title: "−log10 p"}}
	compared := c.Groups[1]
	if len(c.Groups) > 2 {
		compared = "most changed group"
	}
	p.x.title = fmt.Sprintf("log2 fold change (%s / %s)", compared, c.Groups[0])
	p.legend, p.hues = []string{fmt.Sprintf("q ≥ %g", moderated.Level)}, []color.NRGBA{tint(ink, 0.35)}
	x, y, series := make([]float64, len(c.Channels)), make([]float64, len(c.Channels)), make([]int, len(c.Channels))
	for i, t := range c.Channels {
		x[i], y[i] = math.Log2(t.Folds[t.Furthest]), -math.Log10(max(t.P, leastP))
		p.x.include(x[i], -x[i])
		p.y.include(0, y[i])
		if name := fmt.Sprintf("q < %g in %s", moderated.Level, t.Region); t.Q < moderated.Level {
			if !slices.Contains(p.legend, name) {
				p.legend, p.hues = append(p.legend, name), append(p.hues, colours.Series(len(p.hues)-1))
			}
			series[i] = slices.Index(p.legend, name)
		}
	}
	p.marks = append(p.marks, func(f frame) {
		const radius = 8
		var taken crowd
		for i := range slices.Backward(x) {
			px, py := f.at(x[i], y[i])
			taken.dot(f.canvas, px, py, radius, p.hues[series[i]])
		}
		for i := 0; i < min(len(x), mostLabels) && series[i] > 0; i++ {
			px, py := f.at(x[i], y[i])
			taken.labelBeside(f, shortened(sheet.ShortLabel(c.Channels[i].Label), f.width()/3, smallText), px, py)
		}
	})
	return p
}

// sampleMeans draws each sample's mean over its group, with a line at the group's mean.
func sampleMeans(c *study.GroupComparison, t study.GroupTest, quantity string) *plot {
	const halfWidth, radius = 0.25, 10
	p := &plot{y: axis{title: quantity}}
	p.title = sheet.ShortLabel(t.Label) + ", " + t.Region + ": q = " + typeset(strconv.FormatFloat(t.Q, 'g', 2, 64))
	p.x.include(0.5, float64(len(c.Groups))+0.5)
	p.y.include(0)
	p.y.include(t.Means...)
	for g, group := range c.Groups {
		middle := float64(g + 1)
		p.x.names = append(p.x.names, tick{middle, group})
		var means []float64
		for i, mean := range t.Means {
			if c.GroupOf[i] == g && !math.IsNaN(mean) {
				means = append(means, mean)
			}
		}
		p.marks = append(p.marks, func(f frame) {
			n, level := float64(len(means)), 0.0
			for i, mean := range means {
				px, py := f.at(middle+halfWidth*((2*float64(i)+1)/n-1), mean)
				f.dot(px, py, radius, colours.Series(g))
				level += mean / n
			}
			if from, py := f.at(middle-halfWidth, level); n > 0 {
				to, _ := f.at(middle+halfWidth, level)
				f.line(from, py, to, py, ink, 3)
			}
		})
	}
	return p
}

// inPairs lays plots out two abreast, or alone where they or their names need the width.
func inPairs(plots []*plot, height int) *Figure {
	const roomPerName, roomForAxis, fewestNames = 200, 300, 2
	return flowing(func(c canvas, width int) int {
		abreast := 2
		if len(plots) == 1 || roomForAxis+roomPerName*max(len(plots[0].x.names), fewestNames) > width/2 {
			abreast = 1
		}
		return c.plots(plots, abreast, width, height)
	})
}
