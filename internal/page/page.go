// Package page puts a model's results into words, and into report.html.
package page

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/study"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("report").Parse(pageSource))

// A page is what the template shows.
type page struct {
	Title, Methods, Recipe string
	Warnings               []string
	Commands, Notes        []string
	Scores                 []score
	Maps, NoveltyMaps      []picture
	ShiftMaps              []picture
	Unusual                []Place
	Segments               *segmentsSection
	IsVolume               bool
}

type segmentsSection struct {
	Summary string
	// HeldOut is what the Checks and the markers rest on.
	HeldOut      string
	Markers      Table
	Checks       *Table // nil if no segment was checked
	Maps, Charts []picture
}

// A Table has a header and rows of text.
type Table struct {
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
}

// Checks has each segment's weakest result in the held-out data.
func Checks(s *segment.Segmentation) Table {
	checks := Table{Header: []string{"", "Verdict", "Against", "Difference", "Score", "Needed"}}
	names := map[int]string{-1: "too few data"}
	for _, own := range s.Segments {
		names[own.Number] = own.Name
	}
	for _, own := range s.Segments {
		row := []string{own.Name, "not checked", "", "", "", ""}
		if c := own.Check; c != nil {
			row = []string{
				own.Name, string(c.Verdict), names[c.Against],
				fmt.Sprintf("%.1f", c.Difference), fmt.Sprintf("%.1f", c.Score), fmt.Sprintf("%.1f", c.Needed),
			}
		}
		checks.Rows = append(checks.Rows, row)
	}
	return checks
}

type picture struct {
	Source  template.URL
	Caption string
}

// A gallery makes pictures, and keeps its first error.
type gallery struct{ err error }

// captioned returns what makes a picture of a figure. That is an SVG, so that labels in any script show.
func (g *gallery) captioned(caption string) func(*chart.Figure, error) picture {
	return func(figure *chart.Figure, err error) picture {
		var source strings.Builder
		if err == nil {
			err = writeSource(&source, figure)
		}
		g.err = cmp.Or(g.err, err)
		return picture{template.URL(source.String()), caption}
	}
}

// small lays a figure out for half of the page's width.
func small(figure *chart.Figure, err error) (*chart.Figure, error) {
	const halfPage = 0.085
	if err != nil {
		return nil, err
	}
	return figure.Printed(chart.Print{Width: halfPage})
}

// Contents are what the page is made from.
type Contents struct {
	*study.Assessment
	Unusual []Place
	// Cubes may be nil. They show what a model does not keep.
	Cubes hyperspectral.Cubes
	// Planes draws the component planes of a table.
	Planes func() (*chart.Figure, error)
	// Segments may be nil. Charts are their figures.
	Segments *study.Chemistry
	Charts   []Chart
	// Commands repeat the run. Without them, the page gives the model's recipe.
	Commands []string
}

// A Chart is a figure with its caption.
type Chart struct {
	Caption string
	Figure  *chart.Figure
}

// Write writes the page as one file that needs no network.
func Write(w io.Writer, c Contents) error {
	p := &page{
		Warnings: Warnings(c.Assessment),
		Scores:   scoresOf(c.Assessment),
		Methods:  methods(c.Assessment, c.Segments),
		Commands: c.Commands,
		Unusual:  c.Unusual,
		IsVolume: c.Images[0].Info().Shape.IsVolume(),
	}
	if err := cmp.Or(p.addMaps(c), p.addShifts(c), p.addSegments(c), p.addRecipe(c)); err != nil {
		return err
	}
	return pageTemplate.Execute(w, p)
}

