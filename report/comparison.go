package report

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/cubeset"
	"github.com/somrpm/somrpm/internal/export"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/scope"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
)

// Comparison returns the tables, charts and ion images of a comparison of a model's regions.
func Comparison(
	ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes, c *roi.Comparison, ions IonOptions,
) (*Files, error) {
	bound, err := m.Bind(ctx, cubes...)
	if err != nil {
		return nil, err
	}
	if c == nil {
		return nil, errors.New("there is no comparison")
	}
	c = inSegmentColours(m, c)
	var groups []chart.Key
	for i, s := range c.Spectra {
		groups = append(groups, chart.Key{Name: s.Name, Colour: cmp.Or(s.Colour, colours.Series(i))})
	}
	fs := newFiles(ledger.Comparison, "", m).whole()
	fs.inputs, fs.parts = cubeset.Files(cubes), partsNamed(m, append(namesOf(groups), c.Within)...)
	fs.json("comparison.json", comparisonSummary(c))
	fs.plain("channels.csv", c.WriteCSV)
	fs.plain("scores.csv", func(w io.Writer) error { return export.Scores(w, c) })
	fs.plain("region-markers.csv", func(w io.Writer) error { return export.RegionMarkers(w, c) })
	set, spectra := markerSet{groups, c.Contrasts, c.Normalisation, scope.Of(c)}, scoped(c.Spectra, scope.Of(c))
	if err := fs.markers("", m, bound.Cubes(), set, ions); err != nil {
		return nil, err
	}
	addDrawing(fs, "spectra", func(context.Context) (*chart.Figure, error) { return chart.Spectra(spectra...) })
	addDrawing(fs, "spectra-log", func(context.Context) (*chart.Figure, error) { return chart.LogSpectra(spectra...) })
	addDrawing(fs, "difference", func(context.Context) (*chart.Figure, error) {
		return chart.Difference(c.Spectra[0], spectra[1]) // its title ends with the second name
	})
	addDrawingOf(fs, "effects", chart.Effects, c)
	addDrawingOf(fs, "loadings", chart.Loadings, c)
	addDrawingOf(fs, "scores", chart.Scores, c)
	addDrawingOf(fs, "confusion", chart.Confusion, c)
	if c.DepthShares != nil {
		addDrawingOf(fs, "depths", chart.DepthShares, c)
	}
	return fs, nil
}

// inSegmentColours gives a comparison of segments the colours of their map. With any other region, two might be alike.
func inSegmentColours(m *somrpm.SOMRPMModel, c *roi.Comparison) *roi.Comparison {
	if m.Segmentation == nil {
		return c
	}
	coloured, segments := *c, m.Segmentation.Segments
	coloured.Spectra = scoped(c.Spectra, "")
	for _, s := range coloured.Spectra {
		i := slices.IndexFunc(segments, func(own segment.Segment) bool { return own.Name == s.Name })
		if i < 0 {
			return c
		}
		s.Colour = segments[i].Colour
	}
	return &coloured
}

// scoped returns copies of some spectra, whose names say which pixels they are of.
func scoped(spectra []*roi.Spectrum, clauses string) (copies []*roi.Spectrum) {
	for _, s := range spectra {
		named := *s
		named.Name += clauses
		copies = append(copies, &named)
	}
	return copies
}

func comparisonSummary(c *roi.Comparison) map[string]any {
	var regions []map[string]any
	for i, s := range c.Spectra {
		regions = append(regions, map[string]any{
			"name": s.Name, "pixels": s.Pixels, "empty_pixels": s.Pixels - c.Ranked[i].Pixels,
		})
		if c.DepthShares != nil {
			regions[i]["depth_shares"] = c.DepthShares[i]
		}
	}
	return map[string]any{
		"regions": regions, "ranking": c.Ranking, "basis": steplist.Basis(c.Normalisation),
		"shrinkage": c.Shrinkage, "explained": c.Explained, "confusion": c.Confusion, "accuracy": c.Accuracy(),
		"within": c.Within, "chance": 1 / float64(len(c.Spectra)),
		"note": "Accuracy is the mean, over the regions, of the fraction that is classified correctly. " +
			naming.ComparisonCaution,
	}
}
