package browsertest

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/roi"
)

// An expectation is what a user's gestures should come to, by the library's calls, one at a time and with no explorer.
type expectation struct {
	model        *somrpm.SOMRPMModel
	done, undone [][]*roi.Region
	inHand       int
	ticks        []int
	next         roi.Options
	refusal      error
}

var usualSettings = roi.Options{Type: roi.Similar, TopP: 1}

func (e *expectation) region(id int) *roi.Region {
	for _, region := range e.model.Regions() {
		if region.ID == id {
			return region
		}
	}
	return nil
}

// settings are those that the form should show.
func (e *expectation) settings() roi.Options {
	region := e.region(e.inHand)
	if region == nil {
		return e.next
	}
	opts := *cmp.Or(region.Tuning, &region.Options)
	opts.Type, opts.Invert, opts.TopP = region.Options.Type, region.Options.Invert, cmp.Or(opts.TopP, 1)
	return opts
}

// applicable leaves out the settings that a type does not have, and measures a first threshold at a rigidity.
func applicable(opts roi.Options, rigidity *float64) roi.Options {
	if opts.Type == roi.Selection {
		return roi.Options{Type: opts.Type, Invert: opts.Invert}
	}
	if opts.DistThreshold > 0 {
		opts.Rigidity = cmp.Or(opts.Rigidity, rigidity)
	}
	return opts
}

// allows reports whether the library would accept a gesture. It refuses, say, to invert all the pixels.
func (e expectation) allows(gesture func(*expectation)) bool {
	e.model, e.done = new(*e.model), slices.Clone(e.done)
	gesture(&e)
	return e.refusal == nil
}

// edit makes a change, and takes its region in hand.
func (e *expectation) edit(change func() (*roi.Region, error)) {
	before := e.model.Regions()
	region, err := change()
	e.inHand, e.refusal = cmp.Or(region, new(roi.Region)).ID, cmp.Or(e.refusal, err)
	if !reflect.DeepEqual(before, e.model.Regions()) {
		e.done, e.undone = append(e.done, before), nil
	}
}

func (e *expectation) draw(shape roi.Shape, rigidity *float64) {
	if region := e.region(e.inHand); region != nil {
		e.edit(func() (*roi.Region, error) { return e.model.ExtendROI(region.Name, shape) })
		return
	}
	number := 1
	for regions.Named(e.model.Regions(), fmt.Sprint("region ", number)) != nil {
		number++
	}
	e.edit(func() (*roi.Region, error) {
		return e.model.SelectROI(fmt.Sprint("region ", number), applicable(e.next, rigidity), shape)
	})
	e.next = usualSettings
}

func (e *expectation) tune(opts roi.Options, rigidity *float64) {
	region := e.region(e.inHand)
	if region == nil {
		e.next = opts
	} else if opts = applicable(opts, rigidity); !reflect.DeepEqual(opts, region.Options) {
		e.edit(func() (*roi.Region, error) { return e.model.SelectROI(region.Name, opts) })
	}
}

func (e *expectation) ticked() (names []string) {
	for _, id := range e.ticks {
		if region := e.region(id); region != nil {
			names = append(names, region.Name)
		}
	}
	return names
}

func (e *expectation) merge() {
	names := e.ticked()
	given := max(slices.IndexFunc(names, func(name string) bool { return !strings.HasPrefix(name, "region ") }), 0)
	e.edit(func() (*roi.Region, error) { return e.model.MergeROI(names[given], names...) })
}

// travel restores the last of some states. If that brings back or changes just one region, it is then in hand.
func (e *expectation) travel(from, to *[][]*roi.Region) {
	if len(*from) == 0 {
		return
	}
	restored := (*from)[len(*from)-1]
	*from, *to = (*from)[:len(*from)-1], append(*to, e.model.Regions())
	changed := slices.DeleteFunc(slices.Clone(restored), func(r *roi.Region) bool {
		return regions.Version(r) == regions.Version(e.region(r.ID))
	})
	if e.inHand = 0; len(changed) == 1 {
		e.inHand = changed[0].ID
	}
	testkit.Check(e.model.SetRegions(restored))
}
