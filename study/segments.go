// Package study asks a fitted model what phases there are, what marks each, how samples differ, and how far to trust it.
//
// [Segment] and [Classify] split all of a model's images into [Segments], which [Segments.Keep] puts into the
// model, and [Segments.Describe] gives their spectra and markers. [Compare] and [RegionShares] do the like for
// any regions. [CompareGroups] tests groups of samples. [Assess] scores the map. docs/study.md is the guide.
package study

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/cluster"
	"github.com/somrpm/somrpm/internal/phases"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/segment"
)

// Segments are a segmentation of one state of a model, laid out as a table in which every neuron has a row.
type Segments struct {
	Segmentation *segment.Segmentation
	// Names, Numbers and Colours have one for each segment. If some neurons are in none, a last one, numbered −1, has them.
	Names   []string
	Numbers []int
	Colours []color.NRGBA
	// Of has each neuron's segment, as a place in those.
	Of []int

	model  *somrpm.SOMRPMModel
	sample *phases.Sample // if the cubes have been read already
}

// noSegment is black, since a pale grey would pass for the ground behind masked pixels.
var noSegment = segment.Segment{Number: -1, Name: "no segment", Colour: color.NRGBA{A: 255}}

func newSegments(m *somrpm.SOMRPMModel, segmentation *segment.Segmentation) *Segments {
	rows := slices.Clone(segmentation.Segments)
	s := &Segments{Segmentation: segmentation, Of: slices.Repeat([]int{len(rows)}, m.SOM.Lattice.Len()), model: new(*m)}
	for i, row := range rows {
		for _, k := range row.Neurons {
			s.Of[k] = i
		}
	}
	for k, row := range s.Of {
		if row == len(rows) {
			rows = append(rows, noSegment)
			rows[row].Name = "no signal"
		}
		if row == len(segmentation.Segments) && !slices.Contains(segmentation.Empty, k) {
			rows[row] = noSegment
		}
	}
	for _, row := range rows {
		s.Names = append(s.Names, row.Name)
		s.Numbers = append(s.Numbers, row.Number)
		s.Colours = append(s.Colours, row.Colour)
	}
	return s
}

// Kept returns the segments that a model holds, or nil if it has none.
func Kept(m *somrpm.SOMRPMModel) *Segments {
	if m.Check() != nil || m.Segmentation == nil {
		return nil
	}
	return newSegments(m, m.Segmentation)
}

func neuronsOf(m *somrpm.SOMRPMModel) (cluster.Neurons, error) {
	if err := m.Check(); err != nil {
		return cluster.Neurons{}, err
	}
	return cluster.Neurons{Spectra: cmp.Or(m.SOM.Means, m.SOM.Weights), Pixels: m.SOM.Counts()}, nil
}

// segmentsOf takes each neuron's group, and gives each group a segment with no label yet.
func segmentsOf(groupOf []int, groups int) []segment.Segment {
	segments := make([]segment.Segment, groups)
	for i := range segments {
		segments[i].Groups = []int{i}
	}
	for k, group := range groupOf {
		if group >= 0 {
			segments[group].Neurons = append(segments[group].Neurons, k)
		}
	}
	return segments
}

// Relabel gives each segment, in order, another number and name. Those that then have
// the same ones are merged, and one whose number is negative is deleted.
func (s *Segments) Relabel(numbers []int, names []string) (*Segments, error) {
	old := s.Segmentation.Segments
	if len(numbers) != len(old) || len(names) != len(old) {
		return nil, fmt.Errorf("there are %d segments, and each needs a number and a name", len(old))
	}
	labels := map[string]regions.Label{}
	for i := range old {
		labels[old[i].Name] = regions.Label{Number: numbers[i], Name: names[i]}
	}
	relabelled := regions.Relabel(s.Segmentation, labels)
	if relabelled == nil {
		return nil, errors.New("that would leave no segment")
	}
	if err := relabelled.Check(len(s.Of)); err != nil {
		return nil, err
	}
	segments := newSegments(s.model, relabelled)
	segments.sample = s.sample
	return segments, nil
}

