package regions

import (
	"fmt"
	"image/color"
	"slices"

	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
)

// Segment returns the one of a name, within a segmentation that may be nil, or else nil.
func Segment(s *segment.Segmentation, name string) *segment.Segment {
	for i := 0; s != nil && i < len(s.Segments); i++ {
		if s.Segments[i].Name == name {
			return &s.Segments[i]
		}
	}
	return nil
}

// IsSegment reports whether a region is just a segment, with nothing drawn or tuned.
func IsSegment(r *roi.Region, s *segment.Segmentation) bool {
	own := Segment(s, r.Name)
	return own != nil && len(r.Shapes) == 0 && slices.Equal(r.Neurons, own.Neurons)
}

// IsWork reports whether a region holds anything that running a command again would not bring back.
func IsWork(r *roi.Region, s *segment.Segmentation) bool {
	return !r.Transferred && (!IsSegment(r, s) || Segment(s, r.Name).Edited)
}

// A Label is what a segment is to be called. A negative number deletes it.
type Label struct {
	Number int
	Name   string
}

// Relabel returns a segmentation in which some segments, by their names, have new labels.
// Those that then have one label are merged. It returns nil if none is left.
func Relabel(s *segment.Segmentation, labels map[string]Label) *segment.Segmentation {
	if s == nil {
		return nil
	}
	next := new(*s)
	next.Segments = nil
	for _, old := range s.Segments {
		label, isGiven := labels[old.Name]
		if !isGiven {
			label = Label{old.Number, old.Name}
		}
		if label.Number < 0 {
			continue
		}
		own := Segment(next, label.Name)
		if own == nil || own.Number != label.Number {
			next.Segments = append(next.Segments, relabelled(old, label))
			continue
		}
		own.Neurons = slices.Sorted(slices.Values(slices.Concat(own.Neurons, old.Neurons)))
		own.Groups = slices.Sorted(slices.Values(slices.Concat(own.Groups, old.Groups)))
		own.Rare, own.Edited, own.Check = own.Rare && old.Rare, true, nil
	}
	if len(next.Segments) == 0 {
		return nil
	}
	renumberChecks(next.Segments, s.Segments, labels)
	recolour(next.Segments, s.Segments)
	if len(next.Segments) < len(s.Segments) {
		next.Confidence, next.Confusion = nil, nil
	}
	return next
}

// renumberChecks makes each name the segment that it was against by its new number.
func renumberChecks(segments, before []segment.Segment, labels map[string]Label) {
	for i, s := range segments {
		for _, old := range before {
			if label, isGiven := labels[old.Name]; isGiven && s.Check != nil && s.Check.Against == old.Number {
				segments[i].Check = new(*s.Check)
				segments[i].Check.Against = max(label.Number, -1)
			}
		}
	}
}

func relabelled(old segment.Segment, label Label) segment.Segment {
	if label.Name != old.Name && label.Name != UsualName(label.Number) {
		old.Edited = true
	}
	old.Number, old.Name = label.Number, label.Name
	return old
}

// recolour gives each segment the colour that its number had before or, for a new number, one that no other has.
func recolour(segments, before []segment.Segment) {
	var used []color.NRGBA
	var fresh []*segment.Segment
	for i := range segments {
		s := &segments[i]
		if j := slices.IndexFunc(before, func(old segment.Segment) bool { return old.Number == s.Number }); j >= 0 {
			s.Colour, used = before[j].Colour, append(used, before[j].Colour)
		} else {
			fresh = append(fresh, s)
		}
	}
	for _, s := range fresh {
		s.Colour = colours.Unused(s.Number, used)
		used = append(used, s.Colour)
	}
}

// UsualName is that of an automatic segment that no one has named.
func UsualName(number int) string { return fmt.Sprint("segment ", number) }
