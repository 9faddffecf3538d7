package main

import (
	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
)

type applier struct {
	input
	output output
}

func applyCommand() *cobra.Command {
	var a applier
	cmd := &cobra.Command{
		Use:     "apply MODEL CUBE -o DIR",
		Short:   "Map another cube with a model's colours and regions",
		Example: "  somrpm apply out/model.npz next-section.npy -o next",
		Args:    arguments(2, 2),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.run(cmd, args[0], args[1]) },
	}
	a.output.defineForModel(cmd)
	a.defineMask(cmd.Flags())
	return cmd
}

func (a *applier) run(cmd *cobra.Command, modelPath, cubePath string) error {
	m, err := somrpm.LoadContext(cmd.Context(), modelPath)
	if err != nil {
		return err
	}
	if err := a.readLists(cmd.Context()); err != nil {
		return err
	}
	a.output.Inputs = append([]string{modelPath}, a.files...)
	a.output.Sources = a.sourcesOf(cubePath)
	a.output.Sources.Model = recordedPath(modelPath)
	defer watchResults(cmd, a.output.Dir)()
	result, err := a.output.Apply(cmd.Context(), m, cubefile.Path(cubePath), a.recipe)
	if err != nil {
		return err
	}
	a.output.sayResult(cmd, result)
	return nil
}
