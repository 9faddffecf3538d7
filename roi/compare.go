package roi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/isotopes"
	"github.com/somrpm/somrpm/internal/pixelgrid"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/internal/tabular"
)

// CompareOptions are the settings of Compare.
type CompareOptions struct {
	// Shrinkage, in (0, 1], moves the covariance towards its diagonal. By
	// default the Ledoit–Wolf rule chooses it.
	Shrinkage float64 `json:"shrinkage,omitempty"`
	// Blocks is how many slabs each region is cut into for cross-validation. It defaults to 5.
	Blocks int `json:"blocks,omitempty"`
	// MaxPixels bounds each region's pixels in the LDA, which are then evenly
	// spread. It defaults to 5,000, or fewer where there are very many channels.
	MaxPixels int `json:"max_pixels,omitempty"`
	// DropShared leaves out the pixels that are in more than one region. By default they are an error.
	DropShared bool `json:"drop_shared,omitempty"`
	// Normalisation is the fitted steps after which channels are ranked and the LDA is fitted, so
	// that a difference in gain is not taken for one in chemistry. They act on the Original cube.
	Normalisation hyperspectral.Steps `json:"normalisation,omitempty"`
	// Raw does without the Normalisation.
	Raw bool `json:"raw,omitempty"`
}

// A Comparison says how regions differ. It has no p-values: regions that were
// found from the spectra always separate well in those same spectra.
type Comparison struct {
	// Spectra has each region's summary, in the cube's units. Other fields refer to regions by their place here.
	Spectra []*Spectrum
	// Normalisation is what was done to each spectrum for all the rest, if anything.
	Normalisation hyperspectral.Steps
	// Ranked has each region's summary after the Normalisation, without the pixels that have no signal to normalise.
	// With no Normalisation, it is the Spectra.
	Ranked []*Spectrum
	// Ranking has every channel, the largest effect first. It uses all the pixels of Ranked.
	// Where an effect's Size is 0, neither its High nor its Low is the higher.
	Ranking []Effect
	// Contrasts sets each region against all the others, so that none is crowded out of the Ranking.
	Contrasts []Contrast

	// Loadings is channels × discriminants, for channels scaled to unit variance
	// within the regions. Explained is each discriminant's share of the separation.
	Loadings  *mat.Dense
	Explained []float64
	Shrinkage float64
	// Scores has a row for each pixel in the LDA; Pixels and Regions say which, and whose it is.
	Scores          *mat.Dense
	Pixels, Regions []int
	// Confusion[i][j] counts region i's pixels that were taken for region j's, by an LDA that never saw their slab.
	Confusion [][]int

	// DepthShares has, for a volume, each region's share of each depth.
	DepthShares [][]float64
	// DepthStep is the cube's PixelDepth, and Shape its shape.
	DepthStep float64
	Shape     hyperspectral.Shape
	// Parts is set if the cube was several images, one after another.
	Parts []Part
	// Within names the region or image that a model's comparison kept to, if any.
	Within string
}

// Accuracy returns the mean, over the regions, of the share of pixels that cross-validation gets right.
// It is no evidence that they really differ: two controls score high, as do regions that were chosen by their spectra.
func (c *Comparison) Accuracy() (mean float64) {
	for i, row := range c.Confusion {
		total := 0
		for _, n := range row {
			total += n
		}
		mean += float64(row[i]) / float64(total) / float64(len(c.Confusion))
	}
	return mean
}

const (
	maxRegions    = 64
	defaultBlocks = 5
	maxBlocks     = 100
	// By default each region gives the LDA from fewestPixels to mostPixels, and all give about mostValues.
	fewestPixels, mostPixels = 10, 5000
	mostValues               = 1 << 23
)

func (o *CompareOptions) resolve(ctx context.Context, channels int, regions []*Region) error {
	o.Blocks = cmp.Or(o.Blocks, defaultBlocks)
	o.MaxPixels = cmp.Or(o.MaxPixels, min(max(mostValues/channels/len(regions), fewestPixels), mostPixels))
	switch {
	case !(o.Shrinkage >= 0 && o.Shrinkage <= 1):
		return fmt.Errorf("shrinkage must be in (0, 1], not %v", o.Shrinkage)
	case o.Blocks < 2 || o.Blocks > maxBlocks || o.MaxPixels < 2:
		return fmt.Errorf("cross-validation needs from 2 to %d blocks, and at least 2 pixels of each region", maxBlocks)
	}
	var pixels int64
	for _, r := range regions {
		pixels += int64(min(r.Mask.Count(), o.MaxPixels))
	}
	// The samples and their residuals; with more channels than pixels, two more copies of those.
	copies, side := int64(2), min(pixels, int64(channels))
	if side == pixels {
		copies = 4
	}
	job := fmt.Sprintf("an LDA of %d pixels × %d channels", pixels, channels)
	return budget.Require(ctx, job, 8*(copies*pixels*int64(channels)+2*side*side))
}

