package roi

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/choice"
	"github.com/somrpm/somrpm/internal/slicing"
)

// A Type is how a region grows from its drawn pixels.
type Type string

// The types.
const (
	// Similar takes every pixel, anywhere, whose neuron is one of the drawn pixels'.
	Similar Type = "similar"
	// Selection takes the drawn pixels and nothing more.
	Selection Type = "selection"
)

// Options are a region's settings.
type Options struct {
	// Type defaults to Similar, the only type to which the next three apply.
	Type Type `json:"type"`
	// TopP keeps the most abundant neurons, until they hold this share of the
	// drawn pixels. It defaults to 1; 0.98 drops strays.
	TopP float64 `json:"top_p,omitempty"`
	// DistThreshold adds the neurons within this distance of a kept one, on the RPM's torus, which is 1 wide.
	DistThreshold float64 `json:"dist_threshold,omitempty"`
	// Rigidity picks that RPM. Nil means the model's default.
	Rigidity *float64 `json:"rigidity,omitempty"`
	// Invert takes all the other unmasked pixels instead. It comes last.
	Invert bool `json:"invert,omitempty"`
}

func (o Options) resolve() (Options, error) {
	if err := choice.Resolve("region type", &o.Type, Similar, Selection); err != nil {
		return o, err
	}
	if o.Type == Selection {
		if o.TopP != 0 || o.DistThreshold != 0 {
			return o, errors.New("top_p and dist_threshold do not apply to type selection")
		}
		o.Rigidity = nil
		return o, nil
	}
	o.TopP = cmp.Or(o.TopP, 1)
	if !(o.TopP > 0 && o.TopP <= 1) {
		return o, fmt.Errorf("top_p must be in (0, 1], not %v", o.TopP)
	}
	if !(o.DistThreshold >= 0) || math.IsInf(o.DistThreshold, 0) {
		return o, fmt.Errorf("dist_threshold must be finite and not negative, not %v", o.DistThreshold)
	}
	return o, nil
}

// A Region is a named set of pixels, with what it was made from.
type Region struct {
	// ID is given by the model that keeps the region. It lasts through renaming and selecting again.
	ID   int    `json:"id,omitempty"`
	Name string `json:"name"`
	// Shapes is empty for a region that came from another model's image, or was made of neurons.
	Shapes  Shapes  `json:"shapes"`
	Options Options `json:"options"`
	// Tuning keeps the last settings of type Similar while the region has type Selection.
	Tuning *Options `json:"tuning,omitempty"`
	// Transferred is set while the region is just as it came from another image.
	Transferred bool `json:"transferred,omitempty"`

	// Drawn counts the drawn pixels that each neuron wins. Inherited is the part of that which is not from the Shapes.
	Drawn     []int `json:"drawn"`
	Inherited []int `json:"inherited,omitempty"`
	// Neurons lists, in order, the neurons that a Similar region takes, or those that win a Selection's pixels.
	Neurons []int `json:"neurons"`
	// Mask holds the region's pixels. It can go straight into a cube's WithMask.
	// Over several images, it is one column of all their pixels, one image after another.
	Mask *hyperspectral.Mask `json:"-"`
	// Fingerprint identifies the SOM that the neurons belong to.
	Fingerprint string `json:"fingerprint"`
}

func (r *Region) String() string {
	settings := string(r.Options.Type)
	if r.Options.Type == Similar {
		settings += fmt.Sprintf(", top_p %g, dist_threshold %g", r.Options.TopP, r.Options.DistThreshold)
	}
	if r.Options.Invert {
		settings += ", inverted"
	}
	return fmt.Sprintf("Region %q: %s, %s (%s)",
		r.Name, english.Plural(r.Mask.Count(), "pixel", ""), english.Plural(len(r.Neurons), "neuron", ""), settings)
}

// Clone returns a copy that shares nothing changeable with r.
func (r *Region) Clone() *Region {
	if r == nil {
		return nil
	}
	copied := *r
	copied.Shapes, copied.Options = r.Shapes.clone(), r.Options.clone()
	copied.Drawn, copied.Neurons = slices.Clone(r.Drawn), slices.Clone(r.Neurons)
	copied.Inherited = slices.Clone(r.Inherited)
	if r.Tuning != nil {
		copied.Tuning = new(r.Tuning.clone())
	}
	return &copied
}

func (o Options) clone() Options {
	if o.Rigidity != nil {
		o.Rigidity = new(*o.Rigidity)
	}
	return o
}

func checkName(name string) error {
	const longest = 120
	if strings.TrimSpace(name) == "" || len(name) > longest || !utf8.ValidString(name) ||
		strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a region's name must be a line of text, of 1 to %d bytes", longest)
	}
	return nil
}

// depthShares returns the share of each depth's unmasked pixels that a region of a volume holds.
func depthShares(cube hyperspectral.Info, r *Region) ([]float64, error) {
	if err := cmp.Or(cube.Check(), r.fits(cube.Shape)); err != nil {
		return nil, err
	}
	return slicing.DepthMeans(cube, func(pixel int) float64 {
		if r.Mask.Has(pixel) {
			return 1
		}
		return 0
	})

}

func (r *Region) fits(shape hyperspectral.Shape) error {
	if r == nil || r.Mask == nil {
		return errors.New("there is no region")
	}
	if !slices.Equal(r.Mask.Shape(), shape) {
		return fmt.Errorf("region %q is of a %v image, not %v", r.Name, r.Mask.Shape(), shape)
	}
	return nil
}

// Of returns the view of a cube that has only the region's pixels. Its Spectra are theirs.
func (r *Region) Of(cube *hyperspectral.Cube) (*hyperspectral.Cube, error) {
	if err := cube.Check(); err != nil {
		return nil, err
	}
	if err := r.fits(cube.Shape); err != nil {
		return nil, err
	}
	if r.Mask.Count() == 0 {
		return nil, fmt.Errorf("region %q has no pixels in this cube", r.Name)
	}
	return cube.WithMask(r.Mask)
}
