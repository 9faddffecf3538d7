package isotopes

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/tabular"
)

// What an atom adds to an ion's mass. That of ³⁷Cl is within 0.002 of those of ³⁴S, ⁴¹K and ⁸¹Br.
const carbon13, chlorine37, hydrogen = 1.00335, 1.99705, 1.00783

// leeway is the factor by which a measured abundance may be off.
const leeway = 1.25

// atoms has the nominal masses of common atomic ions and of their rarer isotopes, with the natural ratio of the two.
var atoms = []struct{ main, minor, ratio float64 }{
	{7, 6, 0.082}, {11, 10, 0.248}, {24, 25, 0.127}, {24, 26, 0.139}, {28, 29, 0.051}, {28, 30, 0.034},
	{35, 37, 0.320}, {39, 41, 0.072}, {63, 65, 0.446}, {69, 71, 0.664}, {79, 81, 0.973}, {107, 109, 0.929},
}

// A pair is two channels whose masses let the minor be an isotope of the main, if their ratio is within bounds.
type pair struct {
	main, minor int
	least, most float64
}

// candidates returns the pairs of singly charged ions. It has none unless the labels are masses.
func candidates(info hyperspectral.Info) (pairs []pair) {
	masses, err := info.Axis()
	if err != nil || cubeinfo.ChannelWord(info) != naming.Ion {
		return nil
	}
	order := slices.DeleteFunc(tabular.RowMajor(len(masses)), func(c int) bool {
		return slices.Contains(info.BadChannels, c)
	})
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(masses[a], masses[b]) })
	nearest := func(mass, within float64) (channel int, found bool) {
		i, _ := slices.BinarySearchFunc(order, mass, func(c int, mass float64) int { return cmp.Compare(masses[c], mass) })
		for _, c := range order[max(i-1, 0):min(i+1, len(order))] {
			if gap := math.Abs(masses[c] - mass); gap <= within {
				channel, within, found = c, gap, true
			}
		}
		return channel, found
	}
	const finest, accuracy, nominal = 0.002, 10e-6, 0.3
	coarseness := min(lastPlace(masses), nominal)
	if areNominal(masses) {
		coarseness = nominal
	}
	for _, main := range order {
		mass := masses[main]
		tolerance := max(finest, accuracy*mass, coarseness)
		// Where the masses cannot tell ¹³C from one more hydrogen, the ion must have room for enough carbon.
		const carbon13Ratio, carbonMass = 0.0108, 12
		most := leeway * carbon13Ratio * mass / carbonMass
		if tolerance < hydrogen-carbon13 {
			most = max(most, 1)
		}
		if minor, found := nearest(mass+carbon13, tolerance); found && minor != main {
			pairs = append(pairs, pair{main, minor, 0, most})
		}
		const nearerThanH2 = (2*hydrogen - chlorine37) / 2
		if minor, found := nearest(mass+chlorine37, tolerance); found && tolerance < nearerThanH2 {
			const bromine81Ratio, bromineMass = 0.973, 79 // no common element gives more for its mass
			pairs = append(pairs, pair{main, minor, 0, leeway * bromine81Ratio * mass / bromineMass})
		}
	}
	for _, atom := range atoms {
		main, hasMain := nearest(atom.main, nominal)
		minor, hasMinor := nearest(atom.minor, nominal)
		const widestShift = 0.004 // of these isotopes' spacings from a whole number
		spacing := atom.minor - atom.main
		if hasMain && hasMinor && math.Abs(masses[minor]-masses[main]-spacing) <= widestShift+max(finest, coarseness) {
			pairs = append(pairs, pair{main, minor, atom.ratio / leeway, atom.ratio * leeway})
		}
	}
	return pairs
}

// lastPlace is the value of the last decimal place that any of some masses has.
func lastPlace(masses []float64) float64 {
	places := 0
	for _, mass := range masses {
		_, decimals, _ := strings.Cut(strconv.FormatFloat(mass, 'f', -1, 64), ".")
		places = max(places, len(decimals))
	}
	return math.Pow10(-places)
}

// areNominal reports whether most masses are nearer to whole numbers than real ions are.
func areNominal(masses []float64) bool {
	var defects []float64
	for _, mass := range masses {
		defects = append(defects, math.Abs(mass-math.Round(mass)))
	}
	return tabular.Quantile(defects, 0.5) < hydrogen-1
}
