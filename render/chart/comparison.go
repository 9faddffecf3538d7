package chart

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/scope"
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

func huesOf(c *roi.Comparison) (hues []color.NRGBA) {
	for i, s := range c.Spectra {
		hues = append(hues, cmp.Or(s.Colour, colours.Series(i)))
	}
	return hues
}

// basisOf says what was done to the spectra, and whose pixels they are.
func basisOf(c *roi.Comparison) string { return steplist.Basis(c.Normalisation) + scope.Of(c) }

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
		title:  "LDA scores, not held out, " + basisOf(c),
		legend: names,
		hues:   huesOf(c),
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
			p.scatter(scores(region, 0), scores(region, 1), p.hue(region))
		}
		return stack(960, p), nil
	}
	p.y.title = "Fraction of the region's pixels"
	p.x.include(mat.Col(nil, 0, c.Scores)...)
	p.x.pad()
	for region := range names {
		p.histogram(scores(region, 0), p.x, p.hue(region))
	}
	return stack(660, p), nil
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
		p.title += scope.Of(c)
		p.signed(mat.Col(nil, a, c.Loadings), nil, c.Spectra[0])
		plots = append(plots, p)
	}
	return stack(max(600/len(plots), 380), plots...), nil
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
	const most = 15
	top := c.Leading(most)
	p := &plot{title: "Channels that differ most, " + basisOf(c), hues: huesOf(c)}
	p.x.title, p.y.title = "Effect size (Cohen's d)", naming.Typeset(cmp.Or(c.Spectra[0].LabelKind, "Channel"))
	if len(names) > 2 {
		p.title += "; best pair for each"
	}
	for _, name := range names {
		p.legend = append(p.legend, "higher in "+name)
	}
	for i, e := range top {
		y := float64(len(top) - i)
		p.y.names = append(p.y.names, tick{y, sheet.ShortLabel(e.Label)})
		p.bar(0, y-0.36, e.Size, y+0.36, p.hue(e.High))
	}
	return stack(100+48*len(top), p), nil
}

// Confusion charts how cross-validation classified each region's pixels.
func Confusion(c *roi.Comparison) (*Figure, error) {
	names, err := regionNames(c)
	if err != nil {
		return nil, err
	}
	m := confusion(names, c.Confusion, c.Accuracy())
	m.title += ", " + basisOf(c)
	m.note = fmt.Sprintf("Accuracy is the mean of the diagonal; chance gives %.0f%%. It is no evidence of a real "+
		"difference: two controls can score high, and so can regions that were chosen by their spectra.",
		100/float64(len(names)))
	return flowing(m.draw), nil
}

func confusion(names []string, counts [][]int, accuracy float64) matrix {
	const largestCell, mostRoomy = 320, 8
	m := matrix{
		title: fmt.Sprintf("Cross-validated accuracy %.1f%%", 100*accuracy), columns: names,
		rowTitle: "True", columnTitle: "Predicted", widestCell: largestCell, cellHeight: largestCell,
	}
	if len(names) > mostRoomy { // so many counts would hide the pattern
		m.widestCell = roomyCell - 1
	}
	for _, name := range names {
		m.rows = append(m.rows, Key{Name: name})
	}
	m.cell = func(c canvas, b box, i, j int) {
		total := 0
		for _, n := range counts[i] {
			total += n
		}
		c.confusionCell(b, counts[i][j], float64(counts[i][j])/float64(max(total, 1)))
	}
	return m
}

func (c canvas) confusionCell(b box, count int, share float64) {
	c.fill(box{b.left + 2, b.top + 2, b.right - 2, b.bottom - 2}, tint(colours.Series(0), 0.06+0.94*share))
	x, y, letters := (b.left+b.right)/2, (b.top+b.bottom)/2, ink
	if share > 0.6 {
		letters = paper
	}
	switch {
	case b.width() >= roomyCell:
		c.text(fmt.Sprintf("%.1f%%", 100*share), x, y-18, centre, plainText, letters)
		c.text(fmt.Sprint(count), x, y+22, centre, smallText, letters)
	case count > 0:
		c.text(fmt.Sprintf("%.0f%%", 100*share), x, y, centre, smallText, letters)
	}
}

// DepthShares charts each region's share of each depth of a volume.
func DepthShares(c *roi.Comparison) (*Figure, error) {
	names, err := regionNames(c)
	if err != nil || len(c.DepthShares) == 0 {
		return nil, errors.New("there is no comparison of a volume to chart")
	}
	return DepthCurves(
		"Regions by depth"+scope.Of(c),
		"Fraction of the pixels",
		c.DepthStep,
		(&plot{legend: names, hues: huesOf(c)}).keys(),
		c.DepthShares,
	)
}
