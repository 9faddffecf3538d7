package roi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
)

// A Map is an image whose pixels have been assigned to neurons.
type Map struct {
	Shape hyperspectral.Shape
	// BMU is each pixel's neuron, below Neurons, or −1 where it is masked.
	BMU     []int32
	Neurons int
	// Points has each neuron's place as a row. Only DistThreshold needs it.
	Points *mat.Dense
	// Fingerprint identifies the SOM.
	Fingerprint string
	// Parts names the images, if the map is several, one after another. Each shape is then On one of them.
	Parts []Part
}

// A Part is one of several images whose pixels are numbered in one run.
type Part struct {
	Name  string
	Shape hyperspectral.Shape
}

// Select returns the region of some shapes.
func (m Map) Select(name string, opts Options, shapes ...Shape) (*Region, error) {
	return m.Reselect(&Region{Name: name, Fingerprint: m.Fingerprint}, opts, shapes...)
}

// Reselect returns a region with new settings, from what was drawn for r and from any further shapes.
func (m Map) Reselect(r *Region, opts Options, more ...Shape) (*Region, error) {
	opts, err := opts.resolve()
	if err := cmp.Or(err, m.check(), m.checkRegion(r)); err != nil {
		return nil, err
	}
	shapes := slices.Concat(r.Shapes, more)
	switch {
	case len(shapes) == 0 && r.Inherited == nil:
		return nil, fmt.Errorf("region %q needs a shape", r.Name)
	case opts.Type == Selection && r.Inherited != nil:
		return nil, fmt.Errorf(
			"region %q was drawn on another image, or made of neurons, so it cannot have type selection here", r.Name)
	}
	drawn, err := m.draw(shapes)
	if err != nil {
		return nil, err
	}
	next := &Region{
		ID: r.ID, Name: r.Name, Shapes: shapes.clone(), Options: opts.clone(), Fingerprint: m.Fingerprint,
		Drawn: make([]int, m.Neurons), Inherited: slices.Clone(r.Inherited),
	}
	copy(next.Drawn, r.Inherited)
	for pixel, state := range drawn {
		if state == inside {
			next.Drawn[m.BMU[pixel]]++
		}
	}
	if opts.Type == Selection {
		next.Tuning = r.Clone().Tuning
		if r.Options.Type == Similar {
			next.Tuning = new(r.Options.clone())
		}
	}
	return m.complete(next, drawn)
}

// Locate returns a copy of a region of this map's SOM, with the Mask of its pixels here. Its neurons stay as they are.
func (m Map) Locate(r *Region) (*Region, error) {
	if err := cmp.Or(m.check(), m.checkRegion(r)); err != nil {
		return nil, err
	}
	if len(r.Drawn) != m.Neurons {
		return nil, fmt.Errorf("region %q has not been selected", r.Name)
	}
	if r.Options.Type != Selection {
		here := r.Clone()
		here.Mask = m.pixelsOf(r.Neurons)
		return here, nil
	}
	drawn, err := m.draw(r.Shapes)
	if err != nil {
		return nil, err
	}
	here := r.Clone()
	here.Mask = m.selected(drawn, r.Options.Invert)
	return here, nil
}

func (m Map) checkRegion(r *Region) error {
	if r == nil {
		return errors.New("there is no region")
	}
	outside := func(k int) bool { return k < 0 || k >= m.Neurons }
	hasCounts := r.Inherited == nil || len(r.Inherited) == m.Neurons
	if r.Fingerprint != m.Fingerprint || !hasCounts || slices.ContainsFunc(r.Neurons, outside) {
		return fmt.Errorf("region %q was selected on another SOM", r.Name)
	}
	if slices.ContainsFunc(r.Shapes, isNil) {
		return fmt.Errorf("region %q has a nil shape", r.Name)
	}
	_, err := r.Options.resolve()
	return cmp.Or(err, checkName(r.Name))
}

func (m Map) check() error {
	if err := m.Shape.Check(); err != nil {
		return err
	}
	if len(m.BMU) != m.Shape.Pixels() || m.Neurons < 1 || int(slices.Max(m.BMU)) >= m.Neurons {
		return fmt.Errorf("a %v map needs a BMU below %d for each pixel", m.Shape, m.Neurons)
	}
	inParts := 0
	for _, part := range m.Parts {
		inParts += part.Shape.Pixels()
	}
	if m.Parts != nil && inParts != len(m.BMU) {
		return fmt.Errorf("the parts have %d pixels, but the map has %d", inParts, len(m.BMU))
	}
	if m.Points != nil && m.Points.RawMatrix().Rows != m.Neurons {
		return fmt.Errorf("there are %d points for %d neurons", m.Points.RawMatrix().Rows, m.Neurons)
	}
	return nil
}

// complete fills in a region's neurons and mask.
func (m Map) complete(r *Region, drawn []cover) (*Region, error) {
	taken := make([]bool, m.Neurons)
	if r.Options.Type == Selection {
		r.Mask = m.selected(drawn, r.Options.Invert)
		for pixel, k := range m.BMU {
			if r.Mask.Has(pixel) {
				taken[k] = true
			}
		}
	} else {
		if r.Options.DistThreshold > 0 && m.Points == nil {
			return nil, errors.New("dist_threshold needs an RPM")
		}
		core := mostAbundant(r.Drawn, r.Options.TopP)
		for k := range taken {
			taken[k] = m.isNear(k, core, r.Options.DistThreshold) != r.Options.Invert
		}
	}
	for k, isTaken := range taken {
		if isTaken {
			r.Neurons = append(r.Neurons, k)
		}
	}
	if r.Mask == nil {
		r.Mask = m.pixelsOf(r.Neurons)
	}
	if r.Options.Invert && r.Mask.Count() == 0 {
		return nil, fmt.Errorf("region %q holds every pixel, so inverting it leaves none", r.Name)
	}
	return r, nil
}

// mostAbundant returns the fewest neurons that hold a share of the counts, the lower on a tie.
func mostAbundant(counts []int, share float64) []int {
	var order []int
	total := 0
	for k, n := range counts {
		if n > 0 {
			order, total = append(order, k), total+n
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	held := 0
	for i, k := range order {
		// Dividing is exact where the share is, as for 7 of 100; multiplying is not.
		held += counts[k]
		if float64(held)/float64(total) >= share {
			return order[:i+1]
		}
	}
	return order
}

func (m Map) isNear(k int, core []int, threshold float64) bool {
	return slices.ContainsFunc(core, func(c int) bool {
		return c == k || threshold > 0 && floats.Distance(m.Points.RawRowView(k), m.Points.RawRowView(c), 2) <= threshold
	})
}

func (m Map) pixelsOf(neurons []int) *hyperspectral.Mask {
	taken := make([]bool, m.Neurons)
	for _, k := range neurons {
		taken[k] = true
	}
	return hyperspectral.NewMask(m.Shape, func(pixel int) bool { return m.BMU[pixel] >= 0 && taken[m.BMU[pixel]] })
}
