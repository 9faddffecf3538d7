package study_test

import (
	"context"
	"fmt"
	"log"
	"reflect"
	"slices"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

// label is what must stay with a segment.
func label(m *somrpm.SOMRPMModel, name string) string {
	s := regions.Segment(m.Segmentation, name)
	if s == nil {
		return "none"
	}
	return fmt.Sprint(s.Number, s.Colour)
}

func TestASegmentKeepsItsNumberNameAndColour(t *testing.T) {
	m := fit(t, "sqrt", phantom("a", 60, 90, 1).Cube)
	testkit.Must(testkit.Must(study.Segment(t.Context(), m, segment.Options{Count: 4})).Keep(m))
	first := *m
	labels := func() []int32 { return testkit.Must(study.Kept(m).Labels("")) }
	before := labels()

	testkit.Must(m.RenameROI("segment 0", "substrate"))
	testkit.Must(m.SelectROI("segment 2", roi.Options{TopP: 0.5}))
	if label(m, "substrate") != label(&first, "segment 0") || !slices.Equal(labels(), before) {
		t.Errorf("renaming or tuning changed the segments: %v", m.Segmentation.Segments)
	}
	tuned := testkit.Must(m.Region("segment 2"))

	testkit.Must(testkit.Must(study.Segment(t.Context(), m, segment.Options{Count: 5})).Keep(m))
	same := 0
	for pixel, number := range labels() {
		if number == before[pixel] {
			same++
		}
	}
	if label(m, "substrate") != label(&first, "segment 0") || same < len(before)*85/100 || !reflect.DeepEqual(testkit.Must(m.Region("segment 2")), tuned) {
		t.Errorf("with another count, %d of %d pixels keep their number, in\n%v", same, len(before), m)
	}

	unmerged := *m
	testkit.Must(m.MergeROI("substrate", "segment 1", "substrate"))
	for _, s := range m.Segmentation.Segments {
		if label(m, s.Name) != label(&unmerged, s.Name) || len(m.Segmentation.Segments) != 4 || len(unmerged.Segmentation.Segments) != 5 {
			t.Errorf("merging changed %q", s.Name)
		}
	}
	shares := testkit.Must(study.Kept(m).Shares())
	if i := slices.Index(shares.Names, "substrate"); shares.Images[0].Pixels[i] != testkit.Must(m.Region("substrate")).Mask.Count() {
		t.Errorf("the segment and its region differ:\n%v\n%v", shares, m)
	}
}

func TestMergingASegmentWithADrawnRegionLeavesTheSegments(t *testing.T) {
	m := fit(t, "sqrt", phantom("a", 40, 60, 1).Cube)
	testkit.Must(testkit.Must(study.Segment(t.Context(), m, segment.Options{Count: 3})).Keep(m))
	before := new(*m.Segmentation)
	before.Segments = slices.Clone(before.Segments)
	testkit.Must(m.SelectROI("drawn", roi.Options{}, roi.Rectangle{X1: 30, Y1: 20}))
	testkit.Must(m.MergeROI("both", "drawn", "segment 1"))
	if names := regions.Names(m.Regions()); !reflect.DeepEqual(m.Segmentation, before) ||
		!slices.Equal(names, []string{"both", "segment 0", "segment 1", "segment 2"}) {
		t.Errorf("the regions are %q, and the segments %v", names, m.Segmentation.Segments)
	}
}

func TestARenamedClassKeepsItsNumber(t *testing.T) {
	p := phantom("a", 40, 60, 2)
	m := fit(t, "sqrt", p.Cube)
	labelled := study.LabelImage{Shape: p.Cube.Shape}
	for _, phase := range p.Truth {
		labelled.Labels = append(labelled.Labels, float64(3+4*min(phase, 2)))
	}
	classify := func() []int32 {
		s := testkit.Must(study.Classify(t.Context(), m, testkit.Must(study.LabelledClasses(m, labelled))))
		testkit.Must(s.Keep(m))
		return testkit.Must(s.Labels(""))
	}
	before := classify()
	testkit.Must(m.RenameROI("class 7", "ink"))
	if !slices.Equal(testkit.Must(study.Kept(m).Labels("")), before) || !slices.Equal(classify(), before) ||
		!slices.Equal(study.Kept(m).Names, []string{"class 3", "ink", "class 11"}) {
		t.Errorf("the classes are %v", study.Kept(m).Names)
	}
}

func TestNoTwoSegmentsShareAColour(t *testing.T) {
	p := phantom("a", 40, 60, 2)
	m := fit(t, "sqrt", p.Cube)
	labelled := study.LabelImage{Shape: p.Cube.Shape}
	for _, phase := range p.Truth {
		labelled.Labels = append(labelled.Labels, float64(3+4*min(phase, 2)))
	}
	classes := testkit.Must(study.Classify(t.Context(), m, testkit.Must(study.LabelledClasses(m, labelled))))
	renumbered := testkit.Must(classes.Relabel([]int{3, 7, 1}, classes.Names))

	// A model of format 2 has its colours by place, and not by number.
	old := testkit.Must(study.Segment(t.Context(), m, segment.Options{Count: 3}))
	old.Segmentation.Segments = old.Segmentation.Segments[1:]
	old.Segmentation.Segments[0].Colour, old.Segmentation.Segments[1].Colour = old.Colours[0], old.Colours[1]
	testkit.Must(old.Keep(m))
	again := testkit.Must(study.Segment(t.Context(), m, segment.Options{Count: 3}))

	for _, s := range []*study.Segments{renumbered, again} {
		if c := s.Colours; c[0] == c[1] || c[0] == c[2] || c[1] == c[2] {
			t.Errorf("%q have the colours %v", s.Names, c)
		}
	}
}

func ExampleSegment() {
	ctx := context.Background()
	phantom, err := hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 40, Cols: 60})
	if err != nil {
		log.Fatal(err)
	}
	m, err := somrpm.Fit(ctx, phantom.Cube, somrpm.Recipe{SOM: som.Options{Size: 8, Epochs: 20}})
	if err != nil {
		log.Fatal(err)
	}
	segments, err := study.Segment(ctx, m, segment.Options{Count: 3})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := segments.Keep(m); err != nil {
		log.Fatal(err)
	}
	if _, err := m.RenameROI("segment 0", "substrate"); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q %v\n", study.Kept(m).Names, study.Kept(m).Numbers)
	// Output: ["substrate" "segment 1" "segment 2"] [0 1 2]
}
