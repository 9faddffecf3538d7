package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func normals[T float32 | float64](rng *rand.Rand, n int) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = T(rng.NormFloat64())
	}
	return x
}

func eachLevel(t *testing.T, test func(*testing.T, Level, *rand.Rand)) {
	for _, level := range Available() {
		t.Run(level.String(), func(t *testing.T) { test(t, level, rand.New(rand.NewPCG(1, 2))) })
	}
}

func TestDistance(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level, rng *rand.Rand) {
		for n := range 100 {
			x, y := normals[float64](rng, n), append(normals[float64](rng, n), math.NaN())
			got := level.Distance(x, y)
			if want := Portable.Distance(x, y); got != want {
				t.Fatalf("length %d: %v, but the portable twin gives %v", n, got, want)
			}
			if want := floats.Distance(x, y[:n], 2); math.Abs(math.Sqrt(got)-want) > 1e-13*want {
				t.Fatalf("length %d: %v, want %v", n, math.Sqrt(got), want)
			}
		}
	})
}

func TestCombine(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level, rng *rand.Rand) {
		for width := range 150 {
			stride, index := width+3, []int32{0, 2, 3, 7}[:width%5]
			rows, coef := normals[float64](rng, 8*stride), normals[float64](rng, len(index))
			got := normals[float64](rng, width+2) // the first and last are guards
			want := slices.Clone(got)
			for i := range width {
				for k, row := range index {
					want[1+i] += float64(coef[k] * rows[int(row)*stride+i])
				}
			}
			level.Combine(got[1:1+width], coef, index, rows, stride)
			if !slices.Equal(got, want) {
				t.Fatalf("width %d: %v, want %v", width, got, want)
			}
		}
	})
}

func TestApproach(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level, rng *rand.Rand) {
		for n := 1; n < 40; n++ {
			x, next, rates := normals[float64](rng, n), normals[float64](rng, n), Panel(normals[float64](rng, PanelSize))
			w := make([]Panel, n+1)
			for c := range w {
				w[c] = Panel(normals[float64](rng, PanelSize))
			}
			want, wantSquares := slices.Clone(w), Panel{}
			for i, rate := range rates {
				for c, v := range x {
					want[c][i] += float64(rate * (v - want[c][i]))
					wantSquares[i] += float64((want[c][i] - next[c]) * (want[c][i] - next[c]))
				}
			}
			squares := rates
			if level.Approach(&squares, w[:n], x, next, &rates); !slices.Equal(w, want) || squares != wantSquares {
				t.Fatalf("%d values: got %v at %v, want %v", n, w, squares, want)
			}
		}
	})
}

func TestWiden(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level, rng *rand.Rand) {
		checkWiden(t, level, func() float32 { return float32(rng.NormFloat64()) })
		checkWiden(t, level, func() uint8 { return uint8(rng.Uint32()) })
		checkWiden(t, level, func() uint16 { return uint16(rng.Uint32()) })
		checkWiden(t, level, func() int16 { return int16(rng.Uint32()) })
	})
}

func checkWiden[T float32 | uint8 | uint16 | int16](t *testing.T, level Level, draw func() T) {
	for n := range 40 {
		src, got, want := make([]T, n), make([]float64, n+1), make([]float64, n+1)
		for i := range src {
			src[i] = draw()
			want[i] = float64(src[i])
		}
		if Widen(level, got, src); !slices.Equal(got, want) {
			t.Fatalf("%T of length %d: %v, want %v", src, n, got, want)
		}
	}
}

func integers(rng *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.IntN(19) - 9)
	}
	return x
}

func TestScoreAndShortlist(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level, rng *rand.Rand) {
		var bank Bank
		var tile Tile
		for _, size := range [][2]int{{2, 4}, {12, 4}, {13, 16}, {100, 12}, {7, 8}, {60, 9000}} {
			neurons, dims := size[0], size[1]
			block, residual := integers(rng, dims*Lanes), (*[Lanes]float32)(integers(rng, Lanes))
			bank.Reset(level, neurons, dims)
			for _, j := range Sequence(neurons) {
				terms := integers(rng, 3)
				copy(bank.Coordinates(j), integers(rng, dims))
				bank.SetTerms(j, terms[0], terms[1], terms[2])
			}
			picked := slices.DeleteFunc(Sequence(neurons), func(j int32) bool { return j > 1 && rng.IntN(4) == 0 })
			bank.Score(&tile, block, picked)

			want, lower := make([]Standing, len(picked)), make([]float32, len(picked))
			for i := range Lanes {
				for n, j := range picked {
					bias, slope, constant := bank.Terms(j)
					lower[n] = bias
					for c, w := range bank.Coordinates(j) {
						lower[n] += block[c*Lanes+i] * w
					}
					lead := lower[n] + constant + slope*residual[i] - tile.Best[1][i]
					if i == 0 || lead > want[n].Lead {
						want[n].Lead = lead
					}
					if lead >= 0 {
						want[n].Lanes |= 1 << i
					}
				}
				slices.Sort(lower)
				if tile.Best[0][i] != lower[len(lower)-1] || tile.Best[1][i] != lower[len(lower)-2] {
					t.Fatalf("%v: lane %d: best two %v, %v of %v", size, i, tile.Best[0][i], tile.Best[1][i], lower)
				}
			}
			if got := bank.Shortlist(&tile, residual, &tile.Best[1]); !slices.Equal(got, want) {
				t.Fatalf("%v: got %v, want %v", size, got, want)
			}
		}
	})
}

