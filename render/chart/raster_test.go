package chart

import (
	"bytes"
	"encoding/base64"
	"errors"
	"image"
	"image/color"
	"image/png"
	"io"
	"math/rand/v2"
	"regexp"
	"runtime"
	"testing"

	"github.com/go-analyze/charts/chartdraw"
	"golang.org/x/image/draw"

	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/som"
)

func anyColour(rng *rand.Rand) color.NRGBA {
	return color.NRGBA{uint8(rng.Uint32()), uint8(rng.Uint32()), uint8(rng.Uint32()), uint8(rng.Uint32())}
}

// speckled returns a picture of which a fifth is left out, and whose corner is not at the origin.
func speckled(rng *rand.Rand, width, height int) *image.NRGBA {
	picture := image.NewNRGBA(image.Rect(0, 0, width, height).Add(image.Pt(3, -2)))
	for i := range width * height {
		if c := anyColour(rng); rng.IntN(5) > 0 {
			copy(picture.Pix[4*i:], []byte{c.R, c.G, c.B, 255})
		}
	}
	return picture
}

// scribble has marks of every kind, some of them partly off the page.
func scribble(seed uint64, pictures ...image.Image) *Figure {
	const side = 240
	return &Figure{width: side, height: side, draw: func(c canvas) {
		rng := testkit.Rand(seed)
		place := func() int { return rng.IntN(side+40) - 20 }
		path := func() []image.Point { return []image.Point{{place(), place()}, {place(), place()}, {place(), place()}} }
		for _, picture := range pictures {
			x, y := place(), place()
			c.picture(box{x, y, x + 70, y + 90}, picture)
		}
		for range 3 {
			x, y := place(), place()
			c.fill(box{x, y, x + 20, y + 30}, anyColour(rng))
			c.polygon(path(), anyColour(rng))
			c.line(0, y, side, y, anyColour(rng), 9)
			c.stroke(anyColour(rng), 1+9*rng.Float64(), path(), path())
			c.dot(place(), place(), 1+20*rng.Float64(), anyColour(rng))
			c.text("Ǻgj|µ≥", place(), place(), centre, titleText, anyColour(rng))
			c.upright("Intensity", place(), place(), plainText)
		}
	}}
}

func TestBandsAgreeWithTheWholePage(t *testing.T) {
	lattice := som.Lattice{Rows: 2, Cols: 2}
	cells := testkit.Must(render.ColouredSOM(lattice, render.Palette{colours.Series(0), colours.Series(1), {}, colours.Series(2)}))
	for seed, zoom := range []float64{1, 0.37, 2.6} {
		rng := testkit.Rand(uint64(seed))
		f := scribble(uint64(seed), speckled(rng, 9, 7), speckled(rng, 300, 200), cells)
		f.zoom = zoom
		r := f.raster()
		// The whole page has every mark, whatever its reach is said to be.
		whole := image.NewRGBA(image.Rectangle{Max: r.size})
		b := newBand(whole)
		for _, m := range r.marks {
			m.paint(b)
		}
		for _, height := range []int{1, 37, 2 * r.size.Y} {
			var banded []byte
			for row := range r.rows(height * r.size.X) {
				banded = append(banded, row...)
			}
			if !bytes.Equal(banded, whole.Pix) {
				t.Errorf("at a zoom of %g, bands of %d rows give other pixels", zoom, height)
			}
		}
	}
}

func TestARasterHasTheMarksOfTheChartLibrarysOwn(t *testing.T) {
	for seed := range uint64(3) {
		f := scribble(seed)
		theirs := canvas{&vector{Renderer: chartdraw.PNG(f.width, f.height)}}
		theirs.fill(box{0, 0, f.width, f.height}, paper)
		f.draw(theirs)
		var file bytes.Buffer
		testkit.Check(theirs.surface.(*vector).Save(&file))
		got, want := testkit.Must(png.Decode(bytes.NewReader(f.PNG()))), testkit.Must(png.Decode(&file))
		if !bytes.Equal(got.(*image.RGBA).Pix, want.(*image.RGBA).Pix) {
			t.Errorf("scribble %d differs", seed)
		}
	}
}

