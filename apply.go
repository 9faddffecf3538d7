package somrpm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/limits"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
)

// Apply maps another cube with the same channels, or one that can [hyperspectral.Cube.Conform] to them.
// The model's preprocessing is applied to its original values, in place of any of its own;
// but a model that has no image knows of none, and takes the cube as it is.
//
// The result has m's neurons, colours, segments and Similar regions; regions of type Selection stay with their
// own image. Of the options, only Threads and Memory may be set.
func (m *SOMRPMModel) Apply(ctx context.Context, cube *hyperspectral.Cube, opts som.Options) (*SOMRPMModel, error) {
	narrower := limits.Limits{Threads: opts.Threads, Memory: opts.Memory}
	if err := cmp.Or(m.Check(), cube.Check(), budget.Check(narrower)); err != nil {
		return nil, err
	}
	if !reflect.DeepEqual(opts, som.Options{Threads: opts.Threads, Memory: opts.Memory}) {
		return nil, errors.New("applying a model trains nothing, so its options can set only the threads and the memory")
	}
	ctx = budget.ForCall(ctx, opts.Threads, opts.Memory)
	faithful, err := m.FaithfulPalette(ctx) // from the training samples, which the result will not have
	if err != nil {
		return nil, err
	}
	start := time.Now()
	processed, err := m.asTrained(ctx, cube)
	if err != nil {
		return nil, err
	}
	applied := m.snapshot()
	if err := applied.place(ctx, processed); err != nil {
		return nil, err
	}
	applied.mapped.faithful = faithful
	if m.Novelty == nil {
		applied.Novelty = (*NoveltyBaseline)(misfit.OfDistances(m.SOM.BMU, m.SOM.Distances, m.SOM.Lattice.Len()))
	}
	applied.Segmentation, applied.regions = transferredSegments(m.Segmentation), nil
	if err := applied.SetRegions(transferredRegions(m.regions)); err != nil {
		return nil, err
	}
	applied.Origin = Origin{Version: Version(), Applied: true, SOMTime: time.Since(start)}
	return applied, nil
}

// asTrained returns a cube under the model's labels and steps, without its dirt.
func (m *SOMRPMModel) asTrained(ctx context.Context, cube *hyperspectral.Cube) (*hyperspectral.Cube, error) {
	own, steps := m.Info(), m.Steps()
	if len(m.images()) == 0 {
		own, steps = cube.Original().Info(), cube.Steps()
	}
	keepOutliers := m.keepsOutliers() || keepsOutliers(cube.Original().Info())
	cube, err := cube.Original().Conform(ctx, own)
	if err != nil {
		return nil, err
	}
	info := cube.Info()
	if err := cubeinfo.SameChannels(info, own, "the cube", "the model"); err != nil {
		return nil, err
	}
	if len(own.Labels) > 0 {
		info.Labels, info.LabelKind = own.Labels, cmp.Or(own.LabelKind, info.LabelKind)
	}
	if cube, err = cube.WithInfo(info); err != nil {
		return nil, err
	}
	opts := hyperspectral.ScreenOptions{KeepOutliers: keepOutliers, Steps: steps}
	if cube, err = cube.Screen(ctx, opts); err != nil {
		return nil, err
	}
	for _, channel := range cube.Info().BadChannels {
		if steplist.Keeps(steps)(channel) && !slices.Contains(own.BadChannels, channel) {
			return nil, fmt.Errorf("channel %d (%s) is bad or missing in this cube, but the model uses it: fit one without it",
				channel, info.Label(channel))
		}
	}
	return cube.Repeat(ctx, steps)
}

// place makes a preprocessed cube the model's one image.
func (m *SOMRPMModel) place(ctx context.Context, cube *hyperspectral.Cube) error {
	spectra, err := cube.Spectra()
	if err != nil {
		return err
	}
	placed := *m.SOM
	if placed.Placement, err = m.SOM.Place(ctx, spectra); err != nil {
		return spectra.Locate(err)
	}
	image, err := imageOf(ctx, cube, placed.Weights, placed.BMU)
	if err != nil {
		return err
	}
	m.resized = nil
	m.SOM, m.mapped = &placed, newMapping(ctx, &placed, cube.Steps(), []modelfile.Image{image})
	return nil
}

func transferredRegions(regions []*roi.Region) (moved []*roi.Region) {
	for _, region := range regions {
		if region.Options.Type != roi.Selection {
			region = region.Clone()
			region.Shapes, region.Inherited, region.Transferred = nil, slices.Clone(region.Drawn), true
			moved = append(moved, region)
		}
	}
	return moved
}

// transferredSegments leaves behind the evidence, which is of another cube.
func transferredSegments(s *segment.Segmentation) *segment.Segmentation {
	if s == nil {
		return nil
	}
	moved := &segment.Segmentation{
		Segments: slices.Clone(s.Segments), Fingerprint: s.Fingerprint, Found: len(s.Segments), Transferred: true,
		Empty: s.Empty,
	}
	for i := range moved.Segments {
		moved.Segments[i].Groups, moved.Segments[i].Rare, moved.Segments[i].Check = []int{i}, false, nil
	}
	return moved
}
