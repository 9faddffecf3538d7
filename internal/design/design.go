// Package design says which group and batch each sample of a study is in, and whether that can answer anything.
package design

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// A Sample is one replicate. Its Batch is empty if the study has none.
type Sample struct{ Name, Group, Batch string }

// A Design lists samples. The first one's group is the reference.
type Design []Sample

func (d Design) distinct(of func(Sample) string) (values []string) {
	for _, s := range d {
		if !slices.Contains(values, of(s)) {
			values = append(values, of(s))
		}
	}
	return values
}

// Names lists those of the samples.
func (d Design) Names() []string { return d.distinct(func(s Sample) string { return s.Name }) }

// Groups lists them in order.
func (d Design) Groups() []string { return d.distinct(func(s Sample) string { return s.Group }) }

// Batches lists them in order.
func (d Design) Batches() []string { return d.distinct(func(s Sample) string { return s.Batch }) }

// Where returns the samples that pass a test.
func (d Design) Where(passes func(Sample) bool) Design {
	return slices.DeleteFunc(slices.Clone(d), func(s Sample) bool { return !passes(s) })
}

// In returns the samples of a group.
func (d Design) In(group string) Design {
	return d.Where(func(s Sample) bool { return s.Group == group })
}

// Among returns the design under the names of some images. It may give those in another case, or as their files.
func (d Design) Among(images []string) (matched Design, _ error) {
	for _, s := range d {
		file := path.Base(strings.ReplaceAll(s.Name, `\`, "/"))
		stem := strings.TrimSuffix(file, path.Ext(file))
		i := slices.Index(images, s.Name)
		for _, name := range []string{file, stem} {
			if i < 0 {
				i = slices.IndexFunc(images, func(image string) bool { return strings.EqualFold(image, name) })
			}
		}
		switch {
		case i < 0:
			return nil, fmt.Errorf("%q matches no sample of the model, which has %s", s.Name, strings.Join(images, ", "))
		case slices.Contains(matched.Names(), images[i]):
			return nil, fmt.Errorf("the sample %q is listed twice", images[i])
		}
		s.Name = images[i]
		matched = append(matched, s)
	}
	return matched, nil
}

// Against returns the samples by group, with a reference first. That defaults to "control", or else to the first listed.
func (d Design) Against(reference string) (sorted Design, _ error) {
	groups := d.Groups()
	i := slices.IndexFunc(groups, func(g string) bool { return strings.EqualFold(g, cmp.Or(reference, "control")) })
	if i < 0 && reference != "" {
		return nil, fmt.Errorf("there is no group %q, only %q", reference, groups)
	}
	if i > 0 {
		groups = slices.Concat(groups[i:i+1], groups[:i], groups[i+1:])
	}
	for _, group := range groups {
		sorted = append(sorted, d.In(group)...)
	}
	return sorted, nil
}

// Check returns the reason why the groups cannot be compared, if there is one.
func (d Design) Check() error {
	groups, batches := d.Groups(), d.Batches()
	for _, s := range d {
		switch {
		case s.Group == "":
			return fmt.Errorf("the sample %q has no group", s.Name)
		case s.Batch == "" && len(batches) > 1:
			return fmt.Errorf("the sample %q has no batch, though others have", s.Name)
		}
	}
	if err := cmp.Or(checkSpelling("groups", groups), checkSpelling("batches", batches)); err != nil {
		return err
	}
	if len(groups) < 2 {
		return fmt.Errorf("a comparison needs two groups or more, and there is only %q", groups)
	}
	for _, group := range groups {
		if own := d.In(group); len(own) == 1 {
			return fmt.Errorf("the group %q has only one sample, %s: pixels are not replicates, so each group needs two or more",
				group, own[0].Name)
		}
	}
	const tolerance = 1e-9
	var svd mat.SVD
	x := d.Matrix()
	samples, terms := x.Dims()
	if !svd.Factorize(x, mat.SVDNone) || svd.Rank(tolerance) < terms {
		return errors.New("the batch is confounded with the groups: some group shares no batch with the rest, " +
			"so a difference could be due to either")
	}
	if samples == terms {
		return fmt.Errorf("%d samples in %d groups and %d batches leave nothing to measure chance by",
			samples, len(groups), len(batches))
	}
	return nil
}

// checkSpelling keeps a slip of the shift key from making a further group.
func checkSpelling(what string, names []string) error {
	for i, name := range names {
		if j := slices.IndexFunc(names[:i], func(other string) bool { return strings.EqualFold(other, name) }); j >= 0 {
			return fmt.Errorf("the %s %q and %q differ only in case: spell them alike, or further apart", what, names[j], name)
		}
	}
	return nil
}

// Matrix has a row for each sample, and a column for each group but the reference, and then for each batch.
func (d Design) Matrix() *mat.Dense {
	groups, batches := d.Groups()[1:], d.Batches()
	x := mat.NewDense(len(d), len(groups)+len(batches), nil)
	for i, s := range d {
		if j := slices.Index(groups, s.Group); j >= 0 {
			x.Set(i, j, 1)
		}
		x.Set(i, len(groups)+slices.Index(batches, s.Batch), 1)
	}
	return x
}

// Divides names the batches or the few samples to which a segment keeps, given its share of each sample.
// It is empty for one that is rare, is widespread, or keeps to whole groups, which is a finding.
func (d Design) Divides(shares []float64) string {
	const common, trace = 0.05, 0.1
	most := slices.Max(shares)
	var holders Design
	for i, s := range d {
		if shares[i] > trace*most {
			holders = append(holders, s)
		}
	}
	groups, batches := holders.Groups(), holders.Batches()
	fills := func(isIn func(Sample) bool) bool { return len(d.Where(isIn)) == len(holders) }
	switch {
	case most < common, fills(func(s Sample) bool { return slices.Contains(groups, s.Group) }):
		return ""
	case fills(func(s Sample) bool { return slices.Contains(batches, s.Batch) }):
		return "batch " + strings.Join(batches, ", ")
	case 2*len(holders) <= len(d):
		return "sample " + strings.Join(holders.Names(), ", ")
	}
	return ""
}
