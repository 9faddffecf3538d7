package study

import (
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/design"
	"github.com/somrpm/somrpm/internal/moderated"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/roi"
)

const (
	// A sample with fewer pixels of a region lacks it.
	fewestPixels = 10
	// With fewer channels, a change in one cannot be told from one of gain.
	fewestForGain = 5
)

// A groupTester fills in a comparison.
type groupTester struct {
	*GroupComparison
	design design.Design
	model  *somrpm.SOMRPMModel
	// correction keeps the model's channels and, unless the test is raw, takes off its baseline.
	correction hyperspectral.Steps
	evensGain  bool
	// logGains has each sample's in each region that it has.
	logGains [][]float64
}

func newGroupTester(c *GroupComparison, d design.Design, m *somrpm.SOMRPMModel, isRaw bool) *groupTester {
	t := &groupTester{GroupComparison: c, design: d, model: m, logGains: make([][]float64, len(d))}
	t.correction = slices.DeleteFunc(steplist.Correction(m.Steps()), func(s hyperspectral.Step) bool {
		return isRaw && s.Kind == hyperspectral.Baseline
	})
	t.evensGain = !isRaw && len(steplist.Kept(t.correction, m.Info().Channels)) >= fewestForGain
	c.IsBaselineCorrected = steplist.Has(t.correction, hyperspectral.Baseline)
	if c.Basis = "as measured"; c.IsBaselineCorrected {
		c.Basis = "after baseline"
	}
	if t.evensGain {
		c.Basis = strings.TrimPrefix(c.Basis+", median-ratio normalised", "as measured, ")
	}
	return t
}

func (t *groupTester) test(measured []measuredRegion) error {
	var divided []string
	for _, region := range measured {
		if err := t.testChannels(region); err != nil {
			return err
		}
		// The share of a region that was only drawn says nothing of the sample.
		if own := regions.Named(t.model.Regions(), region.name); own == nil || own.Options.Type == roi.Selection {
			continue
		}
		shares := make([]float64, len(t.Samples))
		for i := range shares {
			shares[i] = float64(region.pixels[i]) / float64(region.totals[i])
		}
		if err := t.testShare(region, shares); err != nil {
			return err
		}
		if by := t.design.Divides(shares); by != "" {
			divided = append(divided, region.name+" occurs almost only in "+by)
		}
	}
	if divided != nil {
		remedy := "fit with the step level, and segment again"
		if steplist.Has(t.model.Steps(), hyperspectral.Level) {
			remedy = "merge the segments that are one tissue"
		}
		t.note("Some regions seem to follow batch or sample rather than the tissue: %s. To compare the same tissue, %s.",
			strings.Join(divided, "; "), remedy)
	}
	for _, logs := range t.logGains {
		t.Gains = append(t.Gains, math.Exp(floats.Sum(logs)/float64(max(len(logs), 1))))
	}
	return nil
}

// having returns the samples in which a region can be tested, or nil, and notes any others.
func (t *groupTester) having(region measuredRegion) design.Design {
	has := func(s design.Sample) bool { return region.pixels[t.place(s)] >= fewestPixels }
	present := t.design.Where(has)
	if len(present) == len(t.design) {
		return present
	}
	lacking := strings.Join(t.design.Where(func(s design.Sample) bool { return !has(s) }).Names(), ", ")
	if len(present) == 0 {
		lacking = "every sample"
	}
	used := present.Where(func(s design.Sample) bool { return len(present.In(s.Group)) > 1 })
	if len(used.In(t.Groups[0])) == 0 || used.Check() != nil {
		t.note("%s has under %d pixels in %s, which leaves too few samples to test its channels.",
			region.name, fewestPixels, lacking)
		return nil
	}
	t.note("%s has under %d pixels in %s, so its channels are tested in %d samples.",
		region.name, fewestPixels, lacking, len(used))
	return used
}

func (t *groupTester) place(s design.Sample) int { return slices.Index(t.Samples, s.Name) }

