package chart

import (
	"errors"
	"fmt"

	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

// Errors charts a SOM's quantisation and topographic error by epoch.
func Errors(m *som.Model) (*Figure, error) {
	if m == nil || len(m.History) == 0 {
		return nil, errors.New("there is no training history to chart")
	}
	var qe, te []float64
	for _, e := range m.History {
		qe, te = append(qe, e.QuantisationError), append(te, e.TopographicError)
	}
	upper := &plot{
		title: "Training of a " + m.Lattice.String(),
		x:     axis{whole: true},
		y:     axis{title: "Quantisation error"},
	}
	lower := &plot{x: axis{title: "Epoch", whole: true}, y: axis{title: "Topographic error"}}
	upper.curve(count(1, len(qe)), qe, colours.Series(0))
	lower.curve(count(1, len(te)), te, colours.Series(1))
	if len(m.BMU) > som.HistorySamples {
		upper.title += fmt.Sprintf(", measured on %d pixels", som.HistorySamples)
	}
	lower.y.include(0)
	return stack(400, upper, lower), nil
}

// FlatEnergy charts the energy of an RPM's flat stage by iteration.
func FlatEnergy(m *rpm.Model) (*Figure, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	return energy("Flat", m.Options.Rigidity, m.FlatEnergy)
}

// ToroidalEnergy charts the energy of an RPM's toroidal stage by iteration.
func ToroidalEnergy(m *rpm.Model) (*Figure, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	return energy("Toroidal", m.Options.Rigidity, m.ToroidalEnergy)
}

func energy(stage string, rigidity float64, energies []float64) (*Figure, error) {
	if len(energies) == 0 {
		return nil, errors.New("that stage of the RPM was not run")
	}
	p := &plot{
		title: fmt.Sprintf("%s stage, rigidity %g", stage, rigidity),
		x:     axis{title: "Iteration", whole: true}, y: axis{title: "Energy"},
	}
	p.curve(count(0, len(energies)), energies, colours.Series(0))
	return stack(700, p), nil
}
