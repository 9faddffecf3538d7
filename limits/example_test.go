package limits_test

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/limits"
	"github.com/somrpm/somrpm/som"
)

func Example() {
	ctx := limits.With(context.Background(), limits.Limits{Threads: 2, Memory: 100 << 20})
	spectra := mat.NewDense(2, 1000, nil)
	spectra.Set(0, 0, 1)

	for _, size := range []int{4, 100} {
		_, err := som.Train(ctx, som.Matrix(spectra), som.Options{Size: size, Epochs: 1})
		if tooLarge, ok := errors.AsType[*limits.MemoryError](err); ok {
			fmt.Println("size", size, "does not fit in", tooLarge.Limit>>20, "MiB")
		} else if err == nil {
			fmt.Println("size", size, "is trained")
		}
	}
	// Output:
	// size 4 is trained
	// size 100 does not fit in 100 MiB
}
