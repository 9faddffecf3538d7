package somrpm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeset"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/roi"
)

// A Dataset is a model bound to the cubes that it was made from. It never changes, and its answers cover all the images.
type Dataset struct {
	model *SOMRPMModel
	cubes hyperspectral.Cubes
	// within narrows the pixels, as all the images' in order. It is nil for all.
	within     *hyperspectral.Mask
	withinName string
}

// Bind takes the cube of each of the model's images, in any order, and checks it as OwnCube does.
// The cubes must stay open while the result is in use.
func (m *SOMRPMModel) Bind(ctx context.Context, cubes ...*hyperspectral.Cube) (*Dataset, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	own := make(hyperspectral.Cubes, len(m.images()))
	if len(own) == 0 {
		return nil, ErrNoImage
	}
	for _, cube := range cubes {
		i, view, err := m.match(ctx, cube, own)
		if err != nil {
			return nil, err
		}
		own[i] = view
	}
	if i := slices.Index(own, nil); i >= 0 {
		return nil, fmt.Errorf("%w, and %s is missing", ErrMissingCube, m.images()[i].name())
	}
	return &Dataset{model: m.snapshot(), cubes: own}, nil
}

// bindOnly is Bind for the calls that take one cube.
func (m *SOMRPMModel) bindOnly(ctx context.Context, cube *hyperspectral.Cube) (*Dataset, error) {
	if len(m.images()) > 1 {
		return nil, fmt.Errorf("%w: Bind it to all their cubes, and ask that Dataset", ErrSeveralImages)
	}
	return m.Bind(ctx, cube)
}

// Spectrum is a Dataset's, for a model of one image.
func (m *SOMRPMModel) Spectrum(ctx context.Context, cube *hyperspectral.Cube, name string) (*roi.Spectrum, error) {
	bound, err := m.bindOnly(ctx, cube)
	if err != nil {
		return nil, err
	}
	return bound.Spectrum(ctx, name)
}

// Compare is a Dataset's, for a model of one image.
func (m *SOMRPMModel) Compare(
	ctx context.Context, cube *hyperspectral.Cube, opts roi.CompareOptions, names ...string,
) (*roi.Comparison, error) {
	bound, err := m.bindOnly(ctx, cube)
	if err != nil {
		return nil, err
	}
	return bound.Compare(ctx, opts, names...)
}

func (d *Dataset) String() string { return fmt.Sprintf("model bound to %d cubes", len(d.cubes)) }

// Cubes returns them as OwnCube does, in the order of the model's Images.
func (d *Dataset) Cubes() hyperspectral.Cubes { return slices.Clone(d.cubes) }

// Within returns a dataset whose Spectrum and Compare take only the pixels of a region or, failing that, of an image.
func (d *Dataset) Within(name string) (*Dataset, error) {
	within, err := d.region(name)
	if err != nil {
		return nil, err
	}
	return &Dataset{d.model, d.cubes, within.Mask, name}, nil
}

// Spectrum returns the mean and spread of a region or, failing that, of an image, in the cubes' original units.
// The empty name stands for all the unmasked pixels.
func (d *Dataset) Spectrum(ctx context.Context, name string) (*roi.Spectrum, error) {
	cube, err := d.joined()
	if err != nil {
		return nil, err
	}
	region := &roi.Region{Name: "all pixels", Mask: hyperspectral.NewMask(cube.Shape, cube.Mask().Has)}
	if name != "" {
		if region, err = d.region(name); err != nil {
			return nil, err
		}
	}
	return roi.Summarise(ctx, cube, region)
}

// Compare contrasts some regions, or one with the rest. A name that is no region's may be an image's, and with no names
// it compares all the images. Unless the options say otherwise, it does so after the Normalisation of the model's Steps.
func (d *Dataset) Compare(ctx context.Context, opts roi.CompareOptions, names ...string) (*roi.Comparison, error) {
	pixels, errPixels := d.model.pixels()
	cube, err := d.joined()
	if err := cmp.Or(errPixels, err); err != nil {
		return nil, err
	}
	if len(names) == 0 && len(d.cubes) > 1 {
		for _, part := range pixels.Parts {
			names = append(names, part.Name)
		}
	}
	compared := make([]*roi.Region, len(names))
	for i, name := range names {
		if compared[i], err = d.region(name); err != nil {
			return nil, err
		}
	}
	if opts.Normalisation == nil {
		opts.Normalisation = steplist.Normalisation(d.model.Steps())
	}
	c, err := roi.Compare(ctx, cube, opts, compared...)
	if err != nil {
		return nil, err
	}
	if c.Within = d.withinName; len(d.cubes) > 1 {
		c.Parts = pixels.Parts
	}
	return c, nil
}

// region returns the sound pixels of a region, or else of an image, among those that the dataset takes.
func (d *Dataset) region(name string) (*roi.Region, error) {
	var has func(pixel int) bool
	region, err := d.model.region(name)
	if err == nil {
		has = region.Mask.Has
	} else if image, errImage := d.model.Image(name); errImage == nil && name != "" {
		has = func(pixel int) bool { return pixel >= image.own.first && pixel < image.own.first+len(image.own.BMU) }
	} else {
		return nil, err
	}
	sound := d.sound()
	mask := hyperspectral.NewMask(sound.Shape(), func(pixel int) bool { return sound.Has(pixel) && has(pixel) })
	if mask.Count() == 0 && d.within != nil {
		return nil, fmt.Errorf("%q has no pixels within %q", name, d.withinName)
	}
	return &roi.Region{Name: name, Mask: mask}, nil
}

// sound returns the pixels that the dataset takes, as all the images' in order.
func (d *Dataset) sound() *hyperspectral.Mask {
	if d.within != nil {
		return d.within
	}
	all, _ := d.model.pixels() // a dataset has an image
	images := d.model.images()
	return hyperspectral.NewMask(all.Shape, func(pixel int) bool {
		if pixel == images[0].first+len(images[0].BMU) {
			images = images[1:]
		}
		return images[0].Info.Mask.Has(pixel - images[0].first)
	})
}

// joined returns the images as one cube. Several become a table of all their pixels.
func (d *Dataset) joined() (*hyperspectral.Cube, error) {
	if len(d.cubes) == 1 {
		return d.cubes[0].WithMask(d.within)
	}
	info, sources := d.model.Info(), make([]cubeset.AllPixels, len(d.cubes))
	info.Mask = d.sound()
	info.Shape = info.Mask.Shape()
	for i, cube := range d.cubes {
		sources[i], info.BadChannels = cubeset.AllPixels{Cube: cube}, append(info.BadChannels, cube.Info().BadChannels...)
	}
	info.BadChannels = slices.Compact(slices.Sorted(slices.Values(info.BadChannels)))
	return hyperspectral.FromSource(tabular.NewStack(sources...), info)
}
