package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A flagGroup is one heading of a command's help, and the flags under it.
type flagGroup struct {
	heading string
	names   []string
}

var fitFlagGroups = []flagGroup{
	{"Flags to start with", []string{
		"output", "kind", "preprocess", "peaks", "labels", "pixel-size", "mask", "size", "scheme", "seed", "memory", "force",
	}},
	{"Reading the files", []string{
		"variable", "axes", "shape", "axis", "mz-bin", "polarity", "ms-level", "no-sidecar-mask", "keep-outliers",
	}},
	{"The self-organizing map (SOM)", []string{
		"epochs", "restarts", "keep", "sigma-max", "sigma-min", "decay", "topology", "sheet", "neighbourhood",
		"init", "init-weights", "mode", "lr-max", "lr-min", "lr-decay",
	}},
	{"The colours (RPM)", []string{
		"rigidity", "distance", "som-only", "skip-flat", "rotations", "flat-rate", "flat-decay", "flat-patience",
		"flat-iterations", "toroidal-rate", "toroidal-decay", "toroidal-patience", "toroidal-iterations",
	}},
}

// groupHelp lists a command's flags under headings. Those that no group names come last.
func groupHelp(cmd *cobra.Command, groups []flagGroup) {
	cmd.SetUsageFunc(func(cmd *cobra.Command) error {
		out, others := cmd.OutOrStderr(), pflag.NewFlagSet("", pflag.ContinueOnError)
		fmt.Fprintf(out, "Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
		var listed []string
		for _, group := range groups {
			own := pflag.NewFlagSet("", pflag.ContinueOnError)
			own.SortFlags = false
			for _, name := range group.names {
				own.AddFlag(cmd.Flag(name))
			}
			listed = append(listed, group.names...)
			fmt.Fprintf(out, "\n%s:\n%s", group.heading, own.FlagUsages())
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !slices.Contains(listed, flag.Name) {
				others.AddFlag(flag)
			}
		})
		_, err := fmt.Fprintf(out, "\nOther flags:\n%s", others.FlagUsages())
		return err
	})
}
