package somrpm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/steplist"
)

// OwnCube checks that a cube is one that the model was made from, and returns it as the model knows it: in
// its original units, with the model's name, mask and labels for it. That serves package roi.
//
// The check reads the whole cube once. Every call that takes a cube makes it too, so any view of an open cube will do.
func (m *SOMRPMModel) OwnCube(ctx context.Context, cube *hyperspectral.Cube) (*hyperspectral.Cube, error) {
	_, own, err := m.match(ctx, cube, make(hyperspectral.Cubes, len(m.images())))
	return own, err
}

// match finds a cube's image among those that have none yet. It tries one of the same name first,
// since two images may have the same values.
func (m *SOMRPMModel) match(
	ctx context.Context, cube *hyperspectral.Cube, taken hyperspectral.Cubes,
) (int, *hyperspectral.Cube, error) {
	if err := cmp.Or(m.Check(), cube.Check()); err != nil {
		return 0, nil, err
	}
	images := m.images()
	if len(images) == 0 {
		return 0, nil, ErrNoImage
	}
	var namesakes, others []int
	name := cube.Info().Name
	for i, image := range images {
		switch {
		case taken[i] != nil:
		case image.Info.Name == name:
			namesakes = append(namesakes, i)
		default:
			others = append(others, i)
		}
	}
	var refusal error
	for _, i := range slices.Concat(namesakes, others) {
		own, err := images[i].own(ctx, cube, m.mapped.steps)
		if !errors.Is(err, ErrOtherCube) {
			return i, own, err
		}
		refusal = cmp.Or(refusal, err)
	}
	return 0, nil, cmp.Or(refusal, fmt.Errorf("there are more cubes than the model's %d", len(images)))
}

func (im *mappedImage) own(
	ctx context.Context, cube *hyperspectral.Cube, steps hyperspectral.Steps,
) (*hyperspectral.Cube, error) {
	cube = cube.Original()
	info, known := cube.Info(), im.Info
	refuse := func(why string) error {
		return fmt.Errorf("%s is %w (%s): %s", cmp.Or(info.Name, "this"), ErrOtherCube, cmp.Or(known.Name, "unnamed"), why)
	}
	if slices.Equal(info.Shape, known.Shape) && mayHaveOtherChannels(info, known) {
		conformed, err := cube.Conform(ctx, known)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), refuse(err.Error()))
		}
		cube, info = conformed, conformed.Info()
	}
	if !slices.Equal(info.Shape, known.Shape) || info.Channels != known.Channels {
		return nil, refuse(fmt.Sprintf("it is %v × %d, not %v × %d", info.Shape, info.Channels, known.Shape, known.Channels))
	}
	info = preferring(known, info)
	own, err := cube.WithInfo(info)
	if err != nil {
		return nil, err
	}
	fingerprint, err := own.Fingerprint(ctx)
	if err != nil {
		return nil, err
	}
	same, err := im.hasValuesOf(ctx, own, fingerprint)
	if err != nil {
		return nil, err
	}
	if !same {
		return nil, refuse("its values differ")
	}

	unusable, err := own.UnusableChannels(ctx)
	if err != nil {
		return nil, err
	}
	// A channel that the steps drop may hold anything.
	info.BadChannels = slices.Concat(info.BadChannels, slices.DeleteFunc(unusable, steplist.Keeps(steps)))
	slices.Sort(info.BadChannels)
	info.BadChannels = slices.Compact(info.BadChannels)
	return cube.WithInfo(info)
}

// mayHaveOtherChannels reports whether a model may know a cube by other channels than it has now.
// Labels alone are no sign of that, since the model's may have replaced the cube's.
func mayHaveOtherChannels(given, known hyperspectral.Info) bool {
	givenBins, knownBins := given.Reading.Binning.Bins, known.Reading.Binning.Bins
	isOtherwiseBinned := given.Channels != known.Channels || givenBins != nil && !slices.Equal(givenBins, knownBins)
	return known.Conformed || knownBins != nil && isOtherwiseBinned
}

func (im *mappedImage) hasValuesOf(ctx context.Context, cube *hyperspectral.Cube, fingerprint string) (bool, error) {
	switch {
	case im.Value == "":
		return true, nil
	case im.Version == modelfile.FingerprintVersion:
		return im.Value == fingerprint, nil
	case im.matched.Load() == fingerprint:
		return true, nil
	}
	same, err := modelfile.HasVersion1Fingerprint(ctx, cube, im.Value)
	if same {
		im.matched.Store(fingerprint)
	}
	return same, err
}

// preferring returns the model's description of its cube, with any gaps filled from the cube's own.
func preferring(known, given hyperspectral.Info) hyperspectral.Info {
	info := given
	info.Name, info.Reading = cmp.Or(known.Name, given.Name), known.Reading
	info.Mask, info.MaskFile, info.BadChannels = known.Mask, known.MaskFile, known.BadChannels
	info.LeftOut, info.LabelKind = known.LeftOut, cmp.Or(known.LabelKind, given.LabelKind)
	if known.PixelSize > 0 {
		info.PixelSize, info.PixelHeight, info.PixelDepth = known.PixelSize, known.PixelHeight, known.PixelDepth
	}
	info.Georeference = cmp.Or(known.Georeference, given.Georeference)
	if len(known.Labels) > 0 {
		info.Labels = known.Labels
	}
	return info
}