func TestRaise(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level, rng *rand.Rand) {
		const groups, stride, fall = 3, 2 * Lanes, -2
		before, rises := integers(rng, groups*Lanes+1), integers(rng, groups*stride)
		leads, masks := slices.Clone(before), make([]uint32, groups)
		level.Raise(masks, leads, rises, stride, fall)
		for j, lead := range leads[:groups*Lanes] {
			if want := before[j] + fall + rises[j/Lanes*stride+j%Lanes]; lead != want || (masks[j/Lanes]>>(j%Lanes)&1 == 1) != (want >= 0) {
				t.Fatalf("lead %d is %v, want %v; masks %x", j, lead, want, masks)
			}
		}
		if leads[groups*Lanes] != before[groups*Lanes] {
			t.Error("it wrote past the end")
		}
	})
}

func randomLayout(rng *rand.Rand, groups int) (points []Points, targets []float64) {
	points = make([]Points, groups)
	for i := range groups * Group {
		p, lane := &points[i/Group], i%Group
		p.U[lane], p.V[lane], p.Ring[lane] = rng.Float64(), rng.Float64(), 1+rng.Float64()
		targets = append(targets, rng.Float64())
	}
	return points, targets
}

func TestRepelEqualsItsTwin(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level, rng *rand.Rand) {
		points, targets := randomLayout(rng, 37)
		room := new(Room)
		points[3] = points[2]
		points[4].U[1], points[5].U[1] = 0.25, 0.75
		for _, rigidity := range []float64{0, -1, -0.5, 0.3, 2, 20} {
			got, want := make([]Forces, 38), make([]Forces, 38)
			for first := range points {
				level.NewField(1.1, rigidity).Repel(room, &got[0], &points[first], got[1:], points, targets)
				Portable.NewField(1.1, rigidity).Repel(room, &want[0], &points[first], want[1:], points, targets)
				if !slices.Equal(got, want) {
					t.Fatalf("rigidity %v: %v, want %v", rigidity, got, want)
				}
			}
		}
	})
}

func TestLogarithmAndExponential(t *testing.T) {
	for x := -450.0; x < 450; x += 0.0371 {
		want := math.Exp(x)
		if got := exponential(x); math.Abs(got/want-1) > 1e-13 {
			t.Fatalf("exponential(%v) = %v, want %v", x, got, want)
		}
		if got := logarithm(want); math.Abs(got-x) > 1e-13*max(1, math.Abs(x)) {
			t.Fatalf("logarithm(%v) = %v, want %v", want, got, x)
		}
	}
}

func BenchmarkScore(b *testing.B) {
	const neurons = 400
	rng := rand.New(rand.NewPCG(1, 2))
	for _, level := range Available() {
		for _, dims := range []int{16, 964} {
			b.Run(fmt.Sprintf("%v/%d", level, dims), func(b *testing.B) {
				var bank Bank
				var tile Tile
				bank.Reset(level, neurons, dims)
				all := Sequence(neurons)
				for _, j := range all {
					copy(bank.Coordinates(j), normals[float32](rng, dims))
				}
				block := normals[float32](rng, dims*Lanes)
				for b.Loop() {
					bank.Score(&tile, block, all)
					bank.Shortlist(&tile, &tile.Best[1], &tile.Best[0])
				}
				b.ReportMetric(2*neurons*Lanes*float64(dims)*float64(b.N)/float64(b.Elapsed()), "GFLOPS")
			})
		}
	}
}

