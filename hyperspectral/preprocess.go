package hyperspectral

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral/internal/denoise"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Preprocess returns a view that applies steps, after any that the cube has, to each spectrum as it is
// read. Steps without constants are fitted to the unmasked pixels, in one pass each. Ahead of all steps, it
// calls Screen, and leaves out the bad channels; for Baseline and Derivative, also those that are zero in
// every pixel. Channels are always numbered as in the original cube.
func (c *Cube) Preprocess(ctx context.Context, steps ...Step) (*Cube, error) {
	views, err := Cubes{c}.Preprocess(ctx, steps...)
	if err != nil {
		return nil, err
	}
	return views[0], nil
}

// Preprocess is each cube's Preprocess, with constants that are fitted to all of them, so that equal spectra
// stay equal. A channel that is bad in one is bad in all.
func (cubes Cubes) Preprocess(ctx context.Context, steps ...Step) (Cubes, error) {
	views, err := cubes.screened(ctx, steps)
	if err != nil {
		return nil, err
	}
	if steps, err = views.withoutDead(ctx, steps); err != nil {
		return nil, err
	}
	first := views[0]
	if bad := first.original.BadChannels; slices.ContainsFunc(bad, first.keeps) {
		good := slices.DeleteFunc(tabular.RowMajor(first.original.Channels),
			func(channel int) bool { return listed(bad, channel) })
		steps = append(Steps{{Kind: KeepChannels, Channels: good, Automatic: true}}, steps...)
	}
	for _, step := range Steps(steps).Clone() {
		fitted, err := step.fit(ctx, views)
		if err != nil {
			return nil, fmt.Errorf("preprocessing by %s: %w", step.Kind, err)
		}
		if views, err = views.mapped(func(c *Cube) (*Cube, error) { return c.then(ctx, fitted) }); err != nil {
			return nil, err
		}
	}
	return views, nil
}

// screened returns the cubes without their dirt, under the steps that they have, and ready for some more.
func (cubes Cubes) screened(ctx context.Context, more Steps) (Cubes, error) {
	if err := cubes.Check(); err != nil {
		return nil, err
	}
	steps, labelled := cubes[0].steps, cubes.labelled().original
	asked := slices.DeleteFunc(slices.Concat(steps, more), func(s Step) bool { return s.Automatic })
	var bad []int
	clean, err := cubes.mapped(func(c *Cube) (*Cube, error) {
		c, left := c.view(), c.original.LeftOut
		c.original.Labels, c.original.LabelKind = labelled.Labels, cmp.Or(labelled.LabelKind, c.original.LabelKind)
		clean, err := c.Screen(ctx, ScreenOptions{KeepOutliers: left != nil && left.KeptOutliers, Steps: asked})
		if err == nil {
			bad = append(bad, clean.original.BadChannels...)
		}
		return clean, err
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(bad)
	bad = slices.Compact(bad)
	return clean.mapped(func(c *Cube) (*Cube, error) {
		info := c.original
		info.BadChannels = bad
		alike, err := c.describedBy(info)
		if err != nil {
			return nil, err
		}
		return alike.then(ctx, steps...)
	})
}

// Repeat returns the view of the original cube under exactly these fitted
// steps, such as another cube's Steps. Any preprocessing that c has is dropped.
func (c *Cube) Repeat(ctx context.Context, steps Steps) (*Cube, error) {
	if err := cmp.Or(c.Check(), ctx.Err()); err != nil {
		return nil, err
	}
	return c.Original().then(ctx, steps.Clone()...)
}

// then adds fitted steps, which it keeps.
func (c *Cube) then(ctx context.Context, steps ...Step) (*Cube, error) {
	view := c.view()
	if len(steps) == 0 {
		return view, nil
	}
	view.steps = slices.Concat(c.steps, steps)
	kept, pipeline, err := view.steps.plan(c.original.Channels)
	if err != nil {
		return nil, err
	}
	if i := view.steps.last(Level); i >= 0 {
		if pipeline[i], err = c.levelled(ctx, view.steps[:i+1]); err != nil {
			return nil, fmt.Errorf("preprocessing by %s: %w", Level, err)
		}
	}
	source := c.Original().values
	if last := view.steps.last(Denoise); last >= 0 {
		if source, err = c.denoised(ctx, view.steps[:last+1]); err != nil {
			return nil, fmt.Errorf("preprocessing by %s: %w", Denoise, err)
		}
		if i := view.steps.firstNormalisation(); i >= 0 && view.steps[i].Typical != nil {
			if pipeline[i], err = c.steadied(ctx, view.steps[:i+1]); err != nil {
				return nil, fmt.Errorf("preprocessing by %s: %w", view.steps[i].Kind, err)
			}
		}
		pipeline = append(pipeline[last+1:], shorten)
	}
	view.Channels, view.kept = len(kept), kept
	view.values = tabular.Transform(source, len(kept), chained(pipeline))
	if view.steps.last(Denoise, Baseline, Derivative) >= 0 {
		view.values = costly{view.values}
	}
	return view, nil
}

// A costly source does not say that it is in memory, so training keeps its rows instead of computing them again.
type costly struct{ Source }

// denoised returns the values of the original cube under some steps, of which the last is Denoise.
func (c *Cube) denoised(ctx context.Context, steps Steps) (Source, error) {
	last := len(steps) - 1
	before, err := c.Original().then(ctx, steps[:last]...)
	if err != nil {
		return nil, err
	}
	key := keyOf(c.withValues(), c.original.BadChannels, c.original.LeftOut.String(), []Step(steps))
	estimate, err := c.recall(ctx, denoisingMemo, key, func() (any, error) {
		return denoise.Fit(ctx, before.noisy(), steps[last].basis())
	})
	if err != nil {
		return nil, err
	}
	return estimate.(Source), nil
}

func (c *Cube) noisy() denoise.Cube {
	return denoise.Cube{Source: c.values, Shape: c.Shape, Has: c.withValues().Has}
}

// withValues returns the unmasked pixels and the incomplete ones.
func (c *Cube) withValues() *Mask {
	if left := c.original.LeftOut; left != nil {
		return c.Mask().or(left.Incomplete)
	}
	return c.Mask()
}

// Steps returns a copy of the cube's preprocessing, with its fitted constants.
func (c *Cube) Steps() Steps { return c.steps.Clone() }

// Original returns the cube in its original units and channels, with c's mask.
func (c *Cube) Original() *Cube {
	if c == nil || len(c.steps) == 0 {
		return c
	}
	original, _ := c.describedBy(c.original) // it was checked against these values
	return original
}
