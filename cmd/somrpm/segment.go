package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/study"
)

type segmenter struct {
	input
	grouping       segment.Options
	describing     study.DescribeOptions
	figures        report.SegmentOptions
	cubes, classes []string
	isKept         bool
	// numbers and names are those of --name.
	numbers []int
	names   []string
	output  output
}

func segmentCommand() *cobra.Command {
	var s segmenter
	cmd := &cobra.Command{
		Use:   "segment MODEL --cube CUBE... -o DIR",
		Short: "Split the pixels into phases or known classes, and find their markers",
		Long: `Split the pixels into phases or known classes, and find their markers.
The segments are kept in the model, each with a region of its name. One that is found again keeps its number,
name and colour. Any other that has been renamed, tuned or merged stays as an ordinary region.`,
		Example: `  somrpm segment out/model.npz --cube section.npy -o out
  somrpm segment out/model.npz --cube section.npy -o classes --classes labels.npy
  somrpm segment out/model.npz --cube section.npy -o classes --classes ink,cells`,
		Args: arguments(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			s.cubes = append(s.cubes, args[1:]...)
			return s.run(cmd, args[0])
		},
	}
	s.output.define(cmd)
	flags := cmd.Flags()
	s.defineReading(flags)
	requiredCubesVar(cmd, &s.cubes)
	flags.IntVar(&s.grouping.Count, "count", 0, "the number of segments (default: chosen from the data)")
	flags.StringArrayVar(&s.classes, "classes", nil,
		"learn from `LABELS`: a label image for each cube, in the same order; some regions' names; "+
			"the word regions, for all; or a model, for its own examples")
	flags.BoolVar(&s.isKept, "kept", false,
		"find no segments, but describe the model's own, as they have been renamed and merged")
	cmd.MarkFlagsMutuallyExclusive("count", "classes", "kept")
	flags.Var(parsed{"NUMBER=NAME", s.parseName}, "name",
		"label each segment that is found, in order; equal labels merge, and "+deletedSegment+" deletes")
	flags.BoolVar(&s.describing.Raw, "raw", false,
		"find markers in the measured values, without the model's normalisation")
	flags.BoolVar(&s.figures.Denoised, "denoised", false, "show the ion images denoised")
	flags.StringArrayVar(&s.figures.Show, "show", nil, "draw only the segment of this `NAME` in a volume's overviews")
	sliceVar(flags, &s.figures.Slice, "the plane of a volume for the figures (default: the most varied)")
	return cmd
}

const deletedSegment = "none"

func (s *segmenter) parseName(text string) error {
	digits, name, _ := strings.Cut(text, "=")
	number, err := strconv.ParseUint(digits, 10, 31)
	switch {
	case text == deletedSegment:
		s.numbers, s.names = append(s.numbers, -1), append(s.names, "")
	case err != nil || name == "":
		return errors.New("the form is NUMBER=NAME, as in 2=starch, or " + deletedSegment)
	default:
		s.numbers, s.names = append(s.numbers, int(number)), append(s.names, name)
	}
	return nil
}

func (s *segmenter) run(cmd *cobra.Command, path string) error {
	ctx := cmd.Context()
	m, err := somrpm.LoadContext(ctx, path)
	if err != nil {
		return err
	}
	cubes, err := s.openFor(ctx, m, s.cubes...)
	if err != nil {
		return err
	}
	defer cubes.Close()
	segments, err := s.segments(ctx, m, cubes)
	if err == nil && s.names != nil {
		segments, err = segments.Relabel(s.numbers, s.names)
	}
	if err != nil {
		return err
	}
	chemistry, err := segments.Describe(ctx, cubes, s.describing)
	if err != nil {
		return err
	}
	s.figures.Show, s.output.Inputs, s.output.Model = listedNames(s.figures.Show, segments.Names), s.files, path
	s.output.Commands = func(m *somrpm.SOMRPMModel, path string) []string {
		var own command
		own.flag("raw", s.describing.Raw, false)
		own.flag("denoised", s.figures.Denoised, false)
		return commandsWith(m, path, own...)
	}
	defer watchResults(cmd, filepath.Dir(path))()
	if err := s.output.KeepSegments(ctx, chemistry, cubes, s.figures); err != nil {
		return err
	}
	say(cmd, "%v\nWrote %s", chemistry, s.output.Dir)
	return nil
}

func (s *segmenter) segments(
	ctx context.Context,
	m *somrpm.SOMRPMModel,
	cubes hyperspectral.Cubes,
) (*study.Segments, error) {
	switch {
	case s.isKept && m.Segmentation == nil:
		return nil, errors.New("the model has no segments yet")
	case s.isKept:
		return study.Kept(m), nil
	case s.classes == nil:
		return study.Segment(ctx, m, s.grouping, cubes...)
	}
	classes, err := s.knownClasses(ctx, m, cubes)
	if err != nil {
		return nil, err
	}
	return study.Classify(ctx, m, classes)
}

func (s *segmenter) knownClasses(
	ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes,
) (*segment.Classes, error) {
	names := listedNames(s.classes, regionNames(m))
	_, notFile := os.Stat(s.classes[0])
	switch {
	case slices.Contains(regionNames(m), names[0]):
		return study.RegionClasses(m, names...)
	case slices.Equal(names, []string{"regions"}):
		return study.RegionClasses(m)
	case notFile != nil && filepath.Ext(s.classes[0]) == "":
		return study.RegionClasses(m, names...)
	}
	if teacher, _ := somrpm.LoadContext(ctx, s.classes[0]); teacher != nil { // anything else is a label image
		if teacher.Segmentation == nil || teacher.Segmentation.Classes == nil || len(s.classes) > 1 {
			return nil, fmt.Errorf("%s must have classes, and be the only one to learn from", s.classes[0])
		}
		classes := *teacher.Segmentation.Classes
		if teacher.ID() != m.ID() { // its label images are of other cubes
			classes.Files = nil
		}
		return &classes, nil
	}
	images, err := s.labelImages(ctx, m, cubes)
	if err != nil {
		return nil, err
	}
	return study.LabelledClasses(m, images...)
}

// labelImages pairs each with the cube that was given in the same place.
func (s *segmenter) labelImages(
	ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes,
) ([]study.LabelImage, error) {
	if len(s.classes) > len(cubes) {
		return nil, fmt.Errorf("there are %d label images, but %d cubes", len(s.classes), len(cubes))
	}
	s.files = append(s.files, s.classes...)
	images := make([]study.LabelImage, len(s.classes))
	for i, path := range s.classes {
		own, err := m.OwnCube(ctx, cubes[i])
		if err != nil {
			return nil, err
		}
		if images[i].File = recordedPath(path); len(m.Images()) > 1 {
			images[i].Image = cubeinfo.Stem(own.Info(), 0)
		}
		if images[i].Shape, images[i].Labels, err = cubefile.LoadLabelImage(ctx, path); err != nil {
			return nil, err
		}
	}
	return images, nil
}