func (t *groupTester) testChannels(region measuredRegion) error {
	used, info := t.having(region), t.model.Info()
	correct, err := t.correction.Operation(info.Channels)
	if used == nil || err != nil {
		return err
	}
	kept := steplist.Kept(t.correction, info.Channels)
	means := mat.NewDense(len(used), len(kept), nil)
	for row, s := range used {
		i := t.place(s)
		floats.ScaleTo(means.RawRowView(row), 1/float64(region.pixels[i]), correct(region.sums[i]))
	}
	columns, logs := logarithms(means)
	if left := len(kept) - len(columns); left > 0 {
		t.note("Not tested in %s, for a mean that is negative, or the same in every sample: %s.",
			region.name, english.Plural(left, "channel", ""))
	}
	if columns == nil {
		return nil
	}
	gains, levels := make([]float64, len(used)), make([]float64, len(columns))
	for j := range levels {
		levels[j] = math.Exp(stat.Mean(mat.Col(nil, j, logs), nil))
	}
	if t.evensGain && len(columns) >= fewestForGain {
		gains = removeGains(logs)
	}
	fit, err := moderated.New(logs, used.Matrix(), len(used.Groups())-1)
	if err != nil {
		return err
	}
	fit.Moderate(levels)
	tests, err := fit.Tests()
	for j, test := range tests {
		own := t.groupTest(region.name, used, test)
		own.Channel, own.Label = kept[columns[j]], info.Label(kept[columns[j]])
		own.Means = slices.Repeat([]float64{math.NaN()}, len(t.Samples))
		for row, s := range used {
			own.Means[t.place(s)] = means.At(row, columns[j]) / math.Exp(gains[row])
		}
		t.Channels = append(t.Channels, own)
	}
	for row, s := range used {
		t.logGains[t.place(s)] = append(t.logGains[t.place(s)], gains[row])
	}
	return err
}

// logarithms returns the columns that can have a fold change, and their logarithms.
// Zero counts as half of the least mean of any, which for counts is about half a count in the region.
func logarithms(means *mat.Dense) (columns []int, logs *mat.Dense) {
	samples, channels := means.Dims()
	least := math.Inf(1)
	for c := range channels {
		column := mat.Col(nil, c, means)
		if low := floats.Min(column); low >= 0 && floats.Max(column) > low {
			columns = append(columns, c)
			least = min(least, floats.Min(slices.DeleteFunc(column, func(v float64) bool { return v == 0 })))
		}
	}
	if columns == nil {
		return nil, nil
	}
	logs = mat.NewDense(samples, len(columns), nil)
	logs.Apply(func(i, j int, _ float64) float64 { return math.Log(max(means.At(i, columns[j]), least/2)) }, logs)
	return columns, logs
}

// removeGains takes from each row its median difference from the mean row, and returns those.
// Unlike a total, the median does not pass one large change on to all the other channels.
func removeGains(logs *mat.Dense) (gains []float64) {
	samples, channels := logs.Dims()
	usual, excess := make([]float64, channels), make([]float64, channels)
	for c := range usual {
		usual[c] = stat.Mean(mat.Col(nil, c, logs), nil)
	}
	for i := range samples {
		slices.Sort(floats.SubTo(excess, logs.RawRowView(i), usual))
		gains = append(gains, (excess[(channels-1)/2]+excess[channels/2])/2)
		floats.AddConst(-gains[i], logs.RawRowView(i))
	}
	return gains
}

// testShare moderates nothing, since regions are few and unlike. Its variance is at least that of counting pixels.
func (t *groupTester) testShare(region measuredRegion, shares []float64) error {
	if floats.Min(shares) == 1 || floats.Max(shares) == 0 {
		return nil
	}
	logs, counting := mat.NewDense(len(shares), 1, nil), 0.0
	for i, share := range shares {
		pixels := max(float64(region.pixels[i]), 0.5)
		logs.Set(i, 0, math.Log(pixels/float64(region.totals[i])))
		counting += (1 - share) / pixels / float64(len(shares))
	}
	fit, err := moderated.New(logs, t.design.Matrix(), len(t.Groups)-1)
	if err != nil {
		return err
	}
	fit.Variances[0] = max(fit.Variances[0], counting)
	tests, err := fit.Tests()
	if err != nil {
		return err
	}
	own := t.groupTest(region.name, t.design, tests[0])
	own.Channel, own.Label, own.Means = -1, "share", shares
	t.Shares = append(t.Shares, own)
	return nil
}

// groupTest turns a test of logarithms, in some of the samples, into fold changes.
func (t *groupTester) groupTest(region string, used design.Design, test moderated.Test) GroupTest {
	unknown := append([]float64{1}, slices.Repeat([]float64{math.NaN()}, len(t.Groups)-1)...)
	own := GroupTest{Region: region, P: test.P, Folds: unknown, Low: slices.Clone(unknown), High: slices.Clone(unknown)}
	largest := -1.0
	for i, group := range used.Groups()[1:] {
		g, effect, margin := slices.Index(t.Groups, group), test.Effects[i], test.Margins[i]
		own.Folds[g], own.Low[g], own.High[g] = math.Exp(effect), math.Exp(effect-margin), math.Exp(effect+margin)
		if math.Abs(effect) > largest {
			own.Furthest, largest = g, math.Abs(effect)
		}
	}
	return own
}
