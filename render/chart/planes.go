package chart

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/somcell"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/som"
)

// UMatrix shows each neuron's mean distance from its neighbours.
func UMatrix(m *som.Model) (*Figure, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	panel, err := latticePanel("U-matrix", "Mean distance to the neighbours", m.Lattice, m.UMatrix())
	if err != nil {
		return nil, err
	}
	return Pictures(panel)
}

// ComponentPlanes shows the neurons' weights in some channels, or in all if none are given. The labels may be empty.
func ComponentPlanes(m *som.Model, labels []string, channels ...int) (*Figure, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	_, all := m.Weights.Dims()
	if len(channels) == 0 {
		for c := range all {
			channels = append(channels, c)
		}
	}
	const most = 64
	if len(channels) > most || len(labels) != 0 && len(labels) != all {
		return nil, fmt.Errorf("component planes need at most %d channels, and no labels or %d", most, all)
	}
	panels := make([]Panel, len(channels))
	for i, c := range channels {
		if c < 0 || c >= all {
			return nil, fmt.Errorf("there is no channel %d: choose from 0 to %d", c, all-1)
		}
		var err error
		title := channelTitle("", hyperspectral.Info{Labels: labels}.Label(c))
		if panels[i], err = latticePanel(title, "Weight", m.Lattice, mat.Col(nil, c, m.Weights)); err != nil {
			return nil, err
		}
	}
	return Pictures(panels...)
}

func latticePanel(title, unit string, lattice som.Lattice, values []float64) (Panel, error) {
	scale := render.Scale{Low: slices.Min(values), High: slices.Max(values), Unit: unit}
	if size := math.Abs(scale.Low); scale.High-scale.Low <= 1e-12*size {
		scale.High += max(size, 1)
	}
	cells, err := render.ColouredSOM(lattice, somcell.Fills(values, scale.Colour))
	return Panel{Title: title, Picture: cells, Scale: &scale}, err
}

// OriginalPlanes is ComponentPlanes for a model: with its channels' names, and in their original units as far as
// its steps can be undone. Channels count among those that the steps keep.
func OriginalPlanes(m *somrpm.SOMRPMModel, channels ...int) (*Figure, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	steps, undone := m.Steps(), *m.SOM
	seen, err := steps.Describe(m.Info())
	if err != nil {
		return nil, err
	}
	undone.Weights = mat.DenseCopyOf(m.SOM.Weights)
	var remaining hyperspectral.Steps
	for k := range undone.Lattice.Len() {
		remaining = steplist.Undo(steps, undone.Weights.RawRowView(k))
	}
	titles := make([]string, seen.Channels)
	for c := range titles {
		if titles[c] = channelTitle(seen.LabelKind, seen.Label(c)); remaining != nil {
			titles[c] += ", " + steplist.Basis(remaining)
		}
	}
	return ComponentPlanes(&undone, titles, channels...)
}
