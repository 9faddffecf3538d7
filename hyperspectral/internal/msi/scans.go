package msi

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/choice"
)

// A scanKind is a spectrum's polarity, as ±1, and its MS level. Either is 0 if it is not stated.
type scanKind struct {
	polarity int8
	level    uint8
}

func (k *scanKind) note(t term) {
	switch t.accession {
	case termPositive:
		k.polarity = 1
	case termNegative:
		k.polarity = -1
	case termLevel:
		level, _ := strconv.ParseUint(t.value, 10, 8) // 0 where it is no number
		k.level = cmp.Or(uint8(level), k.level)
	case termFirstLevel:
		k.level = cmp.Or(k.level, 1)
	}
}

func (k scanKind) scans() hyperspectral.Scans {
	polarities := [...]hyperspectral.Polarity{hyperspectral.Negative, "", hyperspectral.Positive}
	return hyperspectral.Scans{Polarity: polarities[k.polarity+1], Level: int(k.level)}
}

// choose keeps the spectra that were asked for, which must all be of one kind, and returns their polarity.
func (d *document) choose(wanted hyperspectral.Scans) (hyperspectral.Polarity, error) {
	if wanted.Polarity != "" {
		if err := choice.Resolve("polarity", &wanted.Polarity, hyperspectral.Positive, hyperspectral.Negative); err != nil {
			return "", err
		}
	}
	all := d.kinds()
	d.spectra = slices.DeleteFunc(d.spectra, func(s spectrum) bool {
		own := s.scans.scans()
		return differ(own.Polarity, wanted.Polarity) || differ(own.Level, wanted.Level)
	})
	kept := d.kinds()
	switch {
	case len(d.spectra) == 0:
		return "", fmt.Errorf("it has no such scans, only %s", all)
	case len(kept.polarities) > 1 || len(kept.levels) > 1:
		return "", fmt.Errorf("it has %s; %w", kept, hyperspectral.ErrMixedScans)
	}
	return append(kept.polarities, cmp.Or(wanted.Polarity, d.scans.scans().Polarity))[0], nil
}

// differ is false where either is not known.
func differ[T comparable](a, b T) bool {
	var unknown T
	return a != b && a != unknown && b != unknown
}

// kinds lists what the spectra state.
type kinds struct {
	polarities []hyperspectral.Polarity
	levels     []int
}

func (d *document) kinds() (found kinds) {
	for _, s := range d.spectra {
		own := s.scans.scans()
		if own.Polarity != "" && !slices.Contains(found.polarities, own.Polarity) {
			found.polarities = append(found.polarities, own.Polarity)
		}
		if own.Level != 0 && !slices.Contains(found.levels, own.Level) {
			found.levels = append(found.levels, own.Level)
		}
	}
	return found
}

func (k kinds) String() string {
	var parts []string
	for _, polarity := range k.polarities {
		parts = append(parts, string(polarity)+" scans")
	}
	for _, level := range k.levels {
		parts = append(parts, fmt.Sprint("scans of MS level ", level))
	}
	return strings.Join(parts, " and ")
}
