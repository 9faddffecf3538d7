package report

import (
	"context"
	"io"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/page"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/study"
)

const pageName = "report.html"

// Page returns report.html: one file, which needs no network, with a model's maps, scores, settings and any segments.
func (f Folder) Page(ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes) (*Files, error) {
	segments := study.Kept(m)
	if segments == nil {
		return f.assessedPage(ctx, m, cubes, nil, nil)
	}
	chemistry, err := segments.Describe(ctx, cubes, study.DescribeOptions{})
	if err != nil {
		return nil, err
	}
	figures, err := Segments(ctx, chemistry, cubes, SegmentOptions{})
	if err != nil {
		return nil, err
	}
	return f.assessedPage(ctx, m, cubes, chemistry, figures)
}

// assessedPage takes segments, with their figures, or nil for both.
func (f Folder) assessedPage(
	ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes, segments *study.Chemistry, figures *Files,
) (*Files, error) {
	contents, err := f.assess(ctx, m, cubes)
	if err != nil {
		return nil, err
	}
	fs := f.page(contents.Model, func(ctx context.Context) (_ page.Contents, err error) {
		complete := contents
		complete.Cubes = cubes
		if complete.Segments = segments; segments != nil {
			complete.Charts, err = segmentCharts(ctx, figures, contents.Images[0].Name())
		}
		return complete, err
	})
	if segments != nil {
		fs.list[0].Shows = fs.state.Only(modelfile.ScoresPart, modelfile.SegmentsPart)
	}
	return fs, nil
}

func (f Folder) page(m *somrpm.SOMRPMModel, contentsOf func(context.Context) (page.Contents, error)) *Files {
	fs := newFiles(ledger.Page, "", m)
	fs.parts = []string{modelfile.ScoresPart}
	fs.add(pageName, func(ctx context.Context, w io.Writer) error {
		contents, err := contentsOf(ctx)
		if err != nil {
			return err
		}
		contents.Planes = func() (*chart.Figure, error) { return tablePlanes(m) }
		if f.Commands != nil {
			contents.Commands = f.Commands(m, f.Model)
		}
		return page.Write(w, contents)
	})
	return fs
}

// segmentCharts draws those of the segments' figures that the page shows: of several images, the first one's.
func segmentCharts(ctx context.Context, figures *Files, firstImage string) (charts []page.Chart, _ error) {
	for _, name := range []string{"marker-heat-map", "marker-ions", "segment-depths", "class-confusion"} {
		draw, caption := figures.drawings[name], ""
		if draw == nil {
			draw, caption = figures.drawings[firstImage+"/"+name], firstImage
		}
		if draw == nil {
			continue
		}
		figure, err := draw(ctx)
		if err != nil {
			return nil, err
		}
		charts = append(charts, page.Chart{Caption: caption, Figure: figure.(*chart.Figure)})
	}
	return charts, nil
}