// Compare contrasts regions that do not overlap, or one region with the rest of the cube's unmasked pixels.
//
// The LDA scales each channel to unit variance within the regions. It uses up to MaxPixels of each region, or fewer
// beyond 2²³ values in all, with priors in proportion to those; means and effect sizes use every pixel. For
// cross-validation, each region is cut into Blocks across its longest extent. Under a normalisation, pixels with no
// signal (all zeros, or flat under SNV) are excluded, and a region that has no others needs Raw.
func Compare(
	ctx context.Context, cube *hyperspectral.Cube, opts CompareOptions, regions ...*Region,
) (*Comparison, error) {
	regions, err := contenders(cube, regions, opts.DropShared)
	if err != nil {
		return nil, err
	}
	if err := opts.resolve(ctx, cube.Channels, regions); err != nil {
		return nil, err
	}

	c := &Comparison{Shape: slices.Clone(cube.Shape), DepthStep: cube.Info().PixelDepth}
	normalised := cube
	if !opts.Raw && len(opts.Normalisation) > 0 {
		c.Normalisation = opts.Normalisation.Clone()
		if normalised, err = normalise(ctx, cube, opts.Normalisation); err != nil {
			return nil, err
		}
	}
	var samples [][]float64
	var blocks []int
	for i, r := range regions {
		spectrum, err := Summarise(ctx, cube, r)
		if err != nil {
			return nil, err
		}
		ranked, compared := spectrum, r
		if normalised != cube {
			if compared, err = withSignal(ctx, cube, r, c.Normalisation); err != nil {
				return nil, err
			}
			if ranked, err = Summarise(ctx, normalised, compared); err != nil {
				return nil, err
			}
		}
		rows, pixels, err := sample(normalised, compared, opts.MaxPixels)
		if err != nil {
			return nil, err
		}
		samples, blocks = append(samples, rows...), append(blocks, pixelgrid.Slabs(cube.Shape, pixels, opts.Blocks)...)
		c.Spectra, c.Ranked, c.Pixels = append(c.Spectra, spectrum), append(c.Ranked, ranked), append(c.Pixels, pixels...)
		c.Regions = append(c.Regions, slices.Repeat([]int{i}, len(pixels))...)
		if cube.Shape.IsVolume() {
			shares, err := depthShares(cube.Info(), r)
			if err != nil {
				return nil, err
			}
			c.DepthShares = append(c.DepthShares, shares)
		}
	}
	c.Ranking, c.Contrasts = rank(c.Ranked), Contrasts(c.Ranked...)
	isotopeOf, err := isotopes.Find(ctx, cube)
	if err != nil {
		return nil, err
	}
	for _, contrast := range c.Contrasts {
		for channel, label := range isotopeOf {
			contrast[channel].IsotopeOf = label
		}
	}
	if err := c.discriminate(ctx, samples, opts.Shrinkage); err != nil {
		return nil, err
	}
	if err := c.crossValidate(ctx, samples, blocks, opts); err != nil {
		return nil, err
	}
	return c, nil
}

// normalise keeps the cube's channel numbers.
func normalise(ctx context.Context, cube *hyperspectral.Cube, steps hyperspectral.Steps) (*hyperspectral.Cube, error) {
	if len(cube.Steps()) > 0 {
		return nil, errors.New("a preprocessed cube takes no further normalisation: compare its Original")
	}
	return steplist.InOriginalChannels(ctx, cube, steps)
}

func sample(cube *hyperspectral.Cube, r *Region, most int) (rows [][]float64, pixels []int, err error) {
	spectra, err := spectraOf(cube, r)
	if err != nil {
		return nil, nil, err
	}
	n, channels := spectra.Dims()
	if n < 2 {
		return nil, nil, fmt.Errorf("region %q has one pixel, and a comparison needs at least two", r.Name)
	}
	for _, i := range tabular.Spread(n, most) {
		row := make([]float64, channels)
		if err := spectra.ReadRows(row, int(i)); err != nil {
			return nil, nil, err
		}
		rows, pixels = append(rows, row), append(pixels, spectra.Pixel(int(i)))
	}
	return rows, pixels, nil
}

func (c *Comparison) discriminate(ctx context.Context, samples [][]float64, shrinkage float64) error {
	l, err := fitLDA(ctx, samples, c.Regions, len(c.Spectra), shrinkage)
	if err != nil {
		return err
	}
	if c.Loadings, c.Explained, err = l.axes(); err != nil {
		return err
	}
	c.Shrinkage, c.Scores = l.shrinkage, mat.NewDense(len(samples), len(c.Explained), nil)
	z := mat.NewVecDense(len(samples[0]), nil)
	for i, x := range samples {
		l.scaled(z.RawVector().Data, x)
		mat.NewVecDense(len(c.Explained), c.Scores.RawRowView(i)).MulVec(c.Loadings.T(), z)
	}
	return nil
}

func (c *Comparison) crossValidate(ctx context.Context, samples [][]float64, blocks []int, opts CompareOptions) error {
	for range c.Spectra {
		c.Confusion = append(c.Confusion, make([]int, len(c.Spectra)))
	}
	for held := range opts.Blocks {
		var training [][]float64
		var class []int
		for i, block := range blocks {
			if block != held {
				training, class = append(training, samples[i]), append(class, c.Regions[i])
			}
		}
		l, err := fitLDA(ctx, training, class, len(c.Spectra), opts.Shrinkage)
		if err != nil {
			return err
		}
		for i, block := range blocks {
			if block == held {
				c.Confusion[c.Regions[i]][floats.MaxIdx(l.decide(samples[i]))]++
			}
		}
	}
	return nil
}
