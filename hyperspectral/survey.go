package hyperspectral

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/limits"
)

// Fingerprint identifies the stored values of the unmasked pixels, and of those that screening left out, whatever
// type or file holds them. It guards against mix-ups, not forgery. The values are read once for each mask.
func (c *Cube) Fingerprint(ctx context.Context) (string, error) {
	found, _, err := c.recallSurvey(ctx)
	return found.fingerprint, err
}

// CheckUnchanged returns an error that matches ErrChanged if the values have changed since they were first screened
// or fingerprinted. A file's date and size tell that; a matrix, or a Source of the caller's, is read again.
func (c *Cube) CheckUnchanged(ctx context.Context) error {
	before, isFresh, err := c.recallSurvey(ctx)
	if err != nil {
		return err
	}
	if _, isWatched := c.stored.Changed(); isWatched || isFresh {
		return nil
	}
	now, err := c.takeSurvey(ctx, nil)
	if err != nil || now.fingerprint == before.fingerprint {
		return err
	}
	return cmp.Or(c.stored.inTurn(ctx, func() { clear(c.stored.memos) }), c.changed())
}

// UnusableChannels lists the original channels that hold a value that is not finite, or is beyond ±limits.Largest,
// in a pixel that has some other. It covers the pixels that Fingerprint does, and shares its reading of them.
func (c *Cube) UnusableChannels(ctx context.Context) ([]int, error) {
	found, _, err := c.recallSurvey(ctx)
	return slices.Clone(found.unusable), err
}

// A survey is what one reading of a cube shows of its stored values.
type survey struct {
	fingerprint string
	unusable    []int
}

// recallSurvey reads the whole cube, the first time that it or a view with the same mask is asked.
func (c *Cube) recallSurvey(ctx context.Context) (_ survey, isFresh bool, _ error) {
	if err := c.Check(); err != nil {
		return survey{}, false, err
	}
	known, err := c.recall(ctx, surveyMemo, keyOf(c.unscreened().Mask), func() (any, error) {
		isFresh = true
		return c.takeSurvey(ctx, nil)
	})
	if err != nil {
		return survey{}, false, err
	}
	return known.(survey), isFresh, nil
}

func (c *Cube) changed() error { return fault.Named(cmp.Or(c.original.Name, "reading"), ErrChanged) }

// takeSurvey also shows each stored spectrum to visit, if that is not nil. It may change them.
func (c *Cube) takeSurvey(ctx context.Context, visit func(worker, pixel int, spectrum []float64)) (survey, error) {
	unscreened := c.view()
	unscreened.original = c.unscreened()
	spectra := unscreened.spectraOf(c.stored)
	samples, channels := spectra.Dims()
	type tally struct {
		digest   digest
		unusable []bool
	}
	tallies := make([]tally, parallel.Workers(ctx))
	for i := range tallies {
		tallies[i].unusable = make([]bool, channels)
	}
	level, origin := kernel.Best(), make([]float64, channels)
	err := tabular.Scan(ctx, spectra, len(tallies), func(worker, sample int, values []float64) {
		t := &tallies[worker]
		var batch digest
		for spectrum := range slices.Chunk(values, channels) {
			batch.add(digestOf(sample, spectrum))
			isModest := level.Distance(spectrum, origin) < limits.Largest*limits.Largest/2
			if !isModest && slices.ContainsFunc(spectrum, tabular.Usable) {
				for channel, v := range spectrum {
					t.unusable[channel] = t.unusable[channel] || !tabular.Usable(v)
				}
			}
			if visit != nil {
				visit(worker, spectra.Pixel(sample), spectrum)
			}
			sample++
		}
		t.digest.add(batch)
	})
	if err != nil {
		return survey{}, err
	}

	var found survey
	whole := digest{uint64(samples), uint64(channels)}
	for _, t := range tallies {
		whole.add(t.digest)
	}
	found.fingerprint = fmt.Sprintf("%016x%016x", whole[0], whole[1])
	for channel := range channels {
		if slices.ContainsFunc(tallies, func(t tally) bool { return t.unusable[channel] }) {
			found.unusable = append(found.unusable, channel)
		}
	}
	return found, nil
}

// A digest is a sum over spectra, so it does not depend on how their reading is divided.
// Model files store it: docs/model-file.md defines it, and it must never change.
type digest [2]uint64

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func digestOf(sample int, spectrum []float64) digest {
	first := splitMix(uint64(sample)<<32 | uint64(crc32.Checksum(dtype.Bytes(spectrum), castagnoli)))
	return digest{first, splitMix(first)}
}

func (d *digest) add(other digest) { d[0], d[1] = d[0]+other[0], d[1]+other[1] }

// splitMix is one step of Steele, Lea and Flood's SplitMix64.
func splitMix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
