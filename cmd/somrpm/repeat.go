package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/masks"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
)

// repeatDir is where the commands that repeat a model write, so that they leave its own folder alone.
const repeatDir = "repeat"

// A command is a line for a POSIX shell.
type command []string

var plainWord = regexp.MustCompile(`^[\pL\pN_.,:=+/-]+$`)

func (c command) String() string {
	words := slices.Clone(c)
	for i, word := range words {
		rest, isAtHome := strings.CutPrefix(word, homePrefix)
		if !plainWord.MatchString(rest) {
			rest = "'" + strings.ReplaceAll(rest, "'", `'\''`) + "'"
		}
		if words[i] = rest; isAtHome {
			words[i] = homePrefix + rest
		}
	}
	return strings.Join(words, " ")
}

// flag adds one, unless its value is the usual one.
func (c *command) flag(name string, value, usual any) {
	switch text := fmt.Sprint(value); {
	case text == fmt.Sprint(usual):
	case value == true:
		*c = append(*c, "--"+name)
	default:
		*c = append(*c, "--"+name, text)
	}
}

const homePrefix = "~/"

// recordedPath returns a path as a model keeps it: from the working folder if it lies there, and without the user's name.
func recordedPath(path string) string {
	working, _ := os.Getwd() // without these, a path stays as it is
	home, _ := os.UserHomeDir()
	if relative, err := filepath.Rel(working, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	} else if relative, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(relative) {
		return homePrefix + filepath.ToSlash(relative)
	}
	if strings.HasPrefix(path, "-") || strings.HasPrefix(path, "~") {
		path = "./" + path
	}
	return filepath.ToSlash(path)
}

func recordedPaths(paths []string) (recorded []string) {
	for _, path := range paths {
		recorded = append(recorded, recordedPath(path))
	}
	return recorded
}

// A repeater words the commands that make a model again.
type repeater struct {
	*somrpm.SOMRPMModel
	// path is the model's own file, which stands in for whatever else has none, such as the mask of a refit.
	path    string
	sources somrpm.Sources
}

// commandsFor returns those that make a saved model and its segments again, after comments on what they cannot repeat.
func commandsFor(m *somrpm.SOMRPMModel, path string) []string { return commandsWith(m, path) }

// commandsWith also gives the segment command some flags that only affect its files.
func commandsWith(m *somrpm.SOMRPMModel, path string, segmentFlags ...string) []string {
	r := repeater{m, recordedPath(cmp.Or(path, "model.npz")), m.Origin.Sources}
	if len(m.Images()) == 0 {
		return []string{"# A program composed this model, so no command makes it."}
	}
	lines := r.caveats()
	if r.sources.Cubes == nil {
		r.sources = r.inferSources()
	} else if len(m.Origin.Without) > 0 {
		r.sources.Mask = r.path
	}
	if m.Origin.Applied {
		lines = append(lines, r.apply().String())
	} else {
		lines = append(lines, r.fit().String())
	}
	if s := m.Segmentation; s != nil && s.Found > 0 {
		lines = append(lines, append(r.segment(s), segmentFlags...).String())
	}
	return lines
}

func (r repeater) caveats() (lines []string) {
	if r.sources.Cubes == nil {
		lines = append(lines, "# The model does not record where its cubes lay, nor what a program did to them first.")
	}
	if r.SOM.Options.Init == som.Given && r.sources.InitialWeights == "" && !r.Origin.Applied {
		lines = append(lines, "# Add --init-weights: the model does not keep the initial weights that it was given.")
	}
	layouts := r.Recipe().RPMs
	isUnlike := func(o rpm.Options) bool {
		var own, first command
		own.layout(o)
		first.layout(layouts[0])
		return o.Distance == "" || !slices.Equal(own, first)
	}
	if slices.ContainsFunc(layouts, isUnlike) && !r.Origin.Applied {
		lines = append(lines,
			"# A program gave the RPMs settings or distances that no command can, so the colours will differ.")
	}
	if s := r.Segmentation; s != nil && s.Found == 0 {
		lines = append(lines, "# The model does not record how its segments were found.")
	}
	return lines
}

