package pngfile

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"testing"

	"github.com/somrpm/somrpm/internal/testkit"
)

func TestTheStandardDecoderReadsEveryKindOfPicture(t *testing.T) {
	rng, bounds := testkit.Rand(1), image.Rect(-3, 2, 40, 31)
	for _, isOpaque := range []bool{true, false} {
		for _, picture := range []draw.Image{image.NewNRGBA(bounds), image.NewRGBA(bounds), image.NewGray(bounds)} {
			for i := range bounds.Dx() * bounds.Dy() {
				c := color.NRGBA{uint8(rng.Uint32()), uint8(rng.Uint32()), uint8(rng.Uint32()), uint8(rng.Uint32())}
				if isOpaque {
					c.A = 255
				}
				picture.Set(bounds.Min.X+i%bounds.Dx(), bounds.Min.Y+i/bounds.Dx(), c)
			}
			part := picture.(interface {
				SubImage(image.Rectangle) image.Image
			}).SubImage(bounds.Inset(2))
			var ours, theirs bytes.Buffer
			testkit.Check(errors.Join(Write(&ours, part, 300), png.Encode(&theirs, part)))
			if !bytes.Contains(ours.Bytes(), []byte("pHYs\x00\x00\x2e\x23\x00\x00\x2e\x23\x01")) {
				t.Errorf("%T: 300 to the inch is not stated as 11811 to the metre", picture)
			}
			got, want := testkit.Must(png.Decode(&ours)), testkit.Must(png.Decode(&theirs))
			for i := range want.Bounds().Dx() * want.Bounds().Dy() {
				x, y := i%want.Bounds().Dx(), i/want.Bounds().Dx()
				if color.NRGBAModel.Convert(got.At(x, y)) != color.NRGBAModel.Convert(want.At(x, y)) {
					t.Fatalf("%T: pixel %d, %d is %v, not %v", picture, x, y, got.At(x, y), want.At(x, y))
				}
			}
		}
	}
}

// A plain picture has only the methods of image.Image.
type plain struct{ image.Image }

func TestAPictureThatCannotTellIsSearchedForAlpha(t *testing.T) {
	picture := image.NewNRGBA(image.Rect(0, 0, 3, 3))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	for _, alpha := range []uint8{255, 7} {
		picture.SetNRGBA(2, 2, color.NRGBA{255, 255, 255, alpha})
		var file bytes.Buffer
		testkit.Check(Write(&file, plain{picture}, 0))
		got, hasAlpha := testkit.Must(png.Decode(&file)).(*image.NRGBA)
		if hasAlpha != (alpha < 255) || hasAlpha && got.NRGBAAt(2, 2).A != alpha {
			t.Errorf("an alpha of %d gave %v", alpha, got)
		}
	}
}

func TestRowsAreWrittenAsTheyCome(t *testing.T) {
	const side = 400
	var file bytes.Buffer
	rng, want := testkit.Rand(1), []byte{}
	testkit.Check(WriteRows(&file, Header{Size: image.Pt(side, side)}, func(yield func([]byte) bool) {
		row := make([]byte, 4*side)
		for range side {
			for i := range row {
				row[i] = uint8(rng.Uint32())
			}
			want = append(want, row...)
			yield(row)
		}
		if file.Len() < len(want)/2 { // noise does not compress
			t.Errorf("only %d bytes of %d were written by the last row", file.Len(), len(want))
		}
	}))
	if !bytes.Equal(testkit.Must(png.Decode(&file)).(*image.NRGBA).Pix, want) {
		t.Error("the pixels differ")
	}
	if Write(io.Discard, &image.NRGBA{}, 0) == nil {
		t.Error("an empty picture was written")
	}
}
