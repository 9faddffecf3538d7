package explore

import (
	"errors"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/study"
)

func (r request) segment() (any, error) {
	c, err := r.command()
	if err != nil {
		return nil, err
	}
	return r.edit("the segmenting", func(m *somrpm.SOMRPMModel) (*roi.Region, error) {
		segments, err := study.Segment(r.ctx, m, segment.Options{Count: c.Count}, r.cubes...)
		if err != nil {
			return nil, err
		}
		_, err = segments.Keep(m)
		return nil, err
	})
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

// chemistry describes the segments that the model holds.
func (r request) chemistry() (*study.Chemistry, error) {
	segments := study.Kept(r.model)
	switch {
	case segments == nil:
		return nil, errors.New("the model has no segments yet")
	case r.cube == nil:
		return nil, errNoCube
	}
	return segments.Describe(r.ctx, r.cubes, study.DescribeOptions{})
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
	if len(c.Segmentation.Evidence) > 0 {
		evidence, err := chart.Evidence(c.Segments)
		if err != nil {
			return nil, err
		}
		figures = append(figures, evidence.SVG())
	}
	return object{"summary": c.Segments.String(), "header": header, "rows": rows, "figures": figures}, nil
}
