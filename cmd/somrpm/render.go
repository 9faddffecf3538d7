package main

import (
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/ions"
	"github.com/somrpm/somrpm/report"
)

type renderer struct {
	input
	output output
	opts   report.FigureOptions
	cubes  []string
	// maps are the layers that were asked for, in order, each with the labels of its channels.
	maps []namedLayer
}

type namedLayer struct {
	kind   report.LayerKind
	labels string
	limits [][2]float64
	unit   string
}

func renderCommand() *cobra.Command {
	var r renderer
	cmd := &cobra.Command{
		Use:   "render MODEL -o DIR",
		Short: "Draw a saved model's maps and charts, at any size for print",
		Example: "  somrpm render out/model.npz -o figures --scheme rgb --svg\n" +
			"  somrpm render out/model.npz -o paper --cube section.npy --map total --ion 184.07 --width 170mm --dpi 600",
		Args: arguments(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 && r.cubes == nil {
				return arguments(1, 1)(cmd, args)
			}
			r.cubes = append(r.cubes, args[1:]...)
			return r.run(cmd, args[0])
		},
	}
	flags, opts := cmd.Flags(), &r.opts
	r.output.define(cmd)
	r.defineReading(flags)
	viewVar(flags, &opts.View)
	cubesVar(cmd, &r.cubes, ", for ions, overlays, the total and novelty")
	flags.StringVar(&opts.View.Region, "region", "", "show only the region of this `NAME`")
	flags.IntSliceVar(&opts.Components, "components", nil,
		"also draw the component planes of channels `N,N,...`, counted from 0 after any preprocessing")
	sliceVar(flags, &opts.View.Slice, "one plane of a volume (default: every depth, and in figures the most varied)")
	layer := func(name, form, usage string, kind report.LayerKind) {
		flags.Var(parsed{form, func(text string) error {
			r.maps = append(r.maps, namedLayer{kind: kind, labels: text})
			return nil
		}}, name, usage+"; repeatable")
	}
	layer("map", "KIND", "also draw the total, segments or novelty", "")
	layer("ion", "LABEL", "also draw the image of the channel with this label, or the nearest; "+
		"or of A+B, A..B, A/B or 'normalised A'", report.IonLayer)
	layer("overlay", "A,B,C", "also draw two or three such ions in red, green and blue", report.OverlayLayer)
	ofLast := func(name, form, usage string, set func(*namedLayer, string) error) {
		flags.Var(parsed{form, func(text string) error {
			if r.maps == nil {
				return errors.New("give it after the --ion, --overlay or --map that it is for")
			}
			return set(&r.maps[len(r.maps)-1], text)
		}}, name, usage+" of the --ion, --overlay or --map before it")
	}
	ofLast("limits", "LOW,HIGH", "the ends of the colour bar", func(l *namedLayer, text string) (err error) {
		l.limits, err = parseLimits(text)
		return err
	})
	ofLast("unit", "TEXT", "the label of the colour bar", func(l *namedLayer, text string) error {
		l.unit = text
		return nil
	})
	flags.BoolVar(&opts.Denoised, "denoised", false, "show ions and overlays denoised")
	flags.StringArrayVar(&opts.Outlines, "outline", nil, "outline the region of this `NAME` on each map; repeatable")
	flags.StringVar(&opts.Title, "title", "", "the `TEXT` above the similarity map")
	nameVar(flags, &opts.Ramp, "colour-map",
		"viridis (default), magma or grey; it also colours the histogram SOM by its counts")
	return cmd
}

func (r *renderer) run(cmd *cobra.Command, path string) error {
	ctx, how := cmd.Context(), r.recipe.Reading
	m, err := somrpm.LoadContext(ctx, path)
	if err != nil {
		return err
	}
	if m, err = somrpm.WithPixelSize(m, how); err != nil {
		return err
	}
	r.output.Model = path
	if err := r.findLayers(cmd, m.Info()); err != nil {
		return err
	}
	if r.cubes != nil {
		if r.opts.Cubes, err = r.openFor(ctx, m, r.cubes...); err != nil {
			return err
		}
	}
	defer r.opts.Cubes.Close()
	r.opts.Outlines = listedNames(r.opts.Outlines, regionNames(m))
	files, err := report.Figures(ctx, m, r.opts)
	if err != nil {
		return err
	}
	names, err := r.output.Write(ctx, files)
	if err != nil {
		return err
	}
	say(cmd, "Wrote %s and %d more", filepath.Join(r.output.Dir, names[0]), len(names)-1)
	return nil
}

func (r *renderer) findLayers(cmd *cobra.Command, cube hyperspectral.Info) error {
	var nearest []string
	for _, asked := range r.maps {
		add := func(kind report.LayerKind, ions ...string) {
			r.opts.Layers = append(r.opts.Layers, report.Layer{Kind: kind, Ions: ions, Limits: asked.limits, Unit: asked.unit})
		}
		if asked.kind == "" {
			for _, name := range listedNames([]string{asked.labels}, nil) {
				add(report.LayerKind(strings.ToLower(name)))
			}
			continue
		}
		formulas, err := ions.ParseList(cube, asked.labels)
		if err != nil {
			return err
		}
		var texts []string
		for _, formula := range formulas {
			nearest = append(nearest, formula.Nearest...)
			if texts = append(texts, formula.Text); asked.kind == report.IonLayer {
				add(asked.kind, formula.Text)
			}
		}
		if asked.kind == report.OverlayLayer {
			add(asked.kind, texts...)
		}
	}
	sayNearest(cmd, nearest)
	return nil
}

func parseLimits(text string) (limits [][2]float64, _ error) {
	for pair := range slices.Chunk(strings.Split(text, ","), 2) {
		low, errLow := strconv.ParseFloat(strings.TrimSpace(pair[0]), 64)
		high, errHigh := strconv.ParseFloat(strings.TrimSpace(pair[len(pair)-1]), 64)
		if errLow != nil || errHigh != nil || !(low < high) {
			return nil, errors.New("limits are a low and a high number, as in 0,20; an overlay may have a pair for each ion")
		}
		limits = append(limits, [2]float64{low, high})
	}
	return limits, nil
}