func BenchmarkRepel(b *testing.B) {
	points, targets := randomLayout(rand.New(rand.NewPCG(1, 2)), 400)
	for _, level := range Available() {
		for _, rigidity := range []float64{0, 2} {
			b.Run(fmt.Sprintf("%v/%v", level, rigidity), func(b *testing.B) {
				field := level.NewField(1, rigidity)
				sums, room := make([]Forces, len(points)+1), new(Room)
				for b.Loop() {
					field.Repel(room, &sums[0], &points[0], sums[1:], points, targets)
				}
			})
		}
	}
}

func BenchmarkMultiply(b *testing.B) {
	for _, level := range Available() {
		for _, size := range [][2]int{{20, 64}, {960, 16}, {960, 64}} {
			b.Run(fmt.Sprintf("%v/%dx%d", level, size[0], size[1]), func(b *testing.B) {
				left, right, product := NewMatrix(16, size[0]), NewMatrix(size[0], size[1]), NewMatrix(16, size[1])
				for b.Loop() {
					level.Multiply(product, left, right)
				}
				b.ReportMetric(2*16*float64(size[0]*size[1])*float64(b.N)/float64(b.Elapsed()), "GFLOPS")
			})
		}
	}
}

func TestMultiply(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level, rng *rand.Rand) {
		random := func(rows, cols int) Matrix {
			return MatrixOf(mat.NewDense(rows, cols, normals[float64](rng, rows*cols)))
		}
		for _, size := range [][3]int{{1, 1, 1}, {4, 3, 8}, {9, 130, 21}, {16, 64, 70}} {
			a, b, got := random(size[0], size[1]), random(size[1], size[2]), random(size[0]+1, size[2])
			guard := slices.Clone(got.Row(size[0]))
			level.Multiply(got.Slice(0, size[0]), a, b)
			for i := range a.Rows {
				want := make([]float64, b.Cols)
				combineGo(want, a.Row(i), Sequence(a.Cols), b.Data, b.Stride)
				if !slices.Equal(got.Row(i), want) || !slices.Equal(got.Row(size[0]), guard) {
					t.Fatalf("%v: row %d is %v, want %v", size, i, got.Row(i), want)
				}
			}
		}
	})
}

func TestDuelEqualsItsTwin(t *testing.T) {
	eachLevel(t, func(t *testing.T, level Level, rng *rand.Rand) {
		lanes := func() *[Lanes]float32 { return (*[Lanes]float32)(integers(rng, Lanes)) }
		for range 20 {
			terms, first, second, residual, margins := Duel{2, -1, 3}, lanes(), lanes(), lanes(), lanes()
			if got, want := level.Duel(terms, first, second, residual, margins), Portable.Duel(terms, first, second, residual, margins); got != want {
				t.Fatalf("got %x, want %x", got, want)
			}
		}
	})
}

func TestSweep(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 0))
	weights, bias, centre := make([]Patch, Dims(30)), new(Patch), make([]float64, 30)
	for i := range PatchSize {
		bias[i] = float32(rng.IntN(9))
		for c := range centre {
			weights[c][i], centre[c] = float32(rng.IntN(9)-4), float64(c%3) // whole numbers are summed exactly in any order
		}
	}
	for isSparse, listings := range map[bool][][]int32{
		true: {{29}, {}, {0, 3, 4, 17, 28}, nil, {1, 2, 5, 6}}, false: make([][]int32, 9),
	} {
		var rows Rows
		rows.Reset(len(centre), isSparse)
		var want []Patch
		for _, channels := range listings {
			listed := channels
			if channels == nil {
				listed = Sequence(len(centre))
			}
			values, scores, wantSquare := make([]float64, len(listed)), *bias, 0.0
			for n, c := range listed {
				values[n] = float64(rng.IntN(5))
				scaled := 2 * (values[n] - centre[c])
				wantSquare += scaled * scaled
				for i := range scores {
					scores[i] += float32(scaled) * weights[c][i]
				}
			}
			if _, square := rows.Append(channels, values, centre, 2); square != wantSquare {
				t.Fatalf("the squared length is %v, not %v", square, wantSquare)
			}
			want = append(want, scores)
		}
		for _, level := range Available() {
			for _, picked := range [][]int32{Sequence(len(want)), {2, 4}, {0, 1, 3, 4}} {
				scores, bests := make([]Patch, len(picked)), make([]float32, len(picked))
				level.Sweep(scores, bests, bias, weights, rows.Clone(), picked)
				for n, i := range picked {
					if scores[n] != want[i] || bests[n] != slices.Max(want[i][:]) {
						t.Fatalf("%v: row %d scores %v, at best %v, for %v", level, i, scores[n], bests[n], want[i])
					}
				}
			}
		}
	}
}
