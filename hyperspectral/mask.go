package hyperspectral

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"slices"
)

// A Mask says which pixels take part. It never changes. A nil *Mask keeps them all.
type Mask struct {
	shape Shape
	bits  []byte // one for each pixel, the lowest bit of a byte first
	count int
}

// NewMask returns the mask of the pixels for which keep is true. It asks for each pixel in order.
func NewMask(shape Shape, keep func(pixel int) bool) *Mask {
	pixels := max(shape.Pixels(), 0)
	m := &Mask{shape: slices.Clone(shape), bits: make([]byte, (pixels+7)/8)}
	for pixel := range pixels {
		if keep(pixel) {
			m.bits[pixel/8] |= 1 << (pixel % 8)
			m.count++
		}
	}
	return m
}

// Has reports whether a pixel takes part.
func (m *Mask) Has(pixel int) bool { return m == nil || m.bits[pixel>>3]>>(pixel&7)&1 != 0 }

// Shape returns the shape of the image. A nil mask has none.
func (m *Mask) Shape() Shape {
	if m == nil {
		return nil
	}
	return slices.Clone(m.shape)
}

// Count returns the number of pixels kept. A nil mask has no shape, and gives 0.
func (m *Mask) Count() int {
	if m == nil {
		return 0
	}
	return m.count
}

func (m *Mask) String() string {
	if m == nil {
		return "no mask"
	}
	return fmt.Sprintf("%v mask keeping %d pixels", m.shape, m.count)
}

// and returns the pixels that two masks of one shape share.
func (m *Mask) and(other *Mask) *Mask {
	if m == nil || other == nil {
		return cmp.Or(m, other)
	}
	return m.combined(other, func(a, b byte) byte { return a & b })
}

// or returns the pixels that either has, and nil if that is all.
func (m *Mask) or(other *Mask) *Mask {
	if m == nil || other == nil {
		return nil
	}
	if either := m.combined(other, func(a, b byte) byte { return a | b }); either.count < m.shape.Pixels() {
		return either
	}
	return nil
}

func (m *Mask) combined(other *Mask, operation func(a, b byte) byte) *Mask {
	result := &Mask{shape: m.shape, bits: make([]byte, len(m.bits))}
	for i, a := range m.bits {
		result.bits[i] = operation(a, other.bits[i])
		result.count += bits.OnesCount8(result.bits[i])
	}
	return result
}

func (m *Mask) check(shape Shape) error {
	switch {
	case m == nil:
		return nil
	case !slices.Equal(m.shape, shape):
		return fmt.Errorf("the mask is %v, but the cube is %v", m.shape, shape)
	case m.count == 0:
		return fmt.Errorf("the mask is empty: it keeps none of the %v pixels", shape)
	}
	return nil
}

type maskJSON struct {
	Shape Shape  `json:"shape"`
	Bits  []byte `json:"bits"`
}

// MarshalJSON implements json.Marshaler.
func (m *Mask) MarshalJSON() ([]byte, error) { return json.Marshal(maskJSON{m.shape, m.bits}) }

// UnmarshalJSON implements json.Unmarshaler, for a new mask only.
func (m *Mask) UnmarshalJSON(text []byte) error {
	var packed maskJSON
	if err := json.Unmarshal(text, &packed); err != nil {
		return err
	}
	if packed.Shape.Check() != nil || len(packed.Bits) != (packed.Shape.Pixels()-1)/8+1 {
		return fmt.Errorf("a mask's %d bytes do not fit its shape %v", len(packed.Bits), packed.Shape)
	}
	if m.shape != nil {
		return errors.New("a mask cannot be changed")
	}
	*m = *NewMask(packed.Shape, (&Mask{bits: packed.Bits}).Has)
	return nil
}
