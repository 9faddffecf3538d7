package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm/hyperspectral/peaks"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/page"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/study"
)

// output holds the flags that say where results go.
type output struct{ report.Folder }

func (o *output) defineOptional(cmd *cobra.Command) {
	o.Commands = commandsFor
	cmd.Flags().StringVarP(&o.Dir, "output", "o", "", "`DIR` to write into")
	cmd.Flags().BoolVar(&o.SVG, "svg", false, "write figures as SVG too")
	printVar(cmd.Flags(), &o.Print)
}

func (o *output) define(cmd *cobra.Command) {
	o.defineOptional(cmd)
	_ = cmd.MarkFlagRequired("output") // it fails only for an undefined flag
}

func (o *output) defineForModel(cmd *cobra.Command) {
	o.define(cmd)
	cmd.Flags().BoolVar(&o.Force, "force", false, "replace a model in DIR even if regions were drawn on it")
}

// write puts files into the folder, and then prints a result.
func (o *output) write(cmd *cobra.Command, files *report.Files, result fmt.Stringer) error {
	if _, err := o.Write(cmd.Context(), files); err != nil {
		return err
	}
	say(cmd, "%v\nWrote %s", result, o.Dir)
	return nil
}

// writePeaks does nothing for nil.
func (o *output) writePeaks(cmd *cobra.Command, picked *peaks.Picked) error {
	if picked == nil {
		return nil
	}
	if _, err := o.Write(cmd.Context(), report.Peaks(picked)); err != nil {
		return err
	}
	say(cmd, "%v: see %s", picked, filepath.Join(o.Dir, "peaks.csv"))
	return nil
}

// sayResult prints what fit or apply found, with the flags that would change it.
func (o *output) sayResult(cmd *cobra.Command, result *study.Assessment) {
	say(cmd, "%v", result)
	for _, image := range result.Images {
		sayChoices(cmd, image.Info())
	}
	for _, warning := range page.Cautions(result) {
		say(cmd, "%s", strings.ReplaceAll(strings.TrimSuffix(warning, "."), "the step ", "--preprocess "))
	}
	say(cmd, "Wrote %s; start with its report.html", o.Dir)
}

// watchResults returns a function that names the results of a folder's models which have become outdated since this call.
func watchResults(cmd *cobra.Command, dir string) func() {
	before := ledger.Outdated(dir)
	return func() {
		counts := map[string]int{}
		for _, path := range ledger.Outdated(dir) {
			if !slices.Contains(before, path) {
				counts[recordedPath(filepath.Dir(path))]++
			}
		}
		for _, folder := range slices.Sorted(maps.Keys(counts)) {
			say(cmd, "Outdated by this change: %s, in %s", english.Plural(counts[folder], "earlier file", ""), folder)
		}
	}
}
