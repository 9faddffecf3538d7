package hyperspectral

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Inputs are where the cubes of one study come from: files, such as cubefile.Paths, or Cubes that are open already.
type Inputs interface {
	// OpenAll returns cubes for the caller to close.
	OpenAll(ctx context.Context, how Reading) (Cubes, error)
}

// Cubes are images of any sizes that have the same channels, such as a control and a treated sample.
type Cubes []*Cube

// OpenAll makes cubes Inputs, as Open does for one. Each is made to Conform to the first that has labels.
func (cubes Cubes) OpenAll(ctx context.Context, how Reading) (Cubes, error) {
	opened, err := cubes.mapped(func(c *Cube) (*Cube, error) { return c.Open(ctx, how) })
	if err != nil {
		return nil, err
	}
	return opened.mapped(func(c *Cube) (*Cube, error) { return c.Conform(ctx, opened.labelled().original) })
}

// Close closes each cube.
func (cubes Cubes) Close() (err error) {
	for _, c := range cubes {
		err = errors.Join(err, c.Close())
	}
	return err
}

// Check returns an error unless there is a cube, and all have the same channels and steps.
func (cubes Cubes) Check() error {
	if len(cubes) == 0 {
		return errNoCube
	}
	for _, c := range cubes {
		if err := c.Check(); err != nil {
			return err
		}
	}
	standard := cubes.labelled()
	nameOf := func(c *Cube) string { return naming.Image(c.original.Name, slices.Index(cubes, c)) }
	polarised := cubes[max(slices.IndexFunc(cubes, func(c *Cube) bool { return c.original.Polarity != "" }), 0)]
	for _, c := range cubes {
		err := cmp.Or(sameChannels(c.original, standard.original, nameOf(c), nameOf(standard)),
			sameChannels(c.original, polarised.original, nameOf(c), nameOf(polarised)))
		if err != nil {
			return err
		}
		if len(c.steps)+len(standard.steps) > 0 && !reflect.DeepEqual(c.steps, standard.steps) {
			return fmt.Errorf("%s and %s were preprocessed apart: give the steps for all at once", nameOf(c), nameOf(standard))
		}
	}
	return nil
}

// labelled returns the first cube that has labels, or else the first.
func (cubes Cubes) labelled() *Cube {
	return cubes[max(slices.IndexFunc(cubes, func(c *Cube) bool { return len(c.original.Labels) > 0 }), 0)]
}

// mapped returns a view of each cube. Where there are several, an error names its own.
func (cubes Cubes) mapped(view func(*Cube) (*Cube, error)) (views Cubes, err error) {
	views = make(Cubes, len(cubes))
	for i, c := range cubes {
		if c == nil {
			return nil, errNoCube
		}
		if views[i], err = view(c); err != nil {
			return nil, naming.InError(c.original.Name, i, len(cubes), err)
		}
	}
	return views, nil
}

func (cubes Cubes) moments(ctx context.Context) (all tabular.Moments, _ error) {
	for i, c := range cubes {
		spectra := c.spectraOf(c.values)
		own, err := tabular.ReadMoments(ctx, spectra)
		if err != nil {
			return all, naming.InError(c.original.Name, i, len(cubes), spectra.Locate(err))
		}
		all.Merge(own)
	}
	return all, nil
}

// sameChannels returns an error that names the first channel in which two cubes differ, and calls
// them by the given names. It compares labels only where both have them.
func sameChannels(info, other Info, name, otherName string) error {
	if info.Polarity != "" && other.Polarity != "" && info.Polarity != other.Polarity {
		return fmt.Errorf("%s has %s ions, but %s has %s ones", name, info.Polarity, otherName, other.Polarity)
	}
	if bins := other.Reading.Binning.Bins; len(bins) > 0 && slices.Equal(info.Reading.Binning.Bins, bins) {
		return nil
	}
	var differences []string
	if info.Channels != other.Channels {
		differences = append(differences,
			fmt.Sprintf("%s has %d channels, but %s has %d", name, info.Channels, otherName, other.Channels))
	}
	for c := range min(len(info.Labels), len(other.Labels)) {
		if !sameLabel(info.Labels[c], other.Labels[c]) {
			differences = append(differences, fmt.Sprintf("the labels differ: channel %d is %q in %s, but %q in %s",
				c, info.Labels[c], name, other.Labels[c], otherName))
			break
		}
	}
	if differences == nil {
		return nil
	}
	return errors.New(strings.Join(differences, "; "))
}

// sameLabel compares numbers by value, to single precision.
func sameLabel(a, b string) bool {
	const singlePrecision = 0x1p-23
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && math.Abs(x-y) <= singlePrecision*math.Abs(y)
}
