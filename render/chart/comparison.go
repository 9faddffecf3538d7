package chart

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/roi"
)

func regionNames(c *roi.Comparison) (names []string, err error) {
	if c == nil || c.Scores == nil {
		return nil, errors.New("there is no comparison to chart")
	}
	for _, s := range c.Spectra {
		names = append(names, s.Name)
	}
	return names, nil
}

func discriminantTitle(c *roi.Comparison, a int) string {
	if len(c.Explained) == 1 {
		return "Discriminant"
	}
	return fmt.Sprintf("Discriminant %d (%.0f%%)", a+1, 100*c.Explained[a])
}

// Scores charts the pixels on the first two discriminants, or as histograms where there is only one.
func Scores(c *roi.Comparison) (*Figure, error) {
	names, err := regionNames(c)
	if err != nil {
		return nil, err
	}
	p := &plot{
		title:  "LDA scores, not held out, " + steplist.Basis(c.Normalisation),
		legend: names,
		x:      axis{title: discriminantTitle(c, 0)},
	}
	scores := func(region, a int) (values []float64) {
		for i, r := range c.Regions {
			if r == region {
				values = append(values, c.Scores.At(i, a))
			}
		}
		return values
	}
	if len(c.Explained) > 1 {
		p.y.title = discriminantTitle(c, 1)
		for region := range names {
			p.scatter(scores(region, 0), scores(region, 1), colours.Series(region))
		}
		return stack(1200, p), nil
	}
	p.y.title = "Share of the region's pixels"
	p.x.include(mat.Col(nil, 0, c.Scores)...)
	p.x.pad()
	for region := range names {
		p.histogram(scores(region, 0), p.x, colours.Series(region))
	}
	return stack(900, p), nil
}

// Loadings charts each channel's weight in the first few discriminants.
func Loadings(c *roi.Comparison) (*Figure, error) {
	names, err := regionNames(c)
	if err != nil {
		return nil, err
	}
	var plots []*plot
	for a := range min(len(c.Explained), 3) {
		p := &plot{
			title: "Positive towards " + names[highestOn(c, a)],
			y:     axis{title: "Loading, " + steplist.Basis(c.Normalisation)},
		}
		if len(c.Explained) > 1 {
			p.title += fmt.Sprintf(" (LD%d, %.0f%%)", a+1, 100*c.Explained[a])
		}
		p.signed(mat.Col(nil, a, c.Loadings), c.Spectra[0])
		plots = append(plots, p)
	}
	return stack(max(800/len(plots), 560), plots...), nil
}

// highestOn returns the region whose pixels score highest on a discriminant.
func highestOn(c *roi.Comparison, a int) int {
	sums, pixels := make([]float64, len(c.Spectra)), make([]float64, len(c.Spectra))
	for i, region := range c.Regions {
		sums[region] += c.Scores.At(i, a)
		pixels[region]++
	}
	floats.Div(sums, pixels)
	return floats.MaxIdx(sums)
}

// Effects charts the channels that differ most, each in the colour of the region where it is higher.
func Effects(c *roi.Comparison) (*Figure, error) {
	names, err := regionNames(c)
	if err != nil {
		return nil, err
	}
	top := c.Ranking[:min(15, len(c.Ranking))]
	p := &plot{title: "Channels that differ most, " + steplist.Basis(c.Normalisation)}
	p.x.title, p.y.title = "Effect size (Cohen's d)", "Channel"
	for _, name := range names {
		p.legend = append(p.legend, "higher in "+name)
	}
	for i, e := range top {
		y := float64(len(top) - i)
		p.y.names = append(p.y.names, tick{y, sheet.ShortLabel(e.Label)})
		p.bar(0, y-0.36, e.Size, y+0.36, colours.Series(e.High))
	}
	return stack(330+48*len(top), p), nil
}

// Confusion charts how cross-validation classified each region's pixels.
func Confusion(c *roi.Comparison) (*Figure, error) {
	names, err := regionNames(c)
	if err != nil {
		return nil, err
	}
	return withNotes(
		confusion(names, c.Confusion, c.Accuracy(), "Class given to spectra "+steplist.Basis(c.Normalisation)),
		fmt.Sprintf("Accuracy is the mean of the diagonal; chance gives %.0f%%.", 100/float64(len(names))),
		"It is no evidence of a real difference: two controls can score",
		"high, and so can regions that were chosen by their spectra.",
	), nil
}

// withNotes adds lines of small text beneath a figure.
func withNotes(f *Figure, lines ...string) *Figure {
	const leftEdge, lineHeight = 36, 36
	return &Figure{width: f.width, height: f.height + lineHeight*len(lines) + lineHeight/2, draw: func(c canvas) {
		f.draw(c)
		for i, line := range lines {
			c.text(line, leftEdge, f.height+lineHeight*i+lineHeight/2, left, smallText, ink)
		}
	}}
}

func confusion(names []string, counts [][]int, accuracy float64, heading string) *Figure {
	const leftEdge, roomy = 330, 150
	side, topEdge := max(640/len(names), roomy), 200
	if len(names) > 8 {
		side, topEdge = 72, 380
	}
	size := side * len(names)
	return &Figure{width: leftEdge + size + 130, height: topEdge + size + 40, draw: func(c canvas) {
		c.text(fmt.Sprintf("Cross-validated accuracy %.1f%%", 100*accuracy), leftEdge, 44, left, titleText, ink)
		c.text(c.shortened(heading, size+200, plainText), leftEdge+size/2, 120, centre, plainText, ink)
		c.upright("Known as", 36, topEdge+size/2, plainText)
		for i, row := range counts {
			name, middle := c.shortened(names[i], 220, smallText), i*side+side/2
			c.text(name, leftEdge-16, topEdge+middle, right, smallText, ink)
			if side >= roomy {
				c.text(c.shortened(name, side-8, smallText), leftEdge+middle, topEdge-26, centre, smallText, ink)
			} else {
				c.upright(name, leftEdge+middle, topEdge-14-c.textWidth(name, smallText)/2, smallText)
			}
			total := 0
			for _, n := range row {
				total += n
			}
			for j, n := range row {
				x, y := leftEdge+j*side, topEdge+i*side
				c.confusionCell(box{x, y, x + side, y + side}, n, float64(n)/float64(max(total, 1)), side >= roomy)
			}
		}
	}}
}

func (c canvas) confusionCell(b box, count int, share float64, isRoomy bool) {
	c.fill(box{b.left + 2, b.top + 2, b.right - 2, b.bottom - 2}, tint(colours.Series(0), 0.06+0.94*share))
	x, y, letters := (b.left+b.right)/2, (b.top+b.bottom)/2, ink
	if share > 0.6 {
		letters = paper
	}
	switch {
	case isRoomy:
		c.text(fmt.Sprintf("%.1f%%", 100*share), x, y-18, centre, plainText, letters)
		c.text(fmt.Sprint(count), x, y+22, centre, smallText, letters)
	case count > 0:
		c.text(fmt.Sprintf("%.0f%%", 100*share), x, y, centre, tinyText, letters)
	}
}

// DepthShares charts each region's share of each depth of a volume.
func DepthShares(c *roi.Comparison) (*Figure, error) {
	names, err := regionNames(c)
	if err != nil || len(c.DepthShares) == 0 {
		return nil, errors.New("there is no comparison of a volume to chart")
	}
	return DepthCurves(
		"Regions by depth",
		"Share of the pixels",
		c.DepthStep,
		(&plot{legend: names}).keys(),
		c.DepthShares,
	)
}