// Model returns a copy of the model as it was segmented.
func (s *Segments) Model() *somrpm.SOMRPMModel { return new(*s.model) }

// Labels returns the number of each pixel's segment in one of the model's images, or −1 where it has none.
// The empty name stands for a model's only image.
func (s *Segments) Labels(image string) ([]int32, error) {
	own, err := s.model.Image(image)
	if err != nil {
		return nil, err
	}
	labels := own.BMU()
	for pixel, k := range labels {
		if k >= 0 {
			labels[pixel] = int32(s.Numbers[s.Of[k]])
		}
	}
	return labels, nil
}

// Shares returns how much of each image each segment takes.
func (s *Segments) Shares() (*Shares, error) {
	shares, err := sharesOf(s.model, s.Names, func(image *somrpm.Image) ([]int, error) {
		counts, err := image.Counts("")
		pixels := make([]int, len(s.Names))
		for k, n := range counts {
			pixels[s.Of[k]] += n
		}
		return pixels, err
	})
	if err == nil {
		shares.Colours = slices.Clone(s.Colours)
	}
	return shares, err
}

// Accuracy returns the share of the examples that cross-validation classifies correctly, and the mean of that over the classes.
func (s *Segments) Accuracy() (overall, balanced float64) {
	var right, all int
	for i, row := range s.Segmentation.Confusion {
		own := 0
		for _, n := range row {
			own += n
		}
		right, all = right+row[i], all+own
		balanced += float64(row[i]) / float64(max(own, 1)) / float64(len(s.Segmentation.Confusion))
	}
	return float64(right) / float64(max(all, 1)), balanced
}

func (s *Segments) String() string {
	found := s.Segmentation
	text := english.Plural(len(found.Segments), "segment", "")
	switch {
	case found.Confusion != nil:
		overall, balanced := s.Accuracy()
		text = fmt.Sprintf("%d classes. Cross-validated on spatial blocks, %.1f%% of the examples are classified correctly, "+
			"and %.1f%% on average over the classes (balanced accuracy)", len(found.Segments), 100*overall, 100*balanced)
	case found.Found > len(found.Segments):
		text += fmt.Sprintf(", left of %d after merging or deleting", found.Found)
	case found.Found > found.Common && found.Common > 0:
		text += fmt.Sprintf(" (%d common, and %d that no mixture of those explains)", found.Common, found.Found-found.Common)
	}
	return strings.Join(slices.Concat([]string{text}, s.verdicts(), found.Notes), "; ")
}

// verdicts says, in clauses, what the held-out data showed.
func (s *Segments) verdicts() (clauses []string) {
	found := s.Segmentation
	if found.HeldOut == "" || found.Found == 1 && found.Options.Count == 1 {
		return nil
	}
	held := "the held-out data (" + found.HeldOut + ")"
	if found.Found == 1 {
		return []string{"no second composition is confirmed in " + held}
	}
	names := map[segment.Verdict][]string{}
	for _, own := range found.Segments {
		if own.Check != nil {
			names[own.Check.Verdict] = append(names[own.Check.Verdict], own.Name)
		}
	}
	if len(names[segment.Confirmed]) == len(found.Segments) && len(found.Segments) > 1 {
		return []string{"each differs from the others in composition, in " + held}
	}
	for _, kind := range []struct {
		verdict segment.Verdict
		phrase  string
	}{
		{segment.Confirmed, "confirmed by " + held},
		{segment.BrightnessOnly, "different from another only in brightness"},
		{segment.Unconfirmed, "unconfirmed, as " + held + " do not distinguish them from another segment"},
	} {
		if listed := names[kind.verdict]; listed != nil {
			clauses = append(clauses, kind.phrase+": "+strings.Join(listed, ", "))
		}
	}
	return clauses
}
