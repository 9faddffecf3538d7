package segment_test

import (
	"fmt"

	"github.com/somrpm/somrpm/segment"
)

func ExampleSegmentation_Check() {
	s := &segment.Segmentation{Segments: []segment.Segment{
		{Number: 0, Name: "ground", Neurons: []int{0, 1, 2}},
		{Number: 1, Name: "ink", Neurons: []int{3}},
	}}
	fmt.Println(s.Check(4))
	fmt.Println(s.Check(3))
	// Output:
	// <nil>
	// segment "ink" has neuron 3, which is another's, or not the SOM's
}