// inferSources takes from the model itself all that it may have been given.
func (r repeater) inferSources() somrpm.Sources {
	sources, shared := somrpm.Sources{InitialWeights: r.sources.InitialWeights}, r.Info()
	isConformed := func(image *somrpm.Image) bool { return image.Info().Conformed } // by labels of its own
	if len(shared.Labels) > 0 && !slices.ContainsFunc(r.Images(), isConformed) {
		sources.Labels = r.path
	}
	if len(shared.Reading.Binning.Bins) > 0 {
		sources.Peaks = r.path
	}
	for _, image := range r.Images() {
		info := image.Info()
		sources.Cubes = append(sources.Cubes, recordedPath(cmp.Or(info.Name, "CUBE")))
		if masks.BeforeScreening(info) != nil {
			sources.Mask = r.path
		}
	}
	how := &sources.Reading
	how.PixelSize = agreed(r, func(info hyperspectral.Info) float64 { return info.PixelSize })
	how.PixelHeight = agreed(r, func(info hyperspectral.Info) float64 { return info.PixelHeight })
	how.PixelDepth = agreed(r, func(info hyperspectral.Info) float64 { return info.PixelDepth })
	return sources
}

// agreed returns a value that all of a model's images have, or else its zero.
func agreed[T comparable](r repeater, value func(hyperspectral.Info) T) (none T) {
	images := r.Images()
	first := value(images[0].Info())
	if slices.ContainsFunc(images, func(image *somrpm.Image) bool { return value(image.Info()) != first }) {
		return none
	}
	return first
}

// reading returns the flags that say how the cubes were read and masked.
func (r repeater) reading() (c command) {
	type info = hyperspectral.Info
	how := r.sources.Reading
	c.flag("variable", agreed(r, func(i info) string { return i.Reading.Variable }), "")
	c.flag("axes", agreed(r, func(i info) string { return i.Reading.Axes }), "")
	c.flag("shape", agreed(r, func(i info) string { return strings.ReplaceAll(i.Reading.Shape.String(), "×", ",") }), "")
	scans := agreed(r, func(i info) hyperspectral.Scans { return i.Reading.Scans })
	c.flag("polarity", scans.Polarity, "")
	c.flag("ms-level", scans.Level, 0)
	c.flag("no-sidecar-mask", how.NoSidecarMask || agreed(r, func(i info) bool { return i.Reading.NoSidecarMask }), false)
	c.flag("labels", cmp.Or(r.sources.Labels, how.Labels), "")
	c.flag("axis", how.LabelKind, "")
	c.flag("mz-bin", fmt.Sprint(how.Binning.Width, "Da"), "0Da")
	c.flag("mz-bin", fmt.Sprint(how.Binning.PPM, "ppm"), "0ppm")
	if r.sources.PickedPeaks {
		c = append(c, "--peaks", autoPeaks)
	}
	c.flag("peaks", r.sources.Peaks, "")
	if how.PixelSize > 0 {
		sides := fmt.Sprint(how.PixelSize)
		if how.PixelHeight > 0 || how.PixelDepth > 0 {
			sides += fmt.Sprint(",", cmp.Or(how.PixelHeight, how.PixelSize))
		}
		if how.PixelDepth > 0 {
			sides += fmt.Sprint(",", how.PixelDepth)
		}
		c = append(c, "--pixel-size", sides+"m")
	}
	c.flag("mask", r.sources.Mask, "")
	c.flag("keep-outliers", r.Recipe().KeepOutliers, false)
	return c
}

func (r repeater) apply() command {
	start := command{"somrpm", "apply", cmp.Or(r.sources.Model, r.path), r.sources.Cubes[0], "-o", repeatDir}
	return append(start, r.reading()...)
}

func (r repeater) fit() command {
	c := slices.Concat(command{"somrpm", "fit"}, r.sources.Cubes, command{"-o", repeatDir}, r.reading())
	recipe := r.Recipe()
	c.flag("preprocess", steplist.Text(recipe.Steps), "")
	c.training(recipe.SOM)
	c.flag("init-weights", r.sources.InitialWeights, "")
	c.flag("scheme", cmp.Or(recipe.Scheme, render.CIELAB), render.CIELAB)
	c.flag("som-only", recipe.SOMOnly, false)
	for _, opts := range recipe.RPMs {
		if len(recipe.RPMs) > 1 || opts.Rigidity != 0 {
			c = append(c, fmt.Sprint("--rigidity=", opts.Rigidity))
		}
	}
	if len(recipe.RPMs) > 0 {
		c.layout(recipe.RPMs[0])
	}
	return c
}

