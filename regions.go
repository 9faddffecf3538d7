package somrpm

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/roi"
)

// Region returns a copy of a region, or an error that matches ErrNoRegion.
// Its Mask covers all the model's images; an Image's Region has that of one.
func (m *SOMRPMModel) Region(name string) (*roi.Region, error) {
	region, err := m.region(name)
	return region.Clone(), err
}

// Regions returns a copy of each region, in the order of their names. Each segment that has neurons has one.
func (m *SOMRPMModel) Regions() (copies []*roi.Region) {
	for _, region := range m.regions {
		copies = append(copies, region.Clone())
	}
	return copies
}

func (m *SOMRPMModel) region(name string) (*roi.Region, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	region := regions.Named(m.regions, name)
	switch {
	case len(m.regions) == 0:
		return nil, fmt.Errorf("%w %q, nor any other", ErrNoRegion, name)
	case region == nil:
		return nil, fmt.Errorf("%w %q, only %q", ErrNoRegion, name, regions.Names(m.regions))
	}
	return region, nil
}

// SetRegions replaces all the model's regions by copies of some of the same SOM, such as those that it had
// earlier. Each keeps its neurons and any ID, and gets the Mask of its pixels here. The Segmentation stays.
func (m *SOMRPMModel) SetRegions(list []*roi.Region) (err error) {
	if err := m.Check(); err != nil {
		return err
	}
	located := make([]*roi.Region, len(list))
	for i, region := range list {
		if located[i], err = m.located(region); err != nil {
			return err
		}
	}
	return m.keep(located)
}

// keep takes over a list of regions that have their pixels in the model, and gives an ID to each that has none.
func (m *SOMRPMModel) keep(list []*roi.Region) error {
	names, ids, lastID := map[string]bool{}, map[int]bool{}, m.lastRegionID
	for _, region := range list {
		switch {
		case names[region.Name]:
			return fmt.Errorf("there is already a region %q", region.Name)
		case region.ID != 0 && ids[region.ID]:
			return fmt.Errorf("region %q has another's ID", region.Name)
		}
		names[region.Name], ids[region.ID], lastID = true, true, max(lastID, region.ID)
	}
	for _, region := range list {
		if region.ID == 0 {
			lastID++
			region.ID = lastID
		}
	}
	slices.SortFunc(list, func(a, b *roi.Region) int { return cmp.Compare(a.Name, b.Name) })
	m.regions, m.lastRegionID = list, lastID
	return nil
}

// located returns a region with its pixels in the model. Finding those is skipped for one that the model has.
func (m *SOMRPMModel) located(region *roi.Region) (*roi.Region, error) {
	if region != nil {
		if own := regions.Named(m.regions, region.Name); reflect.DeepEqual(own, region) {
			return own, nil
		}
	}
	pixels, err := m.pixels()
	if err != nil {
		return nil, err
	}
	return pixels.Locate(region)
}

// pixels returns all the images as one map to select on.
func (m *SOMRPMModel) pixels() (roi.Map, error) {
	images := m.images()
	if len(images) == 0 {
		return roi.Map{}, ErrNoImage
	}
	all := roi.Map{
		Shape: images[0].Info.Shape, BMU: m.mapped.bmu, Neurons: m.SOM.Lattice.Len(), Fingerprint: m.fingerprint(),
	}
	if len(images) > 1 {
		all.Shape = hyperspectral.Shape{len(all.BMU), 1}
	}
	for _, image := range images {
		all.Parts = append(all.Parts, roi.Part{Name: image.name(), Shape: image.Info.Shape})
	}
	return all, nil
}

// replace puts a region, if it is not nil, in the place of some others, and returns a copy of it as it is kept.
// One with no Mask is checked, and given that.
func (m *SOMRPMModel) replace(region *roi.Region, names ...string) (_ *roi.Region, err error) {
	list := slices.DeleteFunc(slices.Clone(m.regions), func(r *roi.Region) bool { return slices.Contains(names, r.Name) })
	if region != nil && region.Mask == nil {
		if region, err = m.located(region); err != nil {
			return nil, err
		}
	}
	if region != nil {
		list = append(list, region)
	}
	if err := m.keep(list); err != nil {
		return nil, err
	}
	return region.Clone(), nil
}

// SelectROI makes a region, and keeps it in the model in place of any of that name. With no shapes, it reselects
// that region with the new settings. In a model of several images, each shape must be roi.On one of them.
//
// Selecting the region of a segment again leaves the segment as it is.
func (m *SOMRPMModel) SelectROI(name string, opts roi.Options, shapes ...roi.Shape) (*roi.Region, error) {
	old, err := m.region(name)
	switch {
	case len(shapes) == 0 && err != nil:
		return nil, fmt.Errorf("no shape was given, and %w", err)
	case len(shapes) == 0:
		return m.reselect(old, opts)
	case err != nil && !errors.Is(err, ErrNoRegion):
		return nil, err
	}
	fresh := &roi.Region{Name: name, Fingerprint: m.fingerprint()}
	if old != nil {
		fresh.ID = old.ID
	}
	return m.reselect(fresh, opts, shapes...)
}

