package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/design"
	"github.com/somrpm/somrpm/internal/moderated"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/sheet"
)

// GroupOptions are the settings of CompareGroups. Either Design or Groups must be set.
type GroupOptions struct {
	// Design names a CSV file with the columns sample, group, and perhaps batch or pair.
	Design string `json:"design,omitempty"`
	// Groups and Batches give those outright, by the images' names. A pairing is a batch for each pair.
	Groups  map[string]string `json:"groups,omitempty"`
	Batches map[string]string `json:"batches,omitempty"`
	// Reference is the group that the others are set against. It defaults to "control", or else to the first.
	Reference string `json:"reference,omitempty"`
	// Regions defaults to all the model's, among which are its segments, or else to the whole of each sample.
	Regions []string `json:"regions,omitempty"`
	// Raw tests the means as measured, with each sample's gain and any baseline left in.
	Raw bool `json:"raw,omitempty"`
}

// A GroupComparison says what differs between groups of samples.
type GroupComparison struct {
	// Groups starts with the reference.
	Groups []string
	// Samples are in the order of their groups. GroupOf has each one's place in Groups.
	Samples []string
	GroupOf []int
	// Batches has each sample's, or is nil.
	Batches []string
	// Gains has each sample's, over all the regions. Their geometric mean is about 1.
	Gains []float64
	// Regions are those that were asked for.
	Regions []string
	// Channels has a test of each in each region, and Shares one of each region's share. The lowest P is first.
	Channels, Shares []GroupTest
	// Basis says what the means are of, and Notes what was left out or is in doubt.
	Basis string
	Notes []string
	// IsBaselineCorrected is set if the means follow the model's baseline step.
	IsBaselineCorrected bool
}

// A GroupTest asks whether one quantity differs between the groups.
type GroupTest struct {
	Region string
	// Channel counts from 0 in the original cube. It is −1 for the region's share of the sample.
	Channel int
	Label   string
	// Means has each sample's own, or NaN where that lacks the region.
	Means []float64
	// Folds has each group's level over the reference's, with a 95% interval from Low to High.
	// They are NaN for a group that lacks the region. Furthest is the group whose fold is furthest from 1.
	Folds, Low, High []float64
	Furthest         int
	// P is for any difference among the groups. Q is the false discovery rate, over all the comparison's tests.
	P, Q float64
}

// CompareGroups tests each channel in each region, and each region's share, with the sample as the replicate.
// It takes the model's own cubes, and makes one pass over each. docs/study.md gives the method.
func CompareGroups(
	ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes, opts GroupOptions,
) (*GroupComparison, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	var images []string
	for _, image := range m.Images() {
		images = append(images, image.Name())
	}
	d, err := opts.design(images)
	if err != nil {
		return nil, err
	}
	c := newGroupComparison(d, images)
	if c.Regions = slices.Clone(opts.Regions); len(c.Regions) == 0 {
		c.Regions = regions.Names(m.Regions())
	}
	measured, err := measureRegions(ctx, m, cubes, c.Samples, c.Regions)
	if err != nil {
		return nil, err
	}
	if err := newGroupTester(c, d, m, opts.Raw).test(measured); err != nil {
		return nil, err
	}
	if len(c.Channels)+len(c.Shares) == 0 {
		return nil, fmt.Errorf("nothing can be tested. %s", strings.Join(c.Notes, " "))
	}
	c.rank()
	return c, nil
}

// design returns one that has been checked, under the images' names.
func (o GroupOptions) design(images []string) (d design.Design, err error) {
	switch {
	case (o.Design == "") == (len(o.Groups) == 0), o.Design != "" && len(o.Batches) > 0:
		return nil, errors.New("give the samples' groups either in a design's file or outright")
	case o.Design != "":
		if d, err = design.Load(o.Design); err != nil {
			return nil, err
		}
	}
	named := map[string]string{}
	maps.Copy(named, o.Batches)
	maps.Copy(named, o.Groups)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		d = append(d, design.Sample{Name: name, Group: o.Groups[name], Batch: o.Batches[name]})
	}
	if d, err = d.Among(images); err != nil {
		return nil, err
	}
	if err := d.Check(); err != nil {
		return nil, err
	}
	return d.Against(o.Reference)
}

func newGroupComparison(d design.Design, images []string) *GroupComparison {
	c := &GroupComparison{Groups: d.Groups(), Samples: d.Names()}
	for _, s := range d {
		c.GroupOf = append(c.GroupOf, slices.Index(c.Groups, s.Group))
		if s.Batch != "" {
			c.Batches = append(c.Batches, s.Batch)
		}
		if len(d.Where(func(other design.Sample) bool { return other.Batch == s.Batch })) == 1 {
			c.note("%s is alone in the batch %q, so it adds nothing to the tests.", s.Name, s.Batch)
		}
	}
	isListed := func(name string) bool { return slices.Contains(c.Samples, name) }
	if others := slices.DeleteFunc(slices.Clone(images), isListed); len(others) > 0 {
		c.note("Left out, as they are not in the design: %s.", strings.Join(others, ", "))
	}
	return c
}

func (c *GroupComparison) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// rank adjusts all the tests as one family, so that a study has one false discovery rate.
func (c *GroupComparison) rank() {
	var p []float64
	for _, t := range slices.Concat(c.Channels, c.Shares) {
		p = append(p, t.P)
	}
	q := moderated.Adjust(p)
	for _, tests := range [][]GroupTest{c.Channels, c.Shares} {
		for i := range tests {
			tests[i].Q, q = q[0], q[1:]
		}
		slices.SortStableFunc(tests, func(a, b GroupTest) int { return cmp.Compare(a.P, b.P) })
	}
}

func (c *GroupComparison) String() string {
	const mostRows = 8
	all := slices.Concat(c.Channels, c.Shares)
	slices.SortStableFunc(all, func(a, b GroupTest) int { return cmp.Compare(a.P, b.P) })
	hits := slices.DeleteFunc(slices.Clone(all), func(t GroupTest) bool { return t.Q >= moderated.Level })
	var rows [][]string
	for _, t := range all[:min(len(all), mostRows)] {
		g := t.Furthest
		rows = append(rows, []string{
			t.Region,
			sheet.ShortLabel(t.Label),
			c.Groups[g],
			fmt.Sprintf("%.3g (%.3g to %.3g)", t.Folds[g], t.Low[g], t.High[g]),
			fmt.Sprintf("%.2g", t.P),
			fmt.Sprintf("%.2g", t.Q),
		})
	}
	basis := c.Basis
	if c.Batches != nil {
		basis += ", adjusted for batch"
	}
	return strings.Join(append([]string{
		fmt.Sprintf("%d samples in %d groups, %s: q < %g in %d of %s", len(c.Samples), len(c.Groups), basis,
			moderated.Level, len(hits), english.Plural(len(all), "test", "")),
		sheet.Text([]string{"Region", "Channel", "Group", "Fold change vs " + c.Groups[0] + " (95% CI)", "p", "q"}, rows),
	}, c.Notes...), "\n")
}
