package lispix_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/lispix"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

const header = "key\tvalue\r\nWidth\t3\r\nheight\t2\r\ndepth\t2\r\noffset\t0\r\ndata-Length\t2\r\ndata-type\tunsigned\r\n" +
	"byte-order\tbig-endian\r\nrecord-by\timage\r\ndepth-origin\t-0,5\r\ndepth-scale\t0.01\r\n"

var open = cubetest.Opener(lispix.Format(), hyperspectral.Reading{})

func write(t *testing.T, header []byte) string {
	path := testkit.WriteFile(t, "a.rpl", header)
	raw := []byte{0, 0, 0, 2, 0, 4, 0, 6, 0, 8, 0, 10, 0, 1, 0, 3, 0, 5, 0, 7, 0, 9, 0, 11}
	testkit.Check(os.WriteFile(strings.TrimSuffix(path, "rpl")+"RAW", raw, 0o600))
	return path
}

func TestImagesWithAnAxis(t *testing.T) {
	cube := testkit.Must(open(write(t, []byte(header))))
	if labels := cube.Info().Labels; !slices.Equal(labels, []string{"-0.5", "-0.49"}) {
		t.Errorf("the labels are %q", labels)
	}
	cubetest.WantCounting(t, cube, 2, 3, 2)
	_, err := open(write(t, []byte(strings.Replace(header, "height\t2", "height\t1", 1))))
	testkit.WantError(t, err, "12 bytes", "has 24")
}

func TestAHeaderInLisp(t *testing.T) {
	const lisp = "(MLX::KEY :VALUE)\n(MLX::WIDTH 3)\n(MLX::HEIGHT 2)\n(MLX::DEPTH 2)\n(MLX::DATA-LENGTH 2)\n" +
		"(MLX::DATA-TYPE :UNSIGNED)\n(MLX::BYTE-ORDER :BIG-ENDIAN)\n(MLX::RECORD-BY :IMAGE)\n"
	cubetest.WantCounting(t, testkit.Must(open(write(t, []byte(lisp)))), 2, 3, 2)
}

func FuzzOpen(f *testing.F) {
	f.Add([]byte(header))
	f.Fuzz(func(t *testing.T, content []byte) { cubetest.Survive(t, write(t, content), open) })
}

func ExampleFormat() {
	cube, err := lispix.Format().Open(context.Background(), "testdata/small.rpl", hyperspectral.Reading{})
	if err != nil {
		log.Fatal(err)
	}
	defer cube.Close()
	fmt.Println(cube.Shape, cube.Channels)
	fmt.Println(cube.Spectrum(1, 2))
	// Output:
	// 2×3 2
	// [10 11] <nil>
}
