package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"
)

// shrink draws the part of a smaller copy of a picture that lies in a band. Every pixel counts in it, as with
// x/image/draw's BiLinear. But that holds 32 bytes for each pixel of a whole half-scaled copy, and this holds one row.
func shrink(band *image.RGBA, place image.Rectangle, picture image.Image) {
	bounds, visible := picture.Bounds(), place.Intersect(band.Rect)
	columns := make([]tent, visible.Dx())
	for i := range columns {
		columns[i] = tentAt(visible.Min.X-place.Min.X+i, place.Dx(), bounds.Dx())
	}
	source := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), 1))
	blended := make([]float64, len(source.Pix))
	shrunk := image.NewRGBA64(image.Rect(0, 0, len(columns), 1))
	for y := visible.Min.Y; y < visible.Max.Y; y++ {
		clear(blended)
		rows := tentAt(y-place.Min.Y, place.Dy(), bounds.Dy())
		for i, weight := range rows.weights {
			draw.Draw(source, source.Rect, picture, bounds.Min.Add(image.Pt(0, rows.first+i)), draw.Src)
			for j, sample := range source.Pix {
				blended[j] += weight * float64(sample)
			}
		}
		for x, column := range columns {
			shrunk.SetRGBA64(x, 0, column.mean(blended))
		}
		draw.Draw(band, image.Rect(visible.Min.X, y, visible.Max.X, y+1), shrunk, image.Point{}, draw.Over)
	}
}

// A tent weighs the pixels of a line, from the first, by their nearness to one pixel of a copy. Its weights sum to 1.
type tent struct {
	first   int
	weights []float64
}

func tentAt(pixel, copyLength, length int) tent {
	scale := float64(length) / float64(copyLength)
	middle, halfWidth := (float64(pixel)+0.5)*scale-0.5, max(scale, 1)
	t := tent{first: max(int(math.Floor(middle-halfWidth))+1, 0)}
	t.weights = make([]float64, min(int(math.Ceil(middle+halfWidth)), length)-t.first)
	var total float64
	for i := range t.weights {
		t.weights[i] = 1 - math.Abs(float64(t.first+i)-middle)/halfWidth
		total += t.weights[i]
	}
	for i := range t.weights {
		t.weights[i] /= total
	}
	return t
}

// mean takes a row of samples from 0 to 255, four to a pixel.
func (t tent) mean(row []float64) color.RGBA64 {
	var r, g, b, a float64
	for i, weight := range t.weights {
		p := (*[4]float64)(row[4*(t.first+i):])
		r, g, b, a = r+weight*p[0], g+weight*p[1], b+weight*p[2], a+weight*p[3]
	}
	widen := func(sample float64) uint16 { return uint16(sample*(math.MaxUint16/math.MaxUint8) + 0.5) }
	return color.RGBA64{widen(r), widen(g), widen(b), widen(a)}
}
