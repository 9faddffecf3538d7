package study

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/holdout"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Causes say how much of a map's colour is due to something other than chemistry. Each is from 0 to about 1.
type Causes struct {
	// Noise is 0 if a second measurement would give the same colours, and about 1 if they are chance.
	// It is nil for a table that cannot be split in two.
	Noise *float64 `json:"noise_share"`
	// Brightness is the share of the colour's variance that follows the pixels' totals, as far as those are only gain.
	Brightness float64 `json:"brightness_share"`
	// Sample is the share that lies between the images.
	Sample float64 `json:"sample_share"`
}

// causesOf takes the CIELAB colour of each neuron.
func causesOf(
	ctx context.Context,
	m *somrpm.SOMRPMModel,
	cubes hyperspectral.Cubes,
	lab *mat.Dense,
) (c Causes, _ error) {
	images, err := imagesOf(ctx, m, cubes)
	if err != nil {
		return c, err
	}
	var byImage [][]int
	for _, image := range m.Images() {
		counts, err := image.Counts("")
		if err != nil {
			return c, err
		}
		byImage = append(byImage, counts)
	}
	c.Sample = explainedBy(byImage, lab)
	split, err := holdout.New(ctx, images, steplist.Kept(m.Steps(), images[0].Channels))
	if err != nil || split.Method == holdout.None {
		return c, err
	}
	if c.Noise, err = noiseShare(ctx, m, split, lab); err != nil || !split.AreAmounts {
		return c, err
	}
	sample, err := split.Sample(ctx)
	if err != nil {
		return c, err
	}
	neurons, classes := byBrightness(sample, m.SOM.Lattice.Len())
	gainShare, areAlike := compareClasses(classes)
	switch explained := explainedBy(neurons, lab); {
	case !steplist.RemovesGain(m.Steps()):
		c.Brightness = explained * gainShare
	case areAlike && c.Noise != nil:
		// With gain taken out, only their noise can give dim pixels a colour of their own.
		c.Brightness, *c.Noise = explained, max(min(*c.Noise/(1-explained+1e-9), 1), *c.Noise)
	}
	return c, nil
}

// noiseShare returns the mean squared difference between a pixel's colours in two measurements, over that between
// any pixel's in one and any other's in the other. Each is preprocessed alone, so denoising cannot make them agree.
func noiseShare(ctx context.Context, m *somrpm.SOMRPMModel, split *holdout.Split, lab *mat.Dense) (*float64, error) {
	twins, err := split.Twins()
	if err != nil || len(twins) == 0 {
		return nil, err
	}
	var neurons [2][]int32
	for _, pair := range twins {
		for part, twin := range pair {
			bmu, err := place(ctx, m, twin)
			if err != nil {
				return nil, err
			}
			neurons[part] = append(neurons[part], bmu...)
		}
	}
	var parts [2]tabular.Moments
	var own float64
	for i := range neurons[0] {
		a, b := lab.RawRowView(int(neurons[0][i])), lab.RawRowView(int(neurons[1][i]))
		parts[0].Add(a)
		parts[1].Add(b)
		own += math.Pow(floats.Distance(a, b, 2), 2) / float64(len(neurons[0]))
	}
	apart := math.Pow(floats.Distance(parts[0].Mean, parts[1].Mean, 2), 2)
	for _, part := range parts {
		apart += floats.Dot(part.StdDev(), part.StdDev())
	}
	if apart == 0 { // neither measurement shows any of the map's colours
		return new(1.0), nil
	}
	return new(own / apart), nil
}

func place(ctx context.Context, m *somrpm.SOMRPMModel, cube *hyperspectral.Cube) ([]int32, error) {
	processed, err := cube.Repeat(ctx, m.Steps())
	if err != nil {
		return nil, err
	}
	spectra, err := processed.Spectra()
	if err != nil {
		return nil, err
	}
	placed, err := m.SOM.Place(ctx, spectra)
	return placed.BMU, err
}

// explainedBy returns the share of the colour's variance that lies between some groups, given their neurons' pixels.
func explainedBy(groups [][]int, lab *mat.Dense) float64 {
	var all tabular.Moments
	var within float64
	squares := func(m tabular.Moments) float64 { return floats.Dot(m.StdDev(), m.StdDev()) * float64(m.Rows-1) }
	for _, counts := range groups {
		var own tabular.Moments
		for k, n := range counts {
			own.Merge(tabular.MomentsOf(n, lab.RawRowView(k), make([]float64, 3)))
		}
		all.Merge(own)
		within += squares(own)
	}
	if squares(all) == 0 || len(groups) < 2 {
		return 0
	}
	return max(1-within/squares(all), 0)
}

// byBrightness sorts some pixels into classes by their totals. It returns the pixels that each has in each neuron, and their sum.
func byBrightness(sample []holdout.Sampled, neurons int) (counts [][]int, classes []holdout.Group) {
	const mostClasses, fewestPixels = 16, 30
	slices.SortStableFunc(sample, func(a, b holdout.Sampled) int { return cmp.Compare(a.Gain, b.Gain) })
	size := max(len(sample)/mostClasses, fewestPixels)
	for i, pixel := range sample {
		if i == 0 || classes[len(classes)-1].Pixels >= size && pixel.Gain > sample[i-1].Gain {
			counts, classes = append(counts, make([]int, neurons)), append(classes, holdout.Group{})
		}
		counts[len(counts)-1][pixel.Neuron]++
		classes[len(classes)-1].Add(pixel.Group)
	}
	return counts, classes
}

// compareClasses returns the share of the differences between some classes' spectra that is
// gain, and whether they are all but one spectrum.
func compareClasses(classes []holdout.Group) (gainShare float64, areAlike bool) {
	const mostMisfit = 0.01 // the square of an angle of about 6°
	all := holdout.Regroup(classes, make([]int, len(classes)))[0]
	mean := floats.ScaleTo(make([]float64, len(all.Sum)), 1/float64(all.Pixels), all.Sum)
	length := floats.Norm(mean, 2)
	var along, across, sizes float64
	for _, class := range classes {
		pixels := float64(class.Pixels)
		own, size := floats.Dot(class.Sum, mean)/length/pixels, floats.Norm(class.Sum, 2)/pixels
		along += pixels * (own - length) * (own - length)
		across, sizes = across+pixels*(size*size-own*own), sizes+pixels*size*size
	}
	if !(along > 0) {
		return 0, false
	}
	return along / (along + across), across < mostMisfit*sizes
}
