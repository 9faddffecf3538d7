package study

import (
	"errors"
	"fmt"
	"image/color"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/fingerprint"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
)

// wholeShare of each one's pixels must be in both, for a new segment to be an earlier one found again.
const wholeShare = 0.9

// predecessor returns the model's segment that a new one is, found again, or else nil.
func predecessor(fresh segment.Segment, m *somrpm.SOMRPMModel) *segment.Segment {
	if m.Segmentation == nil {
		return nil
	}
	counts := m.SOM.Counts()
	pixelsOf := func(neurons, among []int) (pixels float64) {
		for _, k := range neurons {
			if _, isAmong := slices.BinarySearch(among, k); isAmong {
				pixels += float64(counts[k])
			}
		}
		return pixels
	}
	for i, old := range m.Segmentation.Segments {
		larger := max(pixelsOf(old.Neurons, old.Neurons), pixelsOf(fresh.Neurons, fresh.Neurons))
		if larger > 0 && pixelsOf(old.Neurons, fresh.Neurons) >= wholeShare*larger {
			return &m.Segmentation.Segments[i]
		}
	}
	return nil
}

// isTaken reports whether a name is that of a region which stays when the model's segments are replaced.
func isTaken(name string, m *somrpm.SOMRPMModel) bool {
	region, err := m.Region(name)
	return err == nil && (!regions.IsSegment(region, m.Segmentation) || regions.Segment(m.Segmentation, name).Edited)
}

// hasNeurons reports whether a region is all the pixels of just these.
func hasNeurons(region *roi.Region, neurons []int) bool {
	return region.Options.Type == roi.Similar && slices.Equal(region.Neurons, neurons)
}

// labelPhases gives each segment its predecessor's label, or else the lowest number that is free.
func labelPhases(segments []segment.Segment, m *somrpm.SOMRPMModel) {
	numbers, names := map[int]bool{}, map[string]bool{}
	var used []color.NRGBA
	for i := range segments {
		s := &segments[i]
		if old := predecessor(*s, m); old != nil && m.Segmentation.Classes == nil {
			s.Number, s.Name, s.Colour, s.Edited = old.Number, old.Name, old.Colour, old.Edited
			numbers[s.Number], names[s.Name], used = true, true, append(used, s.Colour)
		}
	}
	free := 0
	for i := range segments {
		s := &segments[i]
		for ; s.Name == ""; free++ {
			if name := regions.UsualName(free); !numbers[free] && !names[name] && !isTaken(name, m) {
				s.Number, s.Name, s.Colour = free, name, colours.Unused(free, used)
				used = append(used, s.Colour)
			}
		}
	}
}

// labelClasses keeps any name that was given to a class before, and avoids those of other regions.
func labelClasses(segments []segment.Segment, classes *segment.Classes, m *somrpm.SOMRPMModel) {
	for i := range segments {
		s := &segments[i]
		s.Number, s.Name, s.Colour = classes.Numbers[i], classes.Names[i], colours.Series(i)
		if old := predecessor(*s, m); old != nil && old.Number == s.Number && m.Segmentation.Classes != nil && old.Edited {
			s.Name, s.Edited = old.Name, true
			continue
		}
		if region, err := m.Region(s.Name); err != nil || hasNeurons(region, s.Neurons) {
			continue
		}
		for n := 1; isTaken(s.Name, m); n++ {
			if s.Name = classes.Names[i] + ", classified"; n > 1 {
				s.Name += fmt.Sprintf(" (%d)", n)
			}
		}
	}
}

// Keep makes these the segments of the model, or of a later state of it, and gives each a region of its name. The regions
// of earlier segments go, but for any that has been renamed, tuned or merged. It returns all the model's regions.
func (s *Segments) Keep(m *somrpm.SOMRPMModel) ([]*roi.Region, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	if m.ID() != s.model.ID() {
		return nil, errors.New("the segments are those of another model")
	}
	list := slices.DeleteFunc(m.Regions(), func(r *roi.Region) bool {
		return regions.Segment(s.Segmentation, r.Name) != nil || !isTaken(r.Name, m)
	})
	for _, own := range s.Segmentation.Segments {
		region, err := regionFor(own, m)
		if err != nil {
			return nil, err
		}
		if region != nil {
			list = append(list, region)
		}
	}
	if err := m.SetRegions(list); err != nil {
		return nil, err
	}
	m.Segmentation = s.Segmentation
	return m.Regions(), nil
}

// regionFor returns the region that is to bear a segment's name, which is nil if the segment has no neurons.
func regionFor(own segment.Segment, m *somrpm.SOMRPMModel) (*roi.Region, error) {
	old, _ := m.Region(own.Name) // nil if there is none
	earlier := predecessor(own, m)
	continues := earlier != nil && earlier.Name == own.Name
	switch {
	case old != nil && hasNeurons(old, own.Neurons):
		return old, nil
	case old != nil && continues && !regions.IsSegment(old, m.Segmentation): // it has been tuned
		return old, nil
	case !continues && isTaken(own.Name, m):
		return nil, fmt.Errorf("there is already a region %q", own.Name)
	case len(own.Neurons) == 0:
		return nil, nil
	}
	region := regions.OfNeurons(own.Name, own.Neurons, m.SOM.Counts(), fingerprint.Matrix(m.SOM.Weights))
	if old != nil && continues {
		region.ID = old.ID
	}
	return region, nil
}
