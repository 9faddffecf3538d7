package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/report"
)

func exportCommand() *cobra.Command {
	var view somrpm.View
	cmd := &cobra.Command{
		Use:     "export MODEL OUT.tif|OUT.mat|OUT.csv",
		Short:   "Write each pixel's neuron, colour, segment and regions for ImageJ, QGIS, MATLAB or a spreadsheet",
		Example: "  somrpm export out/model.npz out/map.tif",
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := somrpm.LoadContext(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			files, err := report.Export(m, filepath.Base(args[1]), view)
			if err != nil {
				return err
			}
			out := report.Folder{Dir: filepath.Dir(args[1]), Inputs: args[:1], Model: args[0]}
			names, err := out.Write(cmd.Context(), files)
			if err != nil {
				return err
			}
			say(cmd, "Wrote into %s: %s", out.Dir, strings.Join(names, ", "))
			return nil
		},
	}
	viewVar(cmd.Flags(), &view)
	return cmd
}
