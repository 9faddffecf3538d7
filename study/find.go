package study

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cluster"
	"github.com/somrpm/somrpm/internal/fingerprint"
	"github.com/somrpm/somrpm/internal/holdout"
	"github.com/somrpm/somrpm/internal/phases"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/segment"
)

// Segment groups a model's neurons into phases, and checks those on held-out data from the model's own cubes.
// With no Count, it finds the materials, and keeps only those that are confirmed: there may be just one.
// Without the cubes, or for a table that cannot be split, it groups the neurons by k-means, and says that
// nothing was checked.
//
// It does not change the model. A segment that the model has already, and that comes out whole again, keeps
// its number, name and colour.
func Segment(
	ctx context.Context, m *somrpm.SOMRPMModel, opts segment.Options, cubes ...*hyperspectral.Cube,
) (_ *Segments, err error) {
	neurons, err := neuronsOf(m)
	if err != nil {
		return nil, err
	}
	f := finder{
		neurons: neurons,
		found:   &segment.Segmentation{Fingerprint: fingerprint.Matrix(m.SOM.Weights), Options: opts},
	}
	if len(cubes) > 0 {
		if f.sample, _, err = sampleOf(ctx, m, cubes); err != nil {
			return nil, err
		}
		f.found.Empty, f.found.HeldOut = f.sample.Empty, f.sample.Method.String()
	}
	if f.found.HeldOut != "" && opts.Count == 0 {
		err = f.materials(ctx)
	} else {
		err = f.kMeans(ctx)
	}
	if err != nil {
		return nil, err
	}
	f.found.Found = len(f.found.Segments)
	labelPhases(f.found.Segments, m)
	for i, check := range f.checks {
		if check.Against >= 0 {
			check.Against = f.found.Segments[check.Against].Number
		}
		f.found.Segments[i].Check = &check
	}
	segments := newSegments(m, f.found)
	segments.sample = f.sample
	return segments, nil
}

// sampleOf also returns the images that the sample is of.
func sampleOf(
	ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes,
) (*phases.Sample, []holdout.Image, error) {
	images, err := imagesOf(ctx, m, cubes)
	if err == nil && steplist.Has(m.Steps(), hyperspectral.Level) {
		err = level(ctx, images)
	}
	if err != nil {
		return nil, nil, err
	}
	sample, err := phases.New(ctx, images, m.SOM.Lattice.Len(), m.Steps())
	return sample, images, err
}

// level evens out the images' measured values, or else a neuron's composition would tell which samples it has most of.
func level(ctx context.Context, images []holdout.Image) error {
	var cubes hyperspectral.Cubes
	for _, image := range images {
		cubes = append(cubes, image.Cube)
	}
	levelled, err := cubes.Preprocess(ctx, hyperspectral.Step{Kind: hyperspectral.Level})
	for i := 0; i < len(images) && err == nil; i++ {
		images[i].Cube, err = steplist.InOriginalChannels(ctx, cubes[i], levelled[i].Steps())
	}
	return err
}

func imagesOf(ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes) (images []holdout.Image, _ error) {
	bound, err := m.Bind(ctx, cubes...)
	if err != nil {
		return nil, err
	}
	for i, image := range m.Images() {
		images = append(images, holdout.Image{Cube: bound.Cubes()[i], Neuron: image.Neuron})
	}
	return images, nil
}

// A finder fills in a segmentation. Its sample is nil if there are no cubes.
type finder struct {
	neurons cluster.Neurons
	sample  *phases.Sample
	found   *segment.Segmentation
	checks  []segment.Check
}

func (f *finder) materials(ctx context.Context) error {
	materials, err := f.sample.Materials(ctx)
	if err != nil {
		return err
	}
	cluster.Nearest(f.neurons, materials.Of) // for the sake of other samples
	f.setSegments(materials.Of)
	f.found.Evidence, f.checks = materials.Trials, materials.Checks
	pixels := make([]float64, len(f.found.Segments))
	for k, i := range materials.Of {
		if i >= 0 {
			pixels[i] += float64(f.neurons.Pixels[k])
		}
	}
	for i, n := range pixels {
		f.found.Segments[i].Rare = n < cluster.RareShare*floats.Sum(pixels)
	}
	return nil
}

func (f *finder) kMeans(ctx context.Context) error {
	for _, k := range f.found.Empty {
		f.neurons.Pixels[k] = 0
	}
	g, err := cluster.Group(ctx, f.neurons, f.found.Options)
	if err != nil {
		return err
	}
	f.setSegments(g.Of)
	f.found.Common, f.found.Evidence = g.Common, g.Evidence
	for i, isRare := range g.Rare {
		f.found.Segments[i].Rare = isRare
	}
	switch {
	case f.sample == nil:
		f.found.Notes = []string{"not checked on held-out data, for which the cubes are needed"}
	case f.sample.Method == holdout.None:
		f.found.Notes = []string{"not checked on held-out data, since a table of values that are not counts cannot be split"}
	default:
		f.checks, err = f.sample.Check(ctx, g.Of)
	}
	return err
}

// setSegments takes each neuron's group, and sets that of the empty ones to −1.
func (f *finder) setSegments(groupOf []int) {
	groups := slices.Max(groupOf) + 1
	for _, k := range f.found.Empty {
		groupOf[k] = -1
	}
	f.found.Segments = segmentsOf(groupOf, groups)
}
