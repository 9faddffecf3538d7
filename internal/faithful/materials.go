package faithful

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/kernel"
)

const (
	materialGap = 40 // the ΔE that is sought between two uncommon materials
	partWeight  = 3
	joinWeight  = 5
)

// Materials tell a layout which neurons are one material, and which are two. Its other terms weigh a pair by its
// pixels, so they would send two rare materials to one corner of the gamut: the furthest from the bulk of the image.
type materials struct {
	// remoteness is 0 for a neuron no further from the mean spectrum than pixels usually are, and 1 from twice that.
	remoteness []float64
	// unlike is the distance between two neurons over the further one's from the mean spectrum, up to 1.
	// It is small for more and less of one material, and 1 for two materials.
	unlike kernel.Matrix
	// uncommon has the only neurons that this term moves.
	uncommon []uncommonNeuron
}

type uncommonNeuron struct {
	neuron int
	degree float64 // up to 1
}

// newMaterials takes the squared distances between the neurons' mean spectra, and otherwise what newLayout does.
func newMaterials(squares kernel.Matrix, mass, scatter []float64) materials {
	n := len(mass)
	m := materials{remoteness: make([]float64, n), unlike: kernel.NewMatrix(n, n)}
	fromMean := make([]float64, n) // squared
	for i := range n {
		fromMean[i] = floats.Dot(squares.Row(i), mass)
	}
	variance := floats.Dot(fromMean, mass) / 2
	floats.AddConst(-variance, fromMean)
	usual := variance + floats.Dot(scatter, mass)
	for i := range n {
		if fromMean[i] > usual {
			m.remoteness[i] = excess(math.Sqrt(fromMean[i] / usual))
		}
		for j, square := range squares.Row(i) {
			if square > 0 {
				m.unlike.Row(i)[j] = math.Sqrt(square / max(fromMean[i], fromMean[j], square))
			}
		}
	}
	return m
}

// excess rises from 0, for a ratio of up to 1, to 1 for a ratio of 2 or more.
func excess(ratio float64) float64 {
	over := min(max(ratio-1, 0), 1)
	return over * over
}

// findUncommon lists the neurons that have pixels, and are remote or rare.
func (l *layout) findUncommon() {
	l.uncommon = l.uncommon[:0]
	for i, mass := range l.mass {
		if degree := max(l.rarity[i], l.remoteness[i]); degree > 0 && mass != emptyMass {
			l.uncommon = append(l.uncommon, uncommonNeuron{i, degree})
		}
	}
}

// sortMaterials adds to a neuron's slope a push from the colours of other materials, and a pull towards its own.
func (l *layout) sortMaterials(slope *vector, own uncommonNeuron) {
	i := own.neuron
	deltaE, target, unlikeness := l.deltaE.Row(i), l.target.Row(i), l.unlike.Row(i)
	for _, other := range l.uncommon {
		j := other.neuron
		var push float64
		switch e, unlike := deltaE[j], unlikeness[j]; {
		case e < materialGap*unlike && e < margin*target[j]:
			push = partWeight * unlike * unlike * (min(margin*target[j], materialGap*unlike) - e)
		case e > widest*unlike && j != i:
			yields := l.mass[j] / (l.mass[i] + l.mass[j]) // the fringe of a material goes to its core
			push = -joinWeight * (1 - unlike) * (1 - unlike) * yields * (e - widest*unlike)
		default:
			continue
		}
		push *= l.mass[i] * own.degree * other.degree
		if l.lab[i] == l.lab[j] { // both are pressed into one corner, so part them in lightness
			slope[0] -= push * float64(cmp.Compare(i, j))
		}
		for c := range slope {
			slope[c] -= push * (l.lab[i][c] - l.lab[j][c]) / deltaE[j]
		}
	}
}