// ExtendROI adds shapes to a region, which keeps its settings.
func (m *SOMRPMModel) ExtendROI(name string, shapes ...roi.Shape) (*roi.Region, error) {
	old, err := m.region(name)
	if err != nil {
		return nil, err
	}
	return m.reselect(old, old.Options, shapes...)
}

func (m *SOMRPMModel) reselect(old *roi.Region, opts roi.Options, more ...roi.Shape) (*roi.Region, error) {
	pixels, err := m.pixels()
	if err != nil {
		return nil, err
	}
	if opts.Rigidity != nil || opts.DistThreshold > 0 && opts.Type != roi.Selection {
		rigidity, err := m.rigidity(opts.Rigidity)
		if err != nil {
			return nil, err
		}
		pixels.Points, opts.Rigidity = m.RPMModels[rigidity].Points(), &rigidity
	}
	region, err := pixels.Reselect(old, opts, more...)
	if err != nil {
		return nil, err
	}
	return m.replace(region, region.Name)
}

// RenameROI gives a region, and any segment of its name, a name that no other has.
func (m *SOMRPMModel) RenameROI(name, newName string) (*roi.Region, error) {
	renamed, err := m.Region(name)
	if err != nil {
		return nil, err
	}
	renamed.Name, renamed.Transferred, renamed.Mask = newName, false, nil
	labels := map[string]regions.Label{}
	if own := regions.Segment(m.Segmentation, name); own != nil {
		labels[name] = regions.Label{Number: own.Number, Name: newName}
	}
	return m.replaceWithSegments(renamed, []string{name}, labels)
}

// DeleteROI removes a region, and any segment of its name.
func (m *SOMRPMModel) DeleteROI(name string) error {
	if _, err := m.region(name); err != nil {
		return err
	}
	_, err := m.replaceWithSegments(nil, []string{name}, map[string]regions.Label{name: {Number: -1}})
	return err
}

// MergeROI replaces some regions by one that has all their pixels. Its name may be one of theirs. It is Similar if
// they all are. If all are segments, those become one too, with the number and colour of that name's, or of the first.
// Otherwise any segments among them stay as they are, beside the new region.
func (m *SOMRPMModel) MergeROI(name string, parts ...string) (*roi.Region, error) {
	if len(parts) < 2 || len(slices.Compact(slices.Sorted(slices.Values(parts)))) < len(parts) {
		return nil, errors.New("merging takes at least two regions, each named once")
	}
	var merging []*roi.Region
	for _, part := range parts {
		region, err := m.region(part)
		if err != nil {
			return nil, err
		}
		merging = append(merging, region)
	}
	merged, err := m.union(name, merging)
	if err != nil {
		return nil, err
	}
	isSegment := func(name string) bool { return regions.Segment(m.Segmentation, name) != nil }
	if drawn := slices.DeleteFunc(slices.Clone(parts), isSegment); len(drawn) > 0 {
		if slices.Contains(parts, name) {
			drawn = append(drawn, name)
		}
		return m.replaceWithSegments(merged, drawn, nil)
	}
	survivor := cmp.Or(regions.Segment(m.Segmentation, name), regions.Segment(m.Segmentation, parts[0]))
	labels := map[string]regions.Label{}
	for _, part := range parts {
		labels[part] = regions.Label{Number: survivor.Number, Name: name}
	}
	return m.replaceWithSegments(merged, parts, labels)
}

// replaceWithSegments is replace, along with new labels for the segments.
func (m *SOMRPMModel) replaceWithSegments(
	region *roi.Region, names []string, labels map[string]regions.Label,
) (*roi.Region, error) {
	changed := *m
	changed.Segmentation = regions.Relabel(m.Segmentation, labels)
	if region != nil && !slices.Contains(names, region.Name) && regions.Segment(m.Segmentation, region.Name) != nil {
		return nil, fmt.Errorf("there is already a region %q", region.Name)
	}
	kept, err := changed.replace(region, names...)
	if err == nil {
		*m = changed
	}
	return kept, err
}

func (m *SOMRPMModel) union(name string, parts []*roi.Region) (*roi.Region, error) {
	if !slices.ContainsFunc(parts, func(r *roi.Region) bool { return r.Options.Type == roi.Selection }) {
		var neurons []int
		counts := make([]int, m.SOM.Lattice.Len())
		for _, part := range parts {
			neurons = append(neurons, part.Neurons...)
			for k, n := range part.Drawn {
				counts[k] += n
			}
		}
		return regions.OfNeurons(name, neurons, counts, m.fingerprint()), nil
	}
	var shapes []roi.Shape
	for _, image := range m.images() {
		own := hyperspectral.NewMask(image.Info.Shape, func(pixel int) bool {
			return slices.ContainsFunc(parts, func(r *roi.Region) bool { return r.Mask.Has(image.first + pixel) })
		})
		if own.Count() > 0 {
			shapes = append(shapes, roi.On{Image: image.name(), Shape: roi.Mask{Pixels: own}})
		}
	}
	pixels, err := m.pixels()
	if err != nil {
		return nil, err
	}
	return pixels.Select(name, roi.Options{Type: roi.Selection}, shapes...)
}
