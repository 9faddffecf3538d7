package somrpm

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/pixelgrid"
	"github.com/somrpm/somrpm/roi"
)

// An Image is one cube's pixels on a model's SOM, with the regions and colours that the model had when it was asked for.
// It never changes.
type Image struct {
	model *SOMRPMModel
	own   *mappedImage
}

type mappedImage struct {
	modelfile.Image
	first int // its first pixel, among those of all the images
	// matched is the fingerprint of a cube that has been found to have the image's of version 1.
	matched atomic.Value
}

func (im *mappedImage) name() string { return cubeinfo.Stem(im.Info, 0) }

// Images returns one for each of the model's cubes, in the order in which those were given.
func (m *SOMRPMModel) Images() (images []*Image) {
	for _, own := range m.images() {
		images = append(images, &Image{m.snapshot(), own})
	}
	return images
}

// Image returns the one of a name. The empty name stands for a model's only image.
func (m *SOMRPMModel) Image(name string) (*Image, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	var names []string
	for _, own := range m.images() {
		if own.name() == name || name == "" && len(m.images()) == 1 {
			return &Image{m.snapshot(), own}, nil
		}
		names = append(names, own.name())
	}
	switch {
	case names == nil:
		return nil, ErrNoImage
	case name == "":
		return nil, fmt.Errorf("%w, %q: pick one, by the model's Image or by a View's", ErrSeveralImages, names)
	}
	return nil, fmt.Errorf("the model has no image %q, only %q", name, names)
}

// BMU is that of the model's only image.
func (m *SOMRPMModel) BMU() ([]int32, error) {
	image, err := m.Image("")
	if err != nil {
		return nil, err
	}
	return image.BMU(), nil
}

// BMUWeights is that of the model's only image.
func (m *SOMRPMModel) BMUWeights(region string) (mat.Matrix, error) {
	image, err := m.Image("")
	if err != nil {
		return nil, err
	}
	return image.BMUWeights(region)
}

// Name is that of the cube's file without its extension or, if it has none, "image 1" and so on.
func (im *Image) Name() string { return im.own.name() }

// Info describes the cube, as a model's Info does.
func (im *Image) Info() hyperspectral.Info { return im.own.Info.Clone() }

func (im *Image) String() string {
	return strings.TrimPrefix(im.own.Info.Name+": ", ": ") + im.own.Info.String()
}

// BMU returns every pixel's best-matching unit, or −1 where it is masked.
func (im *Image) BMU() []int32 { return slices.Clone(im.own.BMU) }

// Neuron returns one pixel's BMU.
func (im *Image) Neuron(pixel int) int { return int(im.own.BMU[pixel]) }

// Region returns a copy of one of the model's regions, with the Mask of its pixels in this image.
func (im *Image) Region(name string) (*roi.Region, error) {
	region, err := im.model.Region(name)
	if err == nil && len(im.model.images()) > 1 {
		all := region.Mask
		region.Mask = hyperspectral.NewMask(im.own.Info.Shape, func(pixel int) bool { return all.Has(im.own.first + pixel) })
	}
	return region, err
}

// pixelsOf returns those of a region or, for the empty name, nil.
func (im *Image) pixelsOf(region string) (*hyperspectral.Mask, error) {
	if region == "" {
		return nil, im.model.Check()
	}
	found, err := im.Region(region)
	if err != nil {
		return nil, err
	}
	return found.Mask, nil
}

// Counts returns how many pixels each neuron wins: of a region or, for the empty name, of all.
func (im *Image) Counts(region string) ([]int, error) {
	mask, err := im.pixelsOf(region)
	if err != nil {
		return nil, err
	}
	counts := make([]int, im.model.SOM.Lattice.Len())
	for pixel, k := range im.own.BMU {
		if k >= 0 && mask.Has(pixel) {
			counts[k]++
		}
	}
	return counts, nil
}

// BMUWeights returns, for each of a region's sound pixels in order, its neuron's
// weights: its spectrum as the SOM sees it, preprocessed and without the noise. It copies no weights.
func (im *Image) BMUWeights(region string) (mat.Matrix, error) {
	found, err := im.Region(region)
	if err != nil {
		return nil, err
	}
	picked := pickedRows{from: im.model.SOM.Weights}
	for pixel, k := range im.own.BMU {
		if found.Mask.Has(pixel) && im.own.Info.Mask.Has(pixel) {
			picked.rows = append(picked.rows, k)
		}
	}
	return picked, nil
}

type pickedRows struct {
	from *mat.Dense
	rows []int32
}

func (p pickedRows) Dims() (rows, cols int) { return len(p.rows), p.from.RawMatrix().Cols }

func (p pickedRows) At(i, j int) float64 { return p.from.At(int(p.rows[i]), j) }

func (p pickedRows) T() mat.Matrix { return mat.Transpose{Matrix: p} }

// WithPixelSize returns a copy of a model whose images have the pixel sides that a Reading gives, so that its
// figures have the right scale bars and proportions. If the Reading gives none, it returns the model itself.
func WithPixelSize(m *SOMRPMModel, r hyperspectral.Reading) (*SOMRPMModel, error) {
	sides := pixelgrid.Sides{Width: r.PixelSize, Height: r.PixelHeight, Depth: r.PixelDepth}
	if err := m.Check(); err != nil || sides == (pixelgrid.Sides{}) {
		return m, err
	}
	copied := m.snapshot()
	copied.resized = nil
	for _, own := range m.images() {
		image := &mappedImage{Image: own.Image, first: own.first}
		sides.Replace(&image.Info.PixelSize, &image.Info.PixelHeight, &image.Info.PixelDepth)
		if err := image.Info.Check(); err != nil {
			return nil, err
		}
		copied.resized = append(copied.resized, image)
	}
	return copied, nil
}