func TestShrinkingIsBilinear(t *testing.T) {
	rng := testkit.Rand(1)
	for range 40 {
		picture := speckled(rng, 1+rng.IntN(90), 1+rng.IntN(90))
		place := image.Rect(0, 0, 1+rng.IntN(40), 1+rng.IntN(40)).Add(image.Pt(rng.IntN(20)-10, rng.IntN(20)-10))
		got, want := newBand(image.NewRGBA(image.Rect(0, 0, 30, 30))), newBand(image.NewRGBA(image.Rect(0, 0, 30, 30)))
		shrink(got.pixels, place, picture)
		draw.BiLinear.Scale(want.pixels, place, picture, picture.Rect, draw.Over, nil)
		for i, sample := range got.pixels.Pix {
			if off := int(sample) - int(want.pixels.Pix[i]); off < -1 || off > 1 { // a tie may round either way
				t.Fatalf("%v into %v: sample %d is off by %d", picture.Rect, place, i, off)
			}
		}
	}
}

func TestALargeFigureTakesLittleMemory(t *testing.T) {
	picture := speckled(testkit.Rand(1), 3000, 400)
	f := testkit.Must(testkit.Must(Pictures(Panel{Title: "a", Picture: picture}, Panel{Picture: picture.SubImage(
		image.Rect(5, 5, 400, 400))})).Printed(Print{DPI: 1200}))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	testkit.Check(f.WritePNG(io.Discard))
	runtime.ReadMemStats(&after)
	size := f.raster().size
	if taken, page := after.TotalAlloc-before.TotalAlloc, uint64(4*size.X*size.Y); taken > page/4 {
		t.Errorf("a page of %d MiB took %d, with its garbage", page>>20, taken>>20)
	}
}

func TestOnlyAGivenResolutionShrinksAnSVGsPictures(t *testing.T) {
	picture := image.NewNRGBA(image.Rect(0, 0, 200, 400))
	draw.Draw(picture, image.Rect(0, 0, 100, 400), image.NewUniform(colours.Series(1)), image.Point{}, draw.Src)
	f := &Figure{width: 300, height: 300, draw: func(c canvas) { c.picture(box{0, 0, 50, 100}, picture) }}
	for size, width := range map[Print]int{{}: 200, {Width: 0.05}: 200, {DPI: 300}: 50, {DPI: 600}: 100, {DPI: 2400}: 200} {
		embedded := regexp.MustCompile(`base64,([^"]*)`).FindStringSubmatch(testkit.Must(f.Printed(size)).SVG())[1]
		got := testkit.Must(png.Decode(bytes.NewReader(testkit.Must(base64.StdEncoding.DecodeString(embedded)))))
		if got.Bounds().Size() != image.Pt(width, 2*width) ||
			got.At(width/4, width) != colours.Series(1) || got.At(width*3/4, width) != (color.NRGBA{}) {
			t.Errorf("%+v: %v, with %v on the left", size, got.Bounds(), got.At(width/4, width))
		}
	}
}

// A fullDisk takes a number of bytes.
type fullDisk int

func (d *fullDisk) Write(p []byte) (int, error) {
	if *d -= fullDisk(len(p)); *d < 0 {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}

func TestAFailedWriteIsReported(t *testing.T) {
	f := scribble(1, speckled(testkit.Rand(1), 200, 200))
	for length, write := range map[int]func(io.Writer) error{len(f.PNG()): f.WritePNG, len(f.SVG()): f.WriteSVG} {
		for _, room := range []int{0, 200, length / 2, length - 20, length - 1} {
			if err := write(new(fullDisk(room))); !errors.Is(err, io.ErrShortWrite) {
				t.Errorf("room for %d bytes of %d gave %v", room, length, err)
			}
		}
	}
}
