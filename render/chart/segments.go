package chart

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/fingerprint"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/study"
)

// ClassMap colours an image by its segments: those named or, if none is, all.
// The model may be any of the same SOM, but has one image: see ClassMapOf for others.
func ClassMap(s *study.Segments, m *somrpm.SOMRPMModel, only ...string) (Image, error) {
	image, err := m.Image("")
	if err != nil {
		return Image{}, err
	}
	if s != nil && s.Segmentation.Fingerprint != fingerprint.Matrix(m.SOM.Weights) {
		return Image{}, errors.New("the segments are those of another model")
	}
	return ClassMapOf(s, image, only...)
}

// ClassMapOf is ClassMap for one of the images of the segments' model.
func ClassMapOf(s *study.Segments, image *somrpm.Image, only ...string) (Image, error) {
	if s == nil {
		return Image{}, errors.New("there are no segments to chart")
	}
	for _, name := range only {
		if !slices.Contains(s.Names, name) {
			return Image{}, fmt.Errorf("there is no segment %q, only %q", name, s.Names)
		}
	}
	shown := Image{Sample: sampleOf(image.Info()), Title: "Segments", Info: image.Info()}
	palette := make([]color.NRGBA, len(s.Names))
	for i, name := range s.Names {
		if len(only) == 0 || slices.Contains(only, name) {
			palette[i], shown.Legend = s.Colours[i], append(shown.Legend, Key{Name: name, Colour: s.Colours[i]})
		}
	}
	shown.Colours = func(pixel int) color.NRGBA {
		if k := image.Neuron(pixel); k >= 0 && k < len(s.Of) {
			return palette[s.Of[k]]
		}
		return color.NRGBA{}
	}
	return shown, nil
}

// Evidence charts how well each count of segments fits.
func Evidence(s *study.Segments) (*Figure, error) {
	if s == nil || len(s.Segmentation.Evidence) == 0 {
		return nil, errors.New("no counts of segments were tried")
	}
	if s.Segmentation.Common == 0 {
		return distinctness(s.Segmentation), nil
	}
	var counts, silhouettes, explained []float64
	for _, t := range s.Segmentation.Evidence {
		counts = append(counts, float64(t.Count))
		silhouettes, explained = append(silhouettes, t.Silhouette), append(explained, t.Explained)
	}
	upper := &plot{
		title: "How distinct the segments are (circled: the count chosen)",
		x:     axis{whole: true},
		y:     axis{title: "Silhouette"},
	}
	lower := &plot{x: axis{title: "Common segments", whole: true}, y: axis{title: "Variance explained"}}
	upper.ring(counts, silhouettes, s.Segmentation.Common)
	upper.curve(counts, silhouettes, colours.Series(0))
	lower.curve(counts, explained, colours.Series(0))
	return stack(400, upper, lower), nil
}

func distinctness(s *segment.Segmentation) *Figure {
	var counts, heights []float64
	for _, t := range s.Evidence {
		counts, heights = append(counts, float64(t.Count)), append(heights, t.Distinctness)
	}
	p := &plot{
		title: "How distinct the last material is (circled: the count found)",
		x:     axis{title: "Materials", whole: true}, y: axis{title: "Distance / spread of the sample"},
	}
	p.y.include(0)
	p.ring(counts, heights, s.Found)
	p.curve(counts, heights, colours.Series(0))
	return stack(700, p)
}

// ring marks the point of one count, if there is one.
func (p *plot) ring(counts, values []float64, count int) {
	if i := slices.Index(counts, float64(count)); i >= 0 {
		p.marks = append(p.marks, func(f frame) {
			x, y := f.at(counts[i], values[i])
			f.dot(x, y, 19, colours.Series(1))
			f.dot(x, y, 14, paper)
		})
	}
}

// Shares charts how much of each image each region or segment takes: in one bar for an image, if they do not overlap.
func Shares(s *study.Shares) (*Figure, error) {
	if s == nil || len(s.Names) == 0 || len(s.Images) == 0 {
		return nil, errors.New("there are no shares to chart")
	}
	const barHeight, mostApart = 34, 40
	p := &plot{title: "Composition of each sample", legend: s.Names, hues: s.Colours, x: axis{title: "Pixels (%)"}}
	isOverfull := func(image study.ImageShares) bool {
		sum := 0
		for _, n := range image.Pixels {
			sum += n
		}
		return sum > image.Total
	}
	isStacked := len(s.Images) > 1 && !slices.ContainsFunc(s.Images, isOverfull)
	rows := 1
	if !isStacked {
		rows = len(s.Names)
	}
	for i, image := range s.Images {
		top, from := -float64(i*(rows+1))-1, 0.0
		p.y.names = append(p.y.names, tick{top - float64(rows)/2, image.Name})
		for j := range s.Names {
			share, y := 100*image.Share(j), top-float64(j%rows)
			p.bar(from, y-0.95, from+share, y, p.hue(j))
			if isStacked {
				from += share
			}
		}
	}
	bars := len(s.Images) * (rows + 1)
	return stack(80+barHeight*min(bars, mostApart)+barHeight/2*max(bars-mostApart, 0), p), nil
}

// Markers charts some groups' best markers as a heat map of each one's effect against the rest.
func Markers(groups []Key, contrasts []roi.Contrast, basis string) (*Figure, error) {
	const perGroup, fewest, most = 3, 12, 40
	channels := roi.LeadingChannels(min(max(perGroup*len(groups), fewest), most), contrasts...)
	if len(channels) == 0 || len(groups) != len(contrasts) {
		return nil, errors.New("no channel marks any group")
	}
	owner := func(channel int) (best int) {
		for i, contrast := range contrasts {
			if contrast[channel].Size > contrasts[best][channel].Size {
				best = i
			}
		}
		return best
	}
	slices.SortStableFunc(channels, func(a, b int) int { return cmp.Compare(owner(a), owner(b)) })
	const cellHeight = 56
	m := matrix{
		title: "Markers: Cohen's d against the rest, " + basis, rows: groups,
		widestCell: roomyCell - 1, cellHeight: cellHeight,
		cell: func(c canvas, b box, i, j int) { c.effectCell(b, contrasts[i][channels[j]].Size) },
	}
	for _, channel := range channels {
		m.columns = append(m.columns, sheet.ShortLabel(contrasts[0][channel].Label))
	}
	return flowing(m.draw), nil
}

// effectCell is orange for a positive effect and blue for a negative one, and at its deepest for a d of 3.
func (c canvas) effectCell(b box, size float64) {
	const deepest = 3
	hue, strength, letters := colours.Series(1), min(math.Abs(size)/deepest, 1), ink
	if size < 0 {
		hue = colours.Series(0)
	}
	if strength > 0.7 {
		letters = paper
	}
	c.fill(box{b.left + 1, b.top + 1, b.right - 1, b.bottom - 1}, tint(hue, 0.03+0.97*strength))
	text := typeset(strconv.FormatFloat(min(max(size, -99), 99), 'f', 1, 64))
	if text == "−0.0" {
		text = "0.0"
	}
	c.text(text, (b.left+b.right)/2, (b.top+b.bottom)/2, centre, smallText, letters)
}

// ClassConfusion charts how cross-validation classified each class's examples.
func ClassConfusion(s *study.Segments) (*Figure, error) {
	if s == nil || len(s.Segmentation.Confusion) == 0 {
		return nil, errors.New("there is no classification to chart")
	}
	overall, _ := s.Accuracy()
	return flowing(confusion(s.Names, s.Segmentation.Confusion, overall).draw), nil
}
