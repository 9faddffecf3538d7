// Package regions has what a model and its results share about regions and segments: their
// identity, their names, and how a segment is kept as a region.
package regions

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"unicode"

	"github.com/somrpm/somrpm/roi"
)

// Digest identifies some values by their JSON.
func Digest(values ...any) string {
	text, _ := json.Marshal(values) // it fails only for what no model would take
	digest := sha256.Sum256(text)
	return hex.EncodeToString(digest[:12])
}

// Version changes whenever anything about a region does. Only nil has the empty one.
func Version(r *roi.Region) string {
	if r == nil {
		return ""
	}
	return Digest(r)
}

// Names lists those of some regions.
func Names(list []*roi.Region) (names []string) {
	for _, r := range list {
		names = append(names, r.Name)
	}
	return names
}

// Named returns the region of a name, or nil.
func Named(list []*roi.Region, name string) *roi.Region {
	if i := slices.IndexFunc(list, func(r *roi.Region) bool { return r.Name == name }); i >= 0 {
		return list[i]
	}
	return nil
}

// FileName returns a region's name in a form that is safe within a file's name on any system.
func FileName(name string) string {
	safe := strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) || c == '-' {
			return unicode.ToLower(c)
		}
		return '_'
	}, name)
	if safe != name { // different names must stay different, even where case is ignored
		safe += fmt.Sprintf(".%08x", crc32.ChecksumIEEE([]byte(name)))
	}
	return "roi-" + safe
}

// OfNeurons returns the Similar region of some neurons, with no Mask. counts has the pixels that each neuron wins.
func OfNeurons(name string, neurons, counts []int, fingerprint string) *roi.Region {
	r := &roi.Region{
		Name: name, Options: roi.Options{Type: roi.Similar, TopP: 1}, Fingerprint: fingerprint,
		Drawn: make([]int, len(counts)), Neurons: slices.Compact(slices.Sorted(slices.Values(neurons))),
	}
	for _, k := range r.Neurons {
		r.Drawn[k] = max(counts[k], 1) // one that wins nothing here may win pixels of the next sample
	}
	r.Inherited = slices.Clone(r.Drawn)
	return r
}

// On returns shapes as lying on one of a model's images. That needs no saying if it is the only one.
func On(image string, images int, shapes []roi.Shape) (placed []roi.Shape) {
	if images == 1 {
		return shapes
	}
	for _, shape := range shapes {
		placed = append(placed, roi.On{Image: image, Shape: shape})
	}
	return placed
}
