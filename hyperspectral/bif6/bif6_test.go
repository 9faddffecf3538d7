package bif6_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/bif6"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

// file has two rows and three columns. Its two peaks count up from 0,
// and a total-ion image may stand at some place among them.
func file(totalAt int) []byte {
	type record struct {
		Number uint32
		Masses [3]float32
		Counts [6]uint32
	}
	records := []record{{1, [3]float32{23, 22.5, 23.5}, [6]uint32{0, 2, 4, 6, 8, 10}}, {2, [3]float32{38.5, 39.1, 39.5}, [6]uint32{1, 3, 5, 7, 9, 11}}}
	if totalAt >= 0 {
		records = slices.Insert(records, totalAt, record{0, [3]float32{400, 0, 800}, [6]uint32{99}})
	}
	header := testkit.Must(binary.Append([]byte("\x00\x00BIF6"), binary.LittleEndian, []uint16{uint16(len(records)), 3, 2}))
	return testkit.Must(binary.Append(header, binary.LittleEndian, records))
}

func TestOpen(t *testing.T) {
	for totalAt := -1; totalAt <= 2; totalAt++ {
		cube := testkit.Must(cubetest.Opener(bif6.Format(), hyperspectral.Reading{})(testkit.WriteFile(t, "a.bif6", file(totalAt))))
		if cubetest.WantCounting(t, cube, 2, 3, 2); !slices.Equal(cube.Info().Labels, []string{"23", "39.1"}) {
			t.Errorf("labels %q", cube.Info().Labels)
		}
	}
}

func TestWrongSizeIsRefused(t *testing.T) {
	whole := file(0)
	for n := range whole {
		_, err := cubetest.Opener(bif6.Format(), hyperspectral.Reading{})(testkit.WriteFile(t, "a.bif6", whole[:n]))
		testkit.WantError(t, err, "a.bif6", "truncated")
	}
	_, err := cubetest.Opener(bif6.Format(), hyperspectral.Reading{})(testkit.WriteFile(t, "a.bif6", append(whole, 0)))
	testkit.WantError(t, err, "132 bytes", "133")
}

func FuzzOpen(f *testing.F) {
	f.Add(file(-1))
	f.Add(file(1))
	f.Fuzz(func(t *testing.T, content []byte) {
		cubetest.Survive(t, testkit.WriteFile(t, "a.bif6", content), cubetest.Opener(bif6.Format(), hyperspectral.Reading{}))
	})
}

func ExampleFormat() {
	how := hyperspectral.Reading{}
	cube, err := bif6.Format().Open(context.Background(), "testdata/two-peaks.bif6", how)
	if err != nil {
		log.Fatal(err)
	}
	defer cube.Close()
	fmt.Println(cube, cube.Info().Labels)
	// Output: 2×3 pixels × 2 channels of uint32; images of the whole mass range left out: 1 [23 39.1]
}