func (p *page) addMaps(c Contents) error {
	var g gallery
	var names []string
	for _, image := range c.Images {
		names, p.Notes = append(names, image.Name()), append(p.Notes, notesOn(image)...)
		shown, err := chart.Similarity(c.Model, somrpm.View{Image: image.Name()})
		if err != nil {
			return err
		}
		p.Maps = append(p.Maps, g.captioned("")(wholeOf(shown)))
		p.NoveltyMaps = append(p.NoveltyMaps, g.captioned("")(wholeOf(chart.Novelty(shown.Info, image.Novelty))))
	}
	p.Title = listed(names)
	if IsTable(c.Assessment) {
		p.Maps = append(p.Maps, g.captioned("Each parameter across the map.")(small(c.Planes())))
	}
	caption := "The neurons in their colours, for " + names[0] + "."
	p.Maps = append(p.Maps, g.captioned(caption)(small(chart.Histogram(c.Model, somrpm.View{Image: names[0]}, ""))))
	return g.err
}

func (p *page) addSegments(c Contents) error {
	if c.Segments == nil {
		return nil
	}
	var g gallery
	p.Segments = &segmentsSection{Summary: c.Segments.Segments.String(), HeldOut: c.Segments.HeldOut}
	if slices.ContainsFunc(c.Segments.Segmentation.Segments, func(s segment.Segment) bool { return s.Check != nil }) {
		p.Segments.Checks = new(Checks(c.Segments.Segmentation))
	}
	p.Segments.Markers.Header, p.Segments.Markers.Rows = c.Segments.Table()
	for _, image := range c.Images {
		classes, err := chart.ClassMapOf(c.Segments.Segments, image.Image)
		if err != nil {
			return err
		}
		p.Segments.Maps = append(p.Segments.Maps, g.captioned("")(wholeOf(classes)))
	}
	for _, figure := range c.Charts {
		p.Segments.Charts = append(p.Segments.Charts, g.captioned(figure.Caption)(figure.Figure, nil))
	}
	return g.err
}

func (p *page) addRecipe(c Contents) error {
	if c.Commands != nil {
		return nil
	}
	recipe := c.Model.Recipe()
	recipe.Mask, recipe.Reading.LabelList, recipe.Reading.Binning.Bins = nil, nil, nil // they are long
	for i := range recipe.RPMs {
		recipe.RPMs[i].Start = nil
	}
	text, err := json.Marshal(recipe)
	p.Recipe = string(text)
	return err
}

// wholeOf shows an image or, of a volume, three sections.
func wholeOf(shown chart.Image) (*chart.Figure, error) {
	if shown.Info.Shape.IsVolume() {
		return chart.Sections(shown, hyperspectral.Slice{})
	}
	return small(shown.Figure(hyperspectral.Slice{}))
}

func notesOn(image study.ImageAssessment) []string {
	info := image.Info()
	bare := hyperspectral.Info{
		Shape:    info.Shape,
		Channels: info.Channels,
		Mask:     info.Mask,
		MaskFile: info.MaskFile,
		Notes:    info.Notes,
	}
	notes := []string{fmt.Sprintf("%s: %v.", image.Name(), bare)}
	if left := info.LeftOut.String(); left != "" {
		notes = append(notes, fmt.Sprintf("Excluded from %s: %s.", image.Name(), left))
	} else if len(info.BadChannels) == 0 {
		notes[0] += " Screening excluded nothing."
	}
	var bad []string
	for _, channel := range info.BadChannels {
		bad = append(bad, info.Label(channel))
	}
	if bad != nil {
		notes = append(notes, fmt.Sprintf("Bad or missing channels, which were excluded: %s.", listed(bad)))
	}
	return notes
}

// writeSource writes a figure as a data URL. Its pictures are bounded, so that the page is small for any image.
func writeSource(w *strings.Builder, figure *chart.Figure) error {
	const dpi = 300
	figure, err := figure.Printed(chart.Print{DPI: dpi})
	if err != nil {
		return err
	}
	w.WriteString("data:image/svg+xml;base64,")
	encoder := base64.NewEncoder(base64.StdEncoding, w)
	return cmp.Or(figure.WriteSVG(encoder), encoder.Close())
}
