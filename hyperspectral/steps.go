package hyperspectral

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Steps are applied in order.
type Steps []Step

// Clone returns a copy that shares nothing with steps.
func (steps Steps) Clone() Steps {
	steps = slices.Clone(steps)
	for i := range steps {
		s := &steps[i]
		s.Channels, s.Offset, s.Scale = slices.Clone(s.Channels), slices.Clone(s.Offset), slices.Clone(s.Scale)
		s.Dead, s.Positions, s.Typical = slices.Clone(s.Dead), slices.Clone(s.Positions), slices.Clone(s.Typical)
		s.Directions, s.Runs, s.Levels = cloneRows(s.Directions), cloneRows(s.Runs), cloneRows(s.Levels)
	}
	return steps
}

func cloneRows[T any](rows [][]T) [][]T {
	rows = slices.Clone(rows)
	for i, row := range rows {
		rows[i] = slices.Clone(row)
	}
	return rows
}

// Describe returns what fitted steps make of a cube.
func (steps Steps) Describe(original Info) (Info, error) {
	if len(steps) == 0 {
		return original, nil
	}
	kept, _, err := steps.plan(original.Channels)
	if err != nil {
		return Info{}, err
	}
	info := original
	info.Type, info.BadChannels, info.Reading = string(dtype.Float64), nil, Reading{}
	for place, channel := range kept {
		if listed(original.BadChannels, channel) {
			info.BadChannels = append(info.BadChannels, place)
		}
	}
	if len(kept) < original.Channels {
		info.LeftOut = original.LeftOut.renumbered(kept)
		info.Channels, info.Labels = len(kept), nil
		for _, channel := range kept {
			info.Labels = append(info.Labels, original.Label(channel))
		}
	}
	return info, nil
}

// last returns the place of the last step of some kinds, or −1.
func (steps Steps) last(kinds ...StepKind) int {
	for i, s := range slices.Backward(steps) {
		if slices.Contains(kinds, s.Kind) {
			return i
		}
	}
	return -1
}

func (steps Steps) String() string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = string(step.Kind)
		if len(step.Channels) > 0 {
			names[i] = fmt.Sprint(len(step.Channels), " channels")
		}
		if len(step.Dead) > 0 {
			names[i] += fmt.Sprintf(" (%d dead left out)", len(step.Dead))
		}
	}
	return strings.Join(names, ", ")
}

// Operation returns what fitted steps do to one spectrum of some channels. It works in place, and
// returns the channels that are kept. Denoise and Level need a whole cube, and so are refused.
func (steps Steps) Operation(channels int) (func(spectrum []float64) []float64, error) {
	if steps.last(Denoise) >= 0 {
		return nil, errors.New("one spectrum cannot be denoised")
	}
	if steps.last(Level) >= 0 {
		return nil, errors.New("one spectrum cannot be levelled")
	}
	_, pipeline, err := steps.plan(channels)
	return chained(pipeline), err
}

func chained(pipeline []operation) operation {
	return func(spectrum []float64) []float64 {
		for _, apply := range pipeline {
			spectrum = apply(spectrum)
		}
		return spectrum
	}
}

const maxSteps = 64

// An operation changes a spectrum in place, and returns what is left of it.
type operation = func(spectrum []float64) []float64

// plan returns the original channels that come through fitted steps, and each step's operation.
func (steps Steps) plan(channels int) (kept []int, pipeline []operation, err error) {
	if len(steps) > maxSteps {
		return nil, nil, fmt.Errorf("there are more than the limit of %d preprocessing steps", maxSteps)
	}
	if i := steps.last(Level); i >= 0 && steps[:i].last(Level) >= 0 {
		return nil, nil, errors.New("the step level can be taken only once")
	}
	kept = tabular.RowMajor(channels)
	for _, step := range steps {
		var apply operation
		if step.selects() {
			kept, apply, err = step.selection(kept, channels)
		} else {
			apply, err = step.operation(len(kept))
		}
		if err != nil {
			return nil, nil, err
		}
		pipeline = append(pipeline, apply)
	}
	return kept, pipeline, nil
}
