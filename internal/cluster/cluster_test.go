package cluster_test

import (
	"math"
	"slices"
	"testing"

	"github.com/somrpm/somrpm/internal/cluster"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/segment"
)

// clusters returns twenty neurons round each of some axes, and then one of few pixels on the next axis.
func clusters(seed uint64, count int) cluster.Neurons {
	rng := testkit.Rand(seed)
	neurons := cluster.Neurons{Pixels: append(slices.Repeat([]int{500}, 20*count), 6)}
	neurons.Spectra = testkit.Fill(len(neurons.Pixels), 60, func(k, c int) float64 {
		if c == k/20 {
			return 1
		}
		return 0.03 * rng.NormFloat64()
	})
	return neurons
}

func TestClustersAndARareNeuronAreFound(t *testing.T) {
	for count := 3; count <= 9; count += 2 {
		for _, opts := range []segment.Options{{}, {Count: count + 1}} {
			g := testkit.Must(cluster.Group(t.Context(), clusters(uint64(count), count), opts))
			for k, of := range g.Of {
				if first := slices.Index(g.Of, of); first != k/20*20 {
					t.Fatalf("%d clusters, %+v: neuron %d is with %d", count, opts, k, first)
				}
			}
			if g.Of[20*count] != count {
				t.Errorf("%d clusters: the smallest segment is number %d", count, g.Of[20*count])
			}
		}
	}
}

func TestCrossValidationNeverSeesItsBlock(t *testing.T) {
	neurons := clusters(1, 2)
	var examples []segment.Example
	for k := range 40 {
		examples = append(examples, segment.Example{Neuron: k, Class: k / 20, Block: k % 5, Pixels: 1})
	}
	examples = append(examples, segment.Example{Neuron: 40, Class: 2, Block: 0, Pixels: 1})
	c := testkit.Must(cluster.Classify(t.Context(), neurons, examples))
	if c.Confusion[0][0] != 20 || c.Confusion[1][1] != 20 || c.Confusion[2][2] != 0 || math.Abs(c.Confidence[3]-1) > 0.01 {
		t.Errorf("confusion %v, confidence %.2f", c.Confusion, c.Confidence)
	}
	_, err := cluster.Classify(t.Context(), neurons, examples[:20])
	testkit.WantError(t, err, "two classes")
}
