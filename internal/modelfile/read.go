package modelfile

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/som"
)

// Read takes a model of any version from the size bytes of r.
func Read(ctx context.Context, r io.ReaderAt, size int64) (*Contents, error) {
	file, described, err := open(ctx, r, size)
	if err != nil {
		return nil, err
	}
	// No sound file's arrays are larger than it can expand to. An unsound one's are refused as they are read.
	need := min(described.bytes(), 8*maxExpansion*size)
	if err := cmp.Or(ctx.Err(), budget.Require(ctx, "the model", need)); err != nil {
		return nil, err
	}
	c, err := file.contents(described)
	return c, Damaged(err)
}

// bytes estimates the memory that loading takes.
func (described manifest) bytes() int64 {
	const perPixel = 2*(4+8) + 4 + 1 // a BMU and a distance as read, and for the sample; its BMU again; a region
	pixels, channels := int64(described.SOM.Samples), described.SOM.Channels
	for _, image := range described.images() {
		pixels, channels = pixels+int64(image.Cube.Shape.Pixels()), image.Cube.Channels
	}
	weights := int64(described.SOM.Lattice.Len()) * int64(channels)
	return perPixel*pixels + pixels/8*int64(len(described.Regions)) + 2*8*weights
}

func (f *archive) contents(described manifest) (c *Contents, err error) {
	c = &Contents{
		Steps: described.Preprocessing, RPMs: described.RPM, Scheme: described.DefaultScheme,
		Regions: described.Regions, LastRegionID: described.LastRegionID, Segmentation: described.Segmentation,
		Novelty: described.Novelty, Origin: described.Origin,
	}
	if c.SOM, err = f.codebook(described); err != nil {
		return nil, err
	}
	for number, about := range described.images() {
		image, err := f.image(about, number, c.SOM)
		if err != nil {
			return nil, err
		}
		c.Images = append(c.Images, image)
	}
	if samples := described.SOM.Samples; len(c.Images) == 0 && samples > 0 {
		c.SOM.BMU, c.SOM.Distances = readArray[int32](f, "bmu", samples), readArray[float64](f, "distances", samples)
	}
	neurons := c.SOM.Lattice.Len()
	for rgb := range slices.Chunk(readArray[uint8](f, "faithful_colours", neurons, 3), 3) {
		c.Faithful = append(c.Faithful, color.NRGBA{rgb[0], rgb[1], rgb[2], 255})
	}
	positions := readArray[float64](f, "positions", len(c.RPMs), neurons, 2)
	if f.err != nil {
		return nil, f.err
	}
	for i, fitted := range c.RPMs {
		fitted.Positions = mat.NewDense(neurons, 2, positions[2*neurons*i:][:2*neurons])
	}
	return c, c.SOM.Check()
}

// codebook returns the SOM with no samples yet.
func (f *archive) codebook(described manifest) (*som.Model, error) {
	s, channels := described.SOM, described.SOM.Channels
	if described.Cube != nil {
		seen, err := described.Preprocessing.Describe(
			hyperspectral.Info{Channels: described.Cube.Channels})
		if err != nil {
			return nil, err
		}
		channels = seen.Channels
	}
	trained := &som.Model{
		Codebook:  som.Codebook{Lattice: s.Lattice, Weights: f.neuronSpectra("weights", s.Lattice, channels)},
		Placement: som.Placement{Errors: s.Errors}, Reach: s.Reach, Seed: s.Seed, History: s.History, Options: s.Options,
	}
	if s.HasMeans {
		trained.Means = f.neuronSpectra("means", s.Lattice, channels)
	}
	return trained, f.err
}

// image adds its samples to the SOM's.
func (f *archive) image(described imageManifest, number int, trained *som.Model) (Image, error) {
	info := *described.Cube
	bmu := readArray[int32](f, arrayName("bmu", number), info.Shape...)
	distances := readArray[float64](f, arrayName("distances", number), info.Shape...)
	info.LeftOut = f.leftOut(arrayName("left_out", number), info.LeftOut, info.Shape)
	if described.Spikes > 0 && info.LeftOut != nil {
		values := readArray[float64](f, arrayName("spikes", number), described.Spikes, spikeColumns)
		for s := range slices.Chunk(values, spikeColumns) {
			spike := hyperspectral.Spike{Pixel: int(s[0]), Channel: int(s[1]), Value: s[2]}
			info.LeftOut.Spikes = append(info.LeftOut.Spikes, spike)
		}
	}
	if f.err != nil {
		return Image{}, f.err
	}
	isSample := func(pixel int) bool { return bmu[pixel] != -1 && leftOutCode(info.LeftOut, pixel) == notLeftOut }
	if samples := hyperspectral.NewMask(info.Shape, isSample); samples.Count() < len(bmu) {
		info.Mask = samples
	}
	image := Image{Info: info, Fingerprint: described.Fingerprint, BMU: bmu}
	trained.BMU = slices.Grow(trained.BMU, info.Measured())
	trained.Distances = slices.Grow(trained.Distances, info.Measured())
	for pixel, k := range bmu {
		code := leftOutCode(info.LeftOut, pixel)
		isAside := code == incompleteCode || code == outlierCode
		switch {
		case info.Mask.Has(pixel):
			trained.BMU, trained.Distances = append(trained.BMU, k), append(trained.Distances, distances[pixel])
		case isAside && k >= 0 && int(k) < trained.Lattice.Len():
			image.Aside = append(image.Aside, distances[pixel])
		case isAside || k != -1:
			return Image{}, fmt.Errorf("pixel %d cannot have BMU %d in a %v", pixel, k, trained.Lattice)
		}
	}
	return image, info.Check()
}

func (f *archive) neuronSpectra(name string, lattice som.Lattice, channels int) *mat.Dense {
	values := readArray[float64](f, name, lattice.Rows, lattice.Cols, channels)
	if f.err != nil {
		return nil
	}
	return mat.NewDense(lattice.Len(), channels, values)
}

// leftOut gives the manifest's account its masks. A cube that was never screened has neither.
func (f *archive) leftOut(
	name string, left *hyperspectral.LeftOut, shape hyperspectral.Shape,
) *hyperspectral.LeftOut {
	if left == nil {
		return nil
	}
	codes := readArray[uint8](f, name, shape...)
	if f.err != nil {
		return nil
	}
	having := func(code uint8) *hyperspectral.Mask {
		return hyperspectral.NewMask(shape, func(pixel int) bool { return codes[pixel] == code })
	}
	left.NoData, left.Incomplete, left.Outliers = having(noDataCode), having(incompleteCode), having(outlierCode)
	return left
}
