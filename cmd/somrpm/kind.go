package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/kinds"
	"github.com/somrpm/somrpm/internal/steplist"
)

func (in *input) defineKind(flags *pflag.FlagSet) {
	nameVar(flags, &in.kind, "kind", "use the recommended steps, and the axis's name, for "+kinds.Names())
}

// takeKind fills in what --kind recommends, where no other flag has decided it.
func (in *input) takeKind() error {
	if in.kind == "" {
		return nil
	}
	recommended, err := somrpm.Recommended(in.kind)
	if in.recipe.Steps == nil {
		in.recipe.Steps = recommended.Steps
	}
	in.recipe.Reading.LabelKind = cmp.Or(in.recipe.Reading.LabelKind, recommended.Reading.LabelKind)
	return err
}

// sayKind says what --kind stood for or, for a fit with no steps, which kind the file suggests.
func (in *input) sayKind(cmd *cobra.Command, m *somrpm.SOMRPMModel) {
	axis := m.Info().LabelKind
	switch suggested := kinds.ByAxis(axis); {
	case in.kind != "" && axis != "":
		say(cmd, "Steps: %s. The axis is %s; if the file does not name it, --axis can",
			steplist.Text(m.Steps()), axis)
	case in.kind != "":
		say(cmd, "Steps: %s. The channels have no labels; --labels gives them", steplist.Text(m.Steps()))
	case in.recipe.Steps == nil && suggested != nil:
		say(cmd, "The spectra were used as measured. For an axis of %s, try --kind %s", axis, strings.Join(suggested, " or "))
	}
}
