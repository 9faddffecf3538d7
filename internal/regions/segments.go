package regions

import (
	"fmt"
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
	next := s.Clone()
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
			next.Segments = append(next.Segments, relabelled(old, label, s))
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

// relabelled gives a segment the colour that goes with its new number.
func relabelled(old segment.Segment, label Label, among *segment.Segmentation) segment.Segment {
	if label.Name != old.Name && label.Name != UsualName(label.Number) {
		old.Edited = true
	}
	old.Number, old.Name, old.Colour = label.Number, label.Name, colours.Series(label.Number)
	for _, other := range among.Segments {
		if other.Number == label.Number {
			old.Colour = other.Colour
		}
	}
	return old
}

// UsualName is that of an automatic segment that no one has named.
func UsualName(number int) string { return fmt.Sprint("segment ", number) }
