package study

import (
	"context"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/roi"
)

// CompareOptions are the settings of Compare.
type CompareOptions struct {
	roi.CompareOptions
	// Within names a region or image. If it is set, only its pixels take part.
	Within string `json:"within,omitempty"`
}

// Compare binds a model to its cubes, and compares some of its regions or images as a somrpm.Dataset does.
func Compare(
	ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes, opts CompareOptions, names ...string,
) (*roi.Comparison, error) {
	bound, err := m.Bind(ctx, cubes...)
	if err == nil && opts.Within != "" {
		bound, err = bound.Within(opts.Within)
	}
	if err != nil {
		return nil, err
	}
	return bound.Compare(ctx, opts.CompareOptions, names...)
}
