package roi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
)

// Shapes is a list whose JSON form names each shape's kind, as in
// [{"circle": {"x": 5, "y": 5, "r": 2}}]. One that is On an image has the key "image" too.
type Shapes []Shape

const imageKey = "image"

// maskJSON is a Mask's form: the fields of its pixels' own, and its slice.
type maskJSON struct {
	Shape json.RawMessage     `json:"shape"`
	Bits  json.RawMessage     `json:"bits"`
	Slice hyperspectral.Slice `json:"slice,omitzero"`
}

// MarshalJSON implements json.Marshaler.
func (s Shapes) MarshalJSON() ([]byte, error) {
	tagged := make([]map[string]any, len(s))
	for i, shape := range s {
		if isNil(shape) {
			return nil, errors.New("a shape is nil")
		}
		tagged[i] = map[string]any{}
		if on, isOn := shape.(On); isOn {
			tagged[i][imageKey], shape = on.Image, on.Shape
		}
		tagged[i][shape.kind()] = shape
		if mask, isMask := shape.(Mask); isMask {
			fields := maskJSON{Slice: mask.Slice}
			pixels, err := json.Marshal(mask.Pixels)
			if err := cmp.Or(err, json.Unmarshal(pixels, &fields)); err != nil {
				return nil, err
			}
			tagged[i][shape.kind()] = fields
		}
	}
	return json.Marshal(tagged)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Shapes) UnmarshalJSON(text []byte) error {
	var tagged []map[string]json.RawMessage
	if err := json.Unmarshal(text, &tagged); err != nil {
		return err
	}
	*s = nil
	for _, entry := range tagged {
		shape, err := decodeTagged(entry)
		if err != nil {
			return err
		}
		*s = append(*s, shape)
	}
	return nil
}

func decodeTagged(entry map[string]json.RawMessage) (Shape, error) {
	if image, isOn := entry[imageKey]; isOn {
		delete(entry, imageKey)
		shape, err := decodeTagged(entry)
		on := On{Shape: shape}
		err = cmp.Or(err, json.Unmarshal(image, &on.Image))
		return on, err
	}
	kinds := slices.Collect(maps.Keys(entry))
	if len(kinds) != 1 {
		return nil, errors.New("a shape must have exactly one kind")
	}
	decode, isKnown := decoders[kinds[0]]
	if !isKnown {
		return nil, fmt.Errorf("unknown kind of shape %q", kinds[0])
	}
	return decode(entry[kinds[0]])
}

var decoders = map[string]func([]byte) (Shape, error){
	"rectangle": decode[Rectangle], "circle": decode[Circle], "ellipse": decode[Ellipse],
	"polygon": decode[Polygon], "freehand": decode[Freehand], "mask": decodeMask,
}

func decode[S Shape](fields []byte) (Shape, error) {
	var shape S
	err := json.Unmarshal(fields, &shape)
	return shape, err
}

func decodeMask(text []byte) (Shape, error) {
	var fields maskJSON
	pixels := new(hyperspectral.Mask)
	err := cmp.Or(json.Unmarshal(text, pixels), json.Unmarshal(text, &fields))
	return Mask{pixels, fields.Slice}, err
}
