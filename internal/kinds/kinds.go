// Package kinds lists the kinds of data, and what is recommended for each.
package kinds

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is one sort of measurement.
type Kind struct {
	Name string `json:"name"`
	// Field is what people call it.
	Field string `json:"field"`
	// Steps are the recommended ones, as hyperspectral.ParseSteps reads them.
	Steps string `json:"steps"`
	// Axis is what its channels' labels usually are.
	Axis string `json:"axis"`
}

// All returns the kinds.
func All() []Kind {
	return []Kind{
		{"sims", "ToF-SIMS", "denoise,poisson", "m/z"},
		{"maldi", "MALDI or DESI", "tic,sqrt", "m/z"},
		{"eds", "EDS", "denoise,poisson", "Energy (keV)"},
		{"raman", "Raman", "denoise,baseline,snv", "Raman shift (1/cm)"},
		{"infrared", "infrared absorbance", "denoise,baseline,snv", "Wavenumber (1/cm)"},
		{"reflectance", "reflectance", "standardise", "Wavelength (nm)"},
	}
}

// Names lists those of the kinds, for a message.
func Names() string {
	var names []string
	for _, kind := range All() {
		names = append(names, kind.Name)
	}
	return strings.Join(names, ", ")
}

// Named returns one kind.
func Named(name string) (Kind, error) {
	i := slices.IndexFunc(All(), func(kind Kind) bool { return kind.Name == name })
	if i < 0 {
		return Kind{}, fmt.Errorf("there is no kind of data %q: choose from %s", name, Names())
	}
	return All()[i], nil
}

// ByAxis returns the names of the kinds whose axis has the same first word as one that a file states.
func ByAxis(axis string) (names []string) {
	stated, _, _ := strings.Cut(axis, " ")
	for _, kind := range All() {
		if usual, _, _ := strings.Cut(kind.Axis, " "); strings.EqualFold(usual, stated) {
			names = append(names, kind.Name)
		}
	}
	return names
}
