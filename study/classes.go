package study

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cluster"
	"github.com/somrpm/somrpm/internal/fingerprint"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/pixelgrid"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/segment"
)

// A LabelImage is a whole number for each pixel of one of a model's images.
type LabelImage struct {
	// Image names that one. It may be empty if the model has no other.
	Image  string
	Shape  hyperspectral.Shape
	Labels []float64
	// File is the path that the labels came from, if any.
	File string
}

var errManyClasses = fmt.Errorf("there are more than the limit of %d classes", segment.MaxCount)

// LabelledClasses takes label images of some of a model's images. A label that is
// negative or NaN is no class. If there are none such, 0 is none instead, as is usual.
func LabelledClasses(m *somrpm.SOMRPMModel, labelled ...LabelImage) (*segment.Classes, error) {
	byImage, err := labelsByImage(m, labelled)
	if err != nil {
		return nil, err
	}
	found, hasUnknown, err := distinctLabels(labelled)
	if err != nil {
		return nil, err
	}
	c := &segment.Classes{Fingerprint: fingerprint.Matrix(m.SOM.Weights)}
	if found[0] && !hasUnknown {
		delete(found, 0)
		c.Notes = []string{"label 0 was treated as unlabelled (to make it a class, mark unlabelled pixels with −1)"}
	}
	c.Numbers = slices.Sorted(maps.Keys(found))
	for _, number := range c.Numbers {
		c.Names = append(c.Names, fmt.Sprint("class ", number))
	}
	for _, image := range m.Images() {
		own := byImage[image.Name()]
		c.Files = append(c.Files, own.File)
		addExamples(c, image, func(pixel int) int {
			if own.Labels == nil || !(own.Labels[pixel] >= 0) {
				return -1
			}
			return slices.Index(c.Numbers, int(own.Labels[pixel]))
		})
	}
	if slices.ContainsFunc(labelled, func(l LabelImage) bool { return l.File == "" }) {
		c.Files = nil
	}
	return c, nil
}

func labelsByImage(m *somrpm.SOMRPMModel, labelled []LabelImage) (map[string]LabelImage, error) {
	byImage := map[string]LabelImage{}
	for _, l := range labelled {
		image, err := m.Image(l.Image)
		if err != nil {
			return nil, fmt.Errorf("a label image must be of one of the model's: %w", err)
		}
		if shape := image.Info().Shape; !slices.Equal(l.Shape, shape) || len(l.Labels) != shape.Pixels() {
			return nil, fmt.Errorf("the label image is %v, but %s is %v", l.Shape, image.Name(), shape)
		}
		if byImage[image.Name()].Labels != nil {
			return nil, fmt.Errorf("%s has two label images", image.Name())
		}
		byImage[image.Name()] = l
	}
	return byImage, m.Check()
}

func distinctLabels(labelled []LabelImage) (found map[int]bool, hasUnknown bool, _ error) {
	found = map[int]bool{}
	for _, l := range labelled {
		for pixel, label := range l.Labels {
			switch {
			case !(label >= 0):
				hasUnknown = true
			case label != math.Floor(label) || label > math.MaxInt32:
				return nil, false, fmt.Errorf(
					"labels must be whole numbers, but that at %s is %v",
					naming.Pixel(l.Shape, pixel),
					label,
				)
			case len(found) > segment.MaxCount+1:
				return nil, false, errManyClasses
			default:
				found[int(label)] = true
			}
		}
	}
	return found, hasUnknown, nil
}

// RegionClasses makes a class of each of some regions, or of all if none is named. A pixel in several has no class.
func RegionClasses(m *somrpm.SOMRPMModel, names ...string) (*segment.Classes, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = regions.Names(m.Regions())
	}
	c := &segment.Classes{
		Names:       slices.Clone(names),
		Numbers:     tabular.RowMajor(len(names)),
		Fingerprint: fingerprint.Matrix(m.SOM.Weights),
	}
	overlaps := 0
	for _, image := range m.Images() {
		masks := make([]*hyperspectral.Mask, len(names))
		for class, name := range names {
			region, err := image.Region(name)
			if err != nil {
				return nil, err
			}
			masks[class] = region.Mask
		}
		addExamples(c, image, func(pixel int) int {
			has := func(mask *hyperspectral.Mask) bool { return mask.Has(pixel) }
			class := slices.IndexFunc(masks, has)
			if class >= 0 && slices.ContainsFunc(masks[class+1:], has) {
				overlaps++
				return -1
			}
			return class
		})
	}
	if overlaps > 0 {
		c.Notes = []string{fmt.Sprintf("%d pixels are in several regions, and served as examples of none", overlaps)}
	}
	return c, nil
}

// addExamples cuts each class of an image into slabs. classOf is negative for a pixel that has none.
func addExamples(c *segment.Classes, image *somrpm.Image, classOf func(pixel int) int) {
	const blocks = 5
	shape, pixels := image.Info().Shape, make([][]int, len(c.Names))
	for pixel := range shape.Pixels() {
		if class := classOf(pixel); class >= 0 && image.Neuron(pixel) >= 0 {
			pixels[class] = append(pixels[class], pixel)
		}
	}
	places := map[segment.Example]int{}
	for class, own := range pixels {
		for i, block := range pixelgrid.Slabs(shape, own, blocks) {
			example := segment.Example{Neuron: image.Neuron(own[i]), Class: class, Block: block}
			if _, isListed := places[example]; !isListed {
				places[example], c.Examples = len(c.Examples), append(c.Examples, example)
			}
			c.Examples[places[example]].Pixels++
		}
	}
}

// Classify gives every pixel one of some classes, by its neuron. It needs no cube, and does not change the model.
func Classify(ctx context.Context, m *somrpm.SOMRPMModel, classes *segment.Classes) (*Segments, error) {
	neurons, err := neuronsOf(m)
	if err != nil {
		return nil, err
	}
	if err := checkClasses(classes, m); err != nil {
		return nil, err
	}
	votes, err := cluster.Classify(ctx, neurons, classes.Examples)
	if err != nil {
		return nil, err
	}
	found := &segment.Segmentation{
		Segments: segmentsOf(votes.Of, len(classes.Names)), Found: len(classes.Names), Fingerprint: classes.Fingerprint,
		Classes: classes, Confidence: votes.Confidence, Confusion: votes.Confusion, Notes: slices.Clone(classes.Notes),
	}
	labelClasses(found.Segments, classes, m)
	for i, class := range found.Segments {
		if class.Neurons == nil {
			found.Notes = append(found.Notes, fmt.Sprintf("%q was assigned no neurons, so it has no pixels", classes.Names[i]))
		}
	}
	if err := found.Check(len(votes.Of)); err != nil {
		return nil, err
	}
	return newSegments(m, found), nil
}

func checkClasses(c *segment.Classes, m *somrpm.SOMRPMModel) error {
	if c == nil || c.Fingerprint != fingerprint.Matrix(m.SOM.Weights) || len(c.Numbers) != len(c.Names) ||
		slices.ContainsFunc(c.Examples, func(e segment.Example) bool { return e.Class >= len(c.Names) }) {
		return errors.New("the classes are not those of this model's SOM")
	}
	if len(c.Names) > segment.MaxCount {
		return errManyClasses
	}
	for class, name := range c.Names {
		if !slices.ContainsFunc(c.Examples, func(e segment.Example) bool { return e.Class == class }) {
			return fmt.Errorf("%q has no measured pixel of its own to learn from", name)
		}
	}
	return nil
}
