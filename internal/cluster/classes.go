package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/segment"
)

// A Classification gives each neuron a class.
type Classification struct {
	Of []int
	// Confidence is the estimated share of each neuron's pixels that are of its class.
	Confidence []float64
	// Confusion[i][j] counts class i's examples that were taken for class j's, by a vote that never saw their block.
	Confusion [][]int
}

// Classify takes classes that are numbered from 0. Each neuron goes by the vote of its own examples, and
// by a few votes more from those of the most similar neurons, which decide alone if it has none.
func Classify(ctx context.Context, neurons Neurons, examples []segment.Example) (*Classification, error) {
	if err := neurons.check(); err != nil {
		return nil, err
	}
	classes, blocks := 0, 0
	for _, e := range examples {
		if e.Neuron < 0 || e.Neuron >= len(neurons.Pixels) || min(e.Class, e.Block, e.Pixels-1) < 0 ||
			max(e.Class, e.Block) >= segment.MaxCount {
			return nil, fmt.Errorf(
				"an example needs pixels, one of the neurons, and a class and a block from 0 to %d",
				segment.MaxCount-1,
			)
		}
		classes, blocks = max(classes, e.Class+1), max(blocks, e.Block+1)
	}
	if classes < 2 {
		return nil, errors.New("classifying takes examples of at least two classes")
	}
	all, err := neurons.cloud(ctx)
	if err != nil {
		return nil, err
	}
	votes := make([]Classification, blocks+1) // without each block, and then with all
	err = parallel.For(ctx, parallel.Workers(ctx), len(votes), func(_, held int) error {
		votes[held] = all.vote(examples, classes, held)
		return nil
	})
	if err != nil {
		return nil, err
	}
	result := &votes[blocks]
	for range classes {
		result.Confusion = append(result.Confusion, make([]int, classes))
	}
	for _, e := range examples {
		result.Confusion[e.Class][votes[e.Block].Of[e.Neuron]] += e.Pixels
	}
	return result, nil
}

// vote leaves out the examples of one block.
func (c cloud) vote(examples []segment.Example, classes, held int) (result Classification) {
	const borrowedVotes = 3
	counts := mat.NewDense(len(c.points), classes, nil)
	for _, e := range examples {
		if e.Block != held {
			counts.RawRowView(e.Neuron)[e.Class] += float64(e.Pixels)
		}
	}
	var voters []int
	for k := range c.points {
		if floats.Sum(counts.RawRowView(k)) > 0 {
			voters = append(voters, k)
		}
	}
	for k := range c.points {
		shares := c.opinionNear(k, voters, counts)
		floats.AddScaledTo(shares, counts.RawRowView(k), borrowedVotes, shares)
		class := floats.MaxIdx(shares)
		result.Of, result.Confidence = append(result.Of, class), append(result.Confidence, shares[class]/floats.Sum(shares))
	}
	return result
}

// opinionNear returns each class's share among the voters, in which one twice as far off counts a 64th as much.
func (c cloud) opinionNear(neuron int, voters []int, counts *mat.Dense) []float64 {
	const closest = 1e-30
	squares, least := make([]float64, len(voters)), math.Inf(1)
	for i, k := range voters {
		squares[i] = math.Inf(1)
		if k != neuron {
			squares[i] = max(squareDistance(c.points[k], c.points[neuron]), closest)
			least = min(least, squares[i])
		}
	}
	_, classes := counts.Dims()
	shares := make([]float64, classes)
	if math.IsInf(least, 0) { // no other has an example
		floats.AddConst(1/float64(classes), shares)
		return shares
	}
	for i, k := range voters {
		nearness, own := least/squares[i], counts.RawRowView(k)
		floats.AddScaled(shares, nearness*nearness*nearness/math.Sqrt(floats.Sum(own)), own)
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}
