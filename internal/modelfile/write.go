package modelfile

import (
	"archive/zip"
	"encoding/json"
	"io"
	"math"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/npyio"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/som"
)

// Write writes the present version of the file.
func (c *Contents) Write(w io.Writer) error {
	// A fixed date makes equal models equal files.
	date := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	file := zip.NewWriter(w)
	for _, member := range c.members() {
		entry, err := file.CreateHeader(&zip.FileHeader{Name: member.name, Modified: date})
		if err != nil {
			return err
		}
		if err := member.write(entry); err != nil {
			return err
		}
	}
	return file.Close()
}

// A member is a file within the model's archive.
type member struct {
	name  string
	write func(io.Writer) error
}

func arrayMember(name string, t dtype.Type, shape []int, at func(i int) float64) member {
	return member{name + ".npy", func(w io.Writer) error { return npyio.Write(w, t, shape, at) }}
}

func neuronMember(name string, lattice som.Lattice, spectra *mat.Dense) member {
	_, channels := spectra.Dims()
	return arrayMember(name, dtype.Float64, []int{lattice.Rows, lattice.Cols, channels}, func(i int) float64 {
		return spectra.At(i/channels, i%channels)
	})
}

func paletteMember(name string, palette render.Palette, shape ...int) member {
	return arrayMember(name, dtype.Uint8, append(shape, 3), func(i int) float64 {
		c := palette[i/3]
		return float64([...]uint8{c.R, c.G, c.B}[i%3])
	})
}

func (c *Contents) members() []member {
	lattice, rpms := c.SOM.Lattice, len(c.RPMs)
	neurons := lattice.Len()
	members := []member{
		{manifestName, func(w io.Writer) error { return json.NewEncoder(w).Encode(c.manifest()) }},
		neuronMember("weights", lattice, c.SOM.Weights),
		arrayMember("rigidities", dtype.Float64, []int{rpms}, func(i int) float64 { return c.RPMs[i].Options.Rigidity }),
		arrayMember("positions", dtype.Float64, []int{rpms, neurons, 2}, func(i int) float64 {
			return c.RPMs[i/2/neurons].Positions.At(i/2%neurons, i%2)
		}),
		paletteMember("colours", c.Colours, rpms, neurons),
		paletteMember("faithful_colours", c.Faithful, neurons),
	}
	if c.SOM.Means != nil {
		members = append(members, neuronMember("means", lattice, c.SOM.Means))
	}
	if samples := []int{len(c.SOM.BMU)}; len(c.Images) == 0 {
		return append(members,
			arrayMember("bmu", dtype.Int32, samples, func(i int) float64 { return float64(c.SOM.BMU[i]) }),
			arrayMember("distances", dtype.Float64, samples, func(i int) float64 { return c.SOM.Distances[i] }))
	}
	firstPixel, distances := 0, c.SOM.Distances
	for number, image := range c.Images {
		members = append(members, image.members(number, distances)...)
		members = append(members, regionsMember(number, c.Regions, image.Info.Shape, firstPixel))
		firstPixel, distances = firstPixel+len(image.BMU), distances[image.Info.Measured():]
	}
	return members
}

// members takes the distances of the image's samples. Each array must be written once, in order.
func (im Image) members(number int, distances []float64) []member {
	shape := im.Info.Shape
	distanceOf := func(pixel int) (distance float64) {
		switch {
		case im.BMU[pixel] < 0:
			distance = math.NaN()
		case im.Info.Mask.Has(pixel):
			distance, distances = distances[0], distances[1:]
		default:
			distance, im.Aside = im.Aside[0], im.Aside[1:]
		}
		return distance
	}
	spikes := im.spikes()
	return []member{
		arrayMember(arrayName("spikes", number), dtype.Float64, []int{len(spikes), spikeColumns}, func(i int) float64 {
			s := spikes[i/spikeColumns]
			return [...]float64{float64(s.Pixel), float64(s.Channel), s.Value}[i%spikeColumns]
		}),
		arrayMember(arrayName("bmu", number), dtype.Int32, shape, func(i int) float64 { return float64(im.BMU[i]) }),
		arrayMember(arrayName("distances", number), dtype.Float64, shape, distanceOf),
		arrayMember(arrayName("left_out", number), dtype.Uint8, shape, func(i int) float64 {
			return float64(leftOutCode(im.Info.LeftOut, i))
		}),
	}
}

// spikeColumns are a pixel, a channel and the value that stands in.
const spikeColumns = 3

func (im Image) spikes() []hyperspectral.Spike {
	if im.Info.LeftOut == nil {
		return nil
	}
	return im.Info.LeftOut.Spikes
}

func regionsMember(number int, regions []*roi.Region, shape hyperspectral.Shape, firstPixel int) member {
	return member{arrayName("regions", number) + ".npy", func(w io.Writer) error {
		if err := npyio.WriteHeader(w, dtype.Bool, append([]int{len(regions)}, shape...)); err != nil {
			return err
		}
		flags := make([]byte, shape.Pixels())
		for _, region := range regions {
			clear(flags)
			for pixel := range flags {
				if region.Mask.Has(firstPixel + pixel) {
					flags[pixel] = 1
				}
			}
			if _, err := w.Write(flags); err != nil {
				return err
			}
		}
		return nil
	}}
}

// The values of left_out.npy.
const (
	notLeftOut = iota
	noDataCode
	incompleteCode
	outlierCode
)

func leftOutCode(left *hyperspectral.LeftOut, pixel int) uint8 {
	switch {
	case left == nil:
		return notLeftOut
	case left.NoData.Has(pixel):
		return noDataCode
	case left.Incomplete.Has(pixel):
		return incompleteCode
	case left.Outliers.Has(pixel):
		return outlierCode
	}
	return notLeftOut
}
