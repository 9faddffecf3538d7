package hyperspectral

import (
	"cmp"
	"context"
	"slices"
)

// withoutDead puts before some steps one that leaves out the dead channels, if they would bend any of those.
func (cubes Cubes) withoutDead(ctx context.Context, steps Steps) (Steps, error) {
	if !slices.ContainsFunc(steps, func(s Step) bool { return s.isAlongSpectrum() && s.Positions == nil }) {
		return steps, nil
	}
	used, err := slices.Concat(cubes[0].steps, steps).read(cubes[0].original)
	if err != nil {
		return nil, err
	}
	used = slices.DeleteFunc(used, func(channel int) bool { return !cubes[0].keeps(channel) })
	dead, err := cubes.deadAmong(ctx, used)
	const fewestLeft = 3
	if err != nil || len(dead) == 0 || len(used)-len(dead) < fewestLeft {
		return steps, err
	}
	live := slices.DeleteFunc(slices.Clone(cubes[0].kept), func(channel int) bool {
		return listed(dead, channel) || listed(cubes[0].original.BadChannels, channel)
	})
	return append(Steps{{Kind: KeepChannels, Channels: live, Dead: dead, Automatic: true}}, steps...), nil
}

// deadAmong returns the channels that are zero throughout every cube, or throughout one in which zeros
// are rare. Where they are common, as in counts, such a channel may be an ion that only another cube has.
func (cubes Cubes) deadAmong(ctx context.Context, channels []int) (dead []int, _ error) {
	zeroInAll := slices.Clone(channels)
	for _, c := range cubes {
		zero, isSparse, err := c.Original().zeroAmong(ctx, channels)
		if err != nil {
			return nil, err
		}
		zeroInAll = slices.DeleteFunc(zeroInAll, func(channel int) bool { return !listed(zero, channel) })
		if !isSparse {
			dead = append(dead, zero...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(append(dead, zeroInAll...)))), nil
}

// zeroAmong returns the channels that are zero in every unmasked pixel. It stops reading once there can be none.
func (c *Cube) zeroAmong(ctx context.Context, channels []int) (zero []int, isSparse bool, _ error) {
	const valuesPerRead = 1 << 16
	spectra := c.spectraOf(c.values)
	samples, width := spectra.Dims()
	batch := max(valuesPerRead/width, 1)
	zero, values := slices.Clone(channels), make([]float64, batch*width)
	var nonZero int
	for first := 0; first < samples && len(zero) > 0; first += batch {
		values = values[:min(batch, samples-first)*width]
		if err := cmp.Or(ctx.Err(), spectra.ReadRows(values, first)); err != nil {
			return nil, false, err
		}
		for spectrum := range slices.Chunk(values, width) {
			zero = slices.DeleteFunc(zero, func(channel int) bool { return spectrum[channel] != 0 })
			for _, channel := range channels {
				if spectrum[channel] != 0 {
					nonZero++
				}
			}
		}
	}
	return zero, 2*nonZero <= samples*len(channels), nil
}
