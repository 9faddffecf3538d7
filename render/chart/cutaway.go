package chart

import (
	"image"
	"image/color"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// CutAway shows a volume from above and to the side, with the corner nearest the viewer cut out: down to the
// middle, unless a slice says where one of the cuts lies. If most pixels are transparent, as when one
// segment is shown, the rest are seen through them, and nothing is cut.
func CutAway(volume Image, slice hyperspectral.Slice) (*Figure, error) {
	b, err := newBlock(volume)
	if err != nil {
		return nil, err
	}
	corner, err := b.through(slice)
	if err != nil {
		return nil, err
	}
	s := scene{block: b, colours: volume.Colours, corner: corner, isCut: volume.isMostlyOpaque()}
	note := strings.TrimSuffix(b.extent+". "+b.aspect, ". ")
	return Pictures(Panel{
		Title: ofSample(volume.Sample, volume.Title+volume.Treatment), Picture: s.picture(),
		Scale: volume.Scale, Legend: volume.Legend, note: note,
	})
}

func (im Image) isMostlyOpaque() bool {
	const probes = 4096
	pixels, opaque := tabular.Spread(im.Info.Shape.Pixels(), probes), 0
	for _, pixel := range pixels {
		if im.Colours(int(pixel)).A != 0 {
			opaque++
		}
	}
	return 2*opaque > len(pixels)
}

// A scene is a block seen along parallel rays. Its vectors are in the order row, column, depth.
type scene struct {
	block
	colours func(pixel int) color.NRGBA
	corner  [3]int
	isCut   bool
}

// The viewer is above the last row and column. rightwards and downwards span the picture.
var (
	ray        = r3.Unit(r3.Vec{X: -0.75, Y: -0.5, Z: 0.55})
	rightwards = r3.Unit(r3.Vec{X: ray.Y, Y: -ray.X})
	downwards  = r3.Cross(rightwards, ray)
)

// faceLight tells the three faces apart. The top keeps its true colour.
var faceLight = [3]float64{rowAxis: 0.82, colAxis: 0.64, depthAxis: 1}

func components(v r3.Vec) [3]float64 { return [3]float64{v.X, v.Y, v.Z} }

func (s scene) picture() *image.NRGBA {
	const dots = 770 // half of a page's panel
	size := r3.Vec{X: s.length(rowAxis), Y: s.length(colAxis), Z: s.length(depthAxis)}
	var across, down axis
	for _, vertex := range (r3.Box{Max: size}).Vertices() {
		across.include(r3.Dot(vertex, rightwards))
		down.include(r3.Dot(vertex, downwards))
	}
	dot := max(across.hi-across.lo, down.hi-down.lo) / dots
	picture := image.NewNRGBA(image.Rect(0, 0, int((across.hi-across.lo)/dot+0.5), int((down.hi-down.lo)/dot+0.5)))
	for y := range picture.Rect.Dy() {
		for x := range picture.Rect.Dx() {
			start := r3.Add(r3.Scale(across.lo+(float64(x)+0.5)*dot, rightwards),
				r3.Scale(down.lo+(float64(y)+0.5)*dot, downwards))
			picture.SetNRGBA(x, y, s.trace(components(start)))
		}
	}
	return picture
}

// trace follows a ray from pixel to pixel, as Amanatides and Woo do, and returns the first colour that it meets.
func (s scene) trace(start [3]float64) color.NRGBA {
	direction := components(ray)
	entry, face, exit := math.Inf(-1), 0, math.Inf(1)
	for axis, d := range direction {
		near, far := -start[axis]/d, (s.length(axis)-start[axis])/d
		if min(near, far) > entry {
			entry, face = min(near, far), axis
		}
		exit = min(exit, max(near, far))
	}
	if entry >= exit {
		return color.NRGBA{}
	}
	var at, step [3]int
	var next, stride [3]float64 // along the ray: to each axis's next border, and between its borders
	for axis, d := range direction {
		at[axis] = min(max(int((start[axis]+entry*d)/s.steps[axis]), 0), s.counts[axis]-1)
		step[axis], stride[axis] = int(math.Copysign(1, d)), s.steps[axis]/math.Abs(d)
		next[axis] = (float64(at[axis]+max(step[axis], 0))*s.steps[axis] - start[axis]) / d
	}
	for at[face] >= 0 && at[face] < s.counts[face] {
		if c := s.visible(at); c.A != 0 {
			return shaded(c, faceLight[face])
		}
		face = floats.MinIdx(next[:])
		at[face] += step[face]
		next[face] += stride[face]
	}
	return shaded(grid, (1+faceLight[face])/2) // the far walls show where the volume ends
}

func (s scene) visible(at [3]int) color.NRGBA {
	if s.isCut && at[rowAxis] > s.corner[rowAxis] && at[colAxis] > s.corner[colAxis] &&
		at[depthAxis] < s.corner[depthAxis] {
		return color.NRGBA{}
	}
	return s.colours((at[rowAxis]*s.counts[colAxis]+at[colAxis])*s.counts[depthAxis] + at[depthAxis])
}

func shaded(c color.NRGBA, light float64) color.NRGBA {
	return color.NRGBA{uint8(float64(c.R) * light), uint8(float64(c.G) * light), uint8(float64(c.B) * light), 255}
}