func (c *command) training(o som.Options) {
	usual, _ := som.Options{Mode: o.Mode}.Resolve(o.Rows * o.Cols) // the mode is one that has been used
	*c = append(*c, "--size", fmt.Sprint(o.Rows, "x", o.Cols), "--epochs", fmt.Sprint(o.Epochs), "--seed",
		fmt.Sprint(o.Seed))
	c.flag("topology", o.Topology, usual.Topology)
	c.flag("sheet", o.Sheet, false)
	c.flag("mode", o.Mode, som.Batch)
	c.flag("neighbourhood", o.Neighbourhood, usual.Neighbourhood)
	c.flag("decay", o.Decay, usual.Decay)
	c.flag("sigma-max", o.SigmaMax, usual.SigmaMax)
	c.flag("sigma-min", o.SigmaMin, usual.SigmaMin)
	c.flag("lr-max", o.RateMax, usual.RateMax)
	c.flag("lr-min", o.RateMin, usual.RateMin)
	c.flag("lr-decay", o.RateDecay, "")
	c.flag("init", o.Init, usual.Init)
	c.flag("restarts", o.Restarts, usual.Restarts)
	c.flag("keep", o.Keep, usual.Keep)
}

func (c *command) layout(o rpm.Options) {
	usual, _ := rpm.Options{}.Resolve(2) // the defaults are valid
	c.flag("distance", cmp.Or(o.Distance, usual.Distance), usual.Distance)
	c.flag("skip-flat", o.SkipFlat, false)
	c.flag("rotations", o.Rotations, 0)
	stage := func(name string, own, usual rpm.Stage) {
		c.flag(name+"-rate", own.Rate, usual.Rate)
		c.flag(name+"-decay", own.Decay, usual.Decay)
		c.flag(name+"-patience", own.Patience, usual.Patience)
		c.flag(name+"-iterations", own.MaxIterations, usual.MaxIterations)
	}
	stage("flat", o.Flat, usual.Flat)
	stage("toroidal", o.Toroidal, usual.Toroidal)
}

func (r repeater) segment(s *segment.Segmentation) command {
	var labelled, others, method command
	for i, cube := range r.sources.Cubes {
		if s.Classes != nil && i < len(s.Classes.Files) && s.Classes.Files[i] != "" {
			labelled, method = append(labelled, cube), append(method, "--classes", s.Classes.Files[i])
		} else {
			others = append(others, cube)
		}
	}
	switch {
	case s.Transferred:
		method = command{"--kept"}
	case s.Classes == nil:
		method.flag("count", s.Options.Count, 0)
	case method == nil:
		method = command{"--classes", r.path}
	}
	c := slices.Concat(command{"somrpm", "segment", repeatDir + "/model.npz", "--cube"}, labelled, others)
	c = append(c, "-o", repeatDir)
	c.flag("labels", r.sources.Reading.Labels, "") // which a cube needs before its peaks can be summed
	return slices.Concat(c, method, r.nameFlags(s))
}

// nameFlags gives each group that was found its segment, unless a first segmentation would do just that.
func (r repeater) nameFlags(s *segment.Segmentation) (c command) {
	isUsual := !r.Origin.Applied // or the segments that came with the model would lend their labels
	for group := range s.Found {
		label, usual := deletedSegment, fmt.Sprint(group, "=", regions.UsualName(group))
		if s.Classes != nil && group < min(len(s.Classes.Names), len(s.Classes.Numbers)) {
			usual = fmt.Sprint(s.Classes.Numbers[group], "=", s.Classes.Names[group])
		}
		for _, own := range s.Segments {
			if slices.Contains(own.Groups, group) {
				label = fmt.Sprint(own.Number, "=", own.Name)
			}
		}
		c, isUsual = append(c, "--name", label), isUsual && label == usual
	}
	if isUsual {
		return nil
	}
	return c
}
