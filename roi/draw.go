package roi

import (
	"errors"
	"fmt"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// On is a shape that lies on one of several images.
type On struct {
	Image string
	Shape Shape
}

func (o On) kind() string { return o.Shape.kind() }
func (o On) clone() Shape { return On{o.Image, o.Shape.clone()} }

func (o On) draw(shape hyperspectral.Shape, mark func(int)) error { return o.Shape.draw(shape, mark) }

func isNil(shape Shape) bool {
	on, isOn := shape.(On)
	return tabular.IsNil(shape) || isOn && isNil(on.Shape)
}

// A cover says how a pixel lies to some shapes.
type cover uint8

const (
	elsewhere cover = iota // masked, or in an image that has none of them
	outside
	inside
)

// draw returns each pixel's cover, or nil for no shapes.
func (m Map) draw(shapes []Shape) (drawn []cover, _ error) {
	if len(shapes) == 0 {
		return nil, nil
	}
	drawn, started := make([]cover, len(m.BMU)), map[string]bool{}
	for i, shape := range shapes {
		if isNil(shape) {
			return nil, fmt.Errorf("shape %d is nil", i+1)
		}
		part, first, err := m.partOf(shape)
		if err == nil {
			end := first + part.Shape.Pixels()
			if !started[part.Name] {
				started[part.Name] = true
				markMeasured(drawn[first:end], m.BMU[first:end])
			}
			err = markInside(drawn[first:end], shape, part.Shape)
		}
		if err != nil {
			return nil, fmt.Errorf("shape %d (%s) %w", i+1, shape.kind(), err)
		}
	}
	return drawn, nil
}

// partOf returns the image that a shape lies on, and the number of its first pixel.
func (m Map) partOf(shape Shape) (_ Part, first int, _ error) {
	on, isOn := shape.(On)
	if !isOn && len(m.Parts) <= 1 {
		return append(slices.Clone(m.Parts), Part{Shape: m.Shape})[0], 0, nil
	}
	var names []string
	for _, part := range m.Parts {
		if isOn && part.Name == on.Image {
			return part, first, nil
		}
		first, names = first+part.Shape.Pixels(), append(names, part.Name)
	}
	if isOn {
		return Part{}, 0, fmt.Errorf("is on the image %q, but there are only %q", on.Image, names)
	}
	return Part{}, 0, fmt.Errorf("could be on any of the images %q: name one with roi.On", names)
}

func markMeasured(drawn []cover, bmu []int32) {
	for pixel, k := range bmu {
		if k >= 0 {
			drawn[pixel] = outside
		}
	}
}

func markInside(drawn []cover, shape Shape, image hyperspectral.Shape) error {
	var covered, measured bool
	err := shape.draw(image, func(pixel int) {
		covered = true
		if drawn[pixel] != elsewhere {
			drawn[pixel], measured = inside, true
		}
	})
	switch {
	case err != nil:
		return err
	case !covered:
		return fmt.Errorf("is outside the image, or covers no pixel's centre (the cube's rows × columns are %v)", image)
	case !measured:
		return errors.New("covers no measured pixel: all beneath it are masked")
	}
	return nil
}

// selected returns the pixels of a region of type Selection.
func (m Map) selected(drawn []cover, invert bool) *hyperspectral.Mask {
	wanted := inside
	if invert {
		wanted = outside
	}
	return hyperspectral.NewMask(m.Shape, func(pixel int) bool { return drawn != nil && drawn[pixel] == wanted })
}
