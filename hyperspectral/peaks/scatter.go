package peaks

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// ProfileOfScattered is ProfileOf for mass spectra that each have m/z values of their own.
// each calls visit with every pixel's spectrum, and cube gives the profile its name.
func ProfileOfScattered(
	cube hyperspectral.Info, each func(visit func(masses, intensities []float64)) error,
) (*Profile, error) {
	var gathered scatter
	if err := each(gathered.add); err != nil {
		return nil, err
	}
	return gathered.profile(cube), nil
}

// A scatter gathers spectra that each have m/z values of their own, in cells of 5 ppm. Its memory
// depends on their range, and not on their number. The zero value is empty.
type scatter struct {
	pages  map[int]*[cellsPerPage]cell
	pixels int
}

const (
	cellWidth    = 5e-6
	cellsPerPage = 256
	// Points outside these masses are passed over, which bounds the cells at a few million.
	leastMass, greatestMass = 0.5, 1e6
)

type cell struct {
	tally
	massSum float64 // over the positive values
}

// add takes in one pixel's spectrum.
func (s *scatter) add(masses, intensities []float64) {
	if s.pages == nil {
		s.pages = map[int]*[cellsPerPage]cell{}
	}
	s.pixels++
	for i, mass := range masses[:min(len(masses), len(intensities))] {
		if !(mass >= leastMass && mass <= greatestMass && intensities[i] > 0 && tabular.Usable(intensities[i])) {
			continue
		}
		number := int(math.Log(mass/leastMass) / cellWidth)
		page := s.pages[number/cellsPerPage]
		if page == nil {
			page = new([cellsPerPage]cell)
			s.pages[number/cellsPerPage] = page
		}
		c := &page[number%cellsPerPage]
		c.add(intensities[i])
		c.massSum += mass
	}
}

// profile returns what was gathered, with zeros between the points, under a cube's name.
func (s *scatter) profile(cube hyperspectral.Info) *Profile {
	var masses []float64
	var tallies []tally
	for _, number := range slices.Sorted(maps.Keys(s.pages)) {
		for _, c := range s.pages[number] {
			if c.positive > 0 {
				masses, tallies = append(masses, c.massSum/float64(c.positive)), append(tallies, c.tally)
			}
		}
	}
	p := &Profile{Name: cube.Name, LabelKind: cube.LabelKind, pixels: s.pixels}
	if len(masses) == 0 {
		return p
	}
	steps := samplingSteps(masses)
	p.pad(masses[0]-longestGap*steps[0], masses[0], steps[0])
	for i, mass := range masses {
		p.extend(mass, tallies[i])
		next := mass + longestGap*steps[i]
		if i+1 < len(masses) {
			next = masses[i+1]
		}
		p.pad(mass, next, steps[i])
	}
	return p
}

// longestGap is the most zeros that stand for an empty stretch. More would show nothing new.
const longestGap = 200

// pad puts zeros between two places, a step apart. The middle of a long gap is left out.
func (p *Profile) pad(from, to, step float64) {
	points := int(math.Round((to - from) / step))
	for i := 1; i < points; i++ {
		if i > longestGap/2 && i < points-longestGap/2 {
			i = points - longestGap/2
		}
		p.extend(from+(to-from)*float64(i)/float64(points), tally{})
	}
}

// samplingSteps returns the distance between points near each mass. That is a cell, unless the spectra
// are profiles on one grid with their zeros left out: then neighbouring gaps are mostly equal.
func samplingSteps(masses []float64) []float64 {
	const even, widestInDa = 0.05, 0.25
	steps, regular := make([]float64, len(masses)), 0
	for i := 1; i+1 < len(masses); i++ {
		before, after := masses[i]-masses[i-1], masses[i+1]-masses[i]
		if after < widestInDa && math.Abs(after-before) < even*after {
			steps[i] = after
			regular++
		}
	}
	known := 0.0
	if 2*regular > len(masses) {
		known = steps[slices.IndexFunc(steps, func(step float64) bool { return step > 0 })]
	}
	for i, mass := range masses {
		if known > 0 {
			known = cmp.Or(steps[i], known)
		}
		steps[i] = max(known, cellWidth*mass)
	}
	return steps
}
