package explore

import (
	"errors"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/page"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/study"
)

// segment keeps some segments in the model. It finds them first, so that other edits need not wait for that.
func (r request) segment() (any, error) {
	c, err := r.command()
	if err != nil {
		return nil, err
	}
	segments, err := r.findSegments(r.model, c.Count)
	if err != nil {
		return nil, err
	}
	return r.edit("the segmenting", func(m *somrpm.SOMRPMModel) (_ *roi.Region, err error) {
		if regionsVersion(m) != regionsVersion(r.model) { // the segments' names depend on them
			segments, err = r.findSegments(m, c.Count)
		}
		if err == nil {
			_, err = segments.Keep(m)
		}
		return nil, err
	})
}

// findSegments takes a state of the request's model, and 0 to have the count chosen.
func (r request) findSegments(m *somrpm.SOMRPMModel, count int) (*study.Segments, error) {
	find := func() (*study.Segments, error) {
		return study.Segment(r.ctx, m, segment.Options{Count: count}, r.cubes...)
	}
	return recall(r, &r.explorer.findings.segments, find, count, regionsVersion(m))
}

// askedSegments returns those that the query's count would give or, if it has none, those that the model holds.
func (r request) askedSegments() (*study.Segments, error) {
	if r.query.Has("count") {
		count, err := r.number("count")
		if err != nil {
			return nil, errors.New("the count of segments must be a whole number")
		}
		return r.findSegments(r.model, count)
	}
	if kept := study.Kept(r.model); kept != nil {
		return kept, nil
	}
	return nil, errors.New("the model has no segments yet")
}

// legendOf gives each segment's colour by its name.
func legendOf(segments *study.Segments) map[string]string {
	legend := map[string]string{}
	if segments == nil {
		return legend
	}
	for i, name := range segments.Names {
		legend[name] = colours.Hex(segments.Colours[i])
	}
	return legend
}

// evidenceWidth keeps the chart's text legible beside the map, and its title whole.
const evidenceWidth = 0.11

// segmentation gives the asked segments' map and evidence, which are quicker than their markers.
func (r request) segmentation() (any, error) {
	view, _, err := r.view()
	if err != nil {
		return nil, err
	}
	segments, err := r.askedSegments()
	if err != nil {
		return nil, err
	}
	classes, err := chart.ClassMapOf(segments, r.image)
	if err != nil {
		return nil, err
	}
	picture, err := describeImage(classes, view.Slice)
	if err != nil {
		return nil, err
	}
	found := segments.Segmentation
	described := object{
		"summary": segments.String(), "count": len(found.Segments), "png": picture["png"],
		"colours": legendOf(segments), "checks": page.Checks(found),
	}
	var evidence *chart.Figure
	switch {
	case len(found.Evidence) > 0:
		evidence, err = chart.Evidence(segments)
	case found.Confusion != nil:
		evidence, err = chart.ClassConfusion(segments)
	default:
		return described, nil
	}
	if err == nil {
		evidence, err = evidence.Printed(chart.Print{Width: evidenceWidth})
	}
	if err != nil {
		return nil, err
	}
	described["evidence"] = evidence.SVG()
	return described, nil
}

// chemistry describes the asked segments.
func (r request) chemistry() (*study.Chemistry, error) {
	if r.cube == nil {
		return nil, errNoCube
	}
	segments, err := r.askedSegments()
	if err != nil {
		return nil, err
	}
	describe := func() (*study.Chemistry, error) { return segments.Describe(r.ctx, r.cubes, study.DescribeOptions{}) }
	return recall(r, &r.explorer.findings.chemistry, describe, segments.Segmentation)
}

func (r request) describeSegments() (any, error) {
	c, err := r.chemistry()
	if err != nil {
		return nil, err
	}
	header, rows := c.Table()
	classes, err := chart.ClassMapOf(c.Segments, r.image)
	if err != nil {
		return nil, err
	}
	var figures []string
	// Equal segments have no markers.
	if markers, err := chart.Markers(classes.Legend, c.Contrasts, steplist.Basis(c.Normalisation)); err == nil {
		figures = append(figures, markers.SVG())
	}
	return object{"header": header, "rows": rows, "heldOut": c.HeldOut, "figures": figures}, nil
}
