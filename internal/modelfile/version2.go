package modelfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
)

// version2 is what that version kept in other forms.
type version2 struct {
	Regions []struct {
		Image     string
		Automatic bool
		IsSegment bool `json:"is_segment"`
	}
	Annexes struct {
		Novelty    *misfit.Baseline
		Provenance struct {
			Flags   map[string]string
			Applied bool
			Without []string
		}
	}
}

// migrateVersion2 completes a manifest that was decoded from the text of format version 2, or migrated from 1.
func (described *manifest) migrateVersion2(text []byte) (err error) {
	var old version2
	if err := json.Unmarshal(text, &old); err != nil {
		return err
	}
	if len(old.Regions) != len(described.Regions) {
		return errors.New("its regions are given twice")
	}
	var segments []*roi.Region
	automatic := map[string]bool{}
	for i, region := range described.Regions {
		if len(region.Shapes) == 0 {
			region.Inherited = region.Drawn
		}
		for j := 0; j < len(region.Shapes) && old.Regions[i].Image != ""; j++ {
			region.Shapes[j] = roi.On{Image: old.Regions[i].Image, Shape: region.Shapes[j]}
		}
		if automatic[region.Name] = old.Regions[i].Automatic; old.Regions[i].IsSegment {
			segments = append(segments, region)
		}
	}
	if found := segmentsOf(segments, automatic); found != nil {
		described.Segmentation = &segment.Segmentation{Segments: found, Fingerprint: described.SOM.Fingerprint}
	}
	described.Novelty = old.Annexes.Novelty

	provenance := old.Annexes.Provenance
	described.Origin, err = json.Marshal(map[string]any{
		"applied": provenance.Applied, "without": provenance.Without,
		"sources": map[string]string{
			"mask": fileIn(provenance.Flags, "mask"), "peaks": fileIn(provenance.Flags, "peaks"),
			"initial_weights": fileIn(provenance.Flags, "init-weights"),
		},
	})
	return err
}

// fileIn returns the file that a flag named, but not the capitals that stood for an unknown one.
func fileIn(flags map[string]string, name string) string {
	if flags[name] == strings.ToUpper(name) || flags[name] == "auto" {
		return ""
	}
	return flags[name]
}

// segmentsOf reads a segmentation from regions, as version 2 did. Where they overlap, the latest has the first claim.
func segmentsOf(regions []*roi.Region, automatic map[string]bool) (segments []segment.Segment) {
	slices.SortFunc(regions, func(a, b *roi.Region) int { return cmp.Compare(b.ID, a.ID) })
	taken := map[int]bool{}
	for _, region := range regions {
		own := slices.DeleteFunc(slices.Clone(region.Neurons), func(k int) bool { return taken[k] })
		for _, k := range own {
			taken[k] = true
		}
		if len(own) > 0 {
			segments = append(segments, segment.Segment{Name: region.Name, Neurons: own, Edited: !automatic[region.Name]})
		}
	}
	slices.Reverse(segments)
	for i, number := range numbersIn(segments) {
		segments[i].Number, segments[i].Colour = number, colours.Series(i)
	}
	return segments
}

var numberedName = regexp.MustCompile(`^(?:segment|class) (\d{1,9})$`)

// numbersIn keeps the number of a segment that still has it as its name, and gives each other the lowest that is free.
func numbersIn(segments []segment.Segment) []int {
	numbers := slices.Repeat([]int{-1}, len(segments))
	for i, s := range segments {
		if match := numberedName.FindStringSubmatch(s.Name); match != nil {
			if n, _ := strconv.Atoi(match[1]); !slices.Contains(numbers, n) {
				numbers[i] = n
			}
		}
	}
	for i := range numbers {
		for free := 0; numbers[i] < 0; free++ {
			if !slices.Contains(numbers, free) {
				numbers[i] = free
			}
		}
	}
	return numbers
}
