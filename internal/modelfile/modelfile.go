// Package modelfile reads and writes a model's file. docs/model-file.md describes it.
//
// Every version of the file must open in every later release, and testdata holds a model of each.
package modelfile

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
)

// ErrNotModel is for a file that is not a model.
var ErrNotModel = fault.Malformed("not a model file")

// Contents are all that a file holds.
type Contents struct {
	// SOM has the samples of all the images, in order.
	SOM         *som.Model
	Fingerprint string
	Steps       hyperspectral.Steps
	Images      []Image
	// RPMs has the default first.
	RPMs   []*rpm.Model
	Scheme render.Scheme
	// Colours has each RPM's palette in turn. It is only for other programs, and is not read.
	Colours, Faithful render.Palette
	// Regions are written with a mask over all the images, and are read with none.
	Regions      []*roi.Region
	LastRegionID int
	Segmentation *segment.Segmentation
	Novelty      *misfit.Baseline
	Origin       json.RawMessage
}

// An Image is a cube's pixels on the SOM.
type Image struct {
	// Info is in the original channels. Its unmasked pixels are samples of the SOM.
	Info hyperspectral.Info
	Fingerprint
	// BMU has one for every pixel, or −1.
	BMU []int32
	// Aside has, in order, the distances of the pixels that have a neuron but are not samples.
	Aside []float64
}

// A Fingerprint identifies a cube's values, by the method of some version. An empty one takes any.
type Fingerprint struct {
	Value   string `json:"cube_fingerprint"`
	Version int    `json:"cube_fingerprint_version"`
}

// FingerprintVersion is that of a cube's own fingerprint.
const FingerprintVersion = 2

// MaxImages is the most that a model can have.
const MaxImages = 400

// CheckImageNames sees that each of several images can have a folder of its own, on any system.
func CheckImageNames(images []hyperspectral.Info) error {
	if len(images) > MaxImages {
		return fmt.Errorf("a model takes at most %d cubes, not %d", MaxImages, len(images))
	}
	if len(images) == 1 {
		return nil
	}
	owners := map[string]string{}
	for i, info := range images {
		stem := cubeinfo.Stem(info, i)
		if strings.Trim(stem, ". ") == "" || strings.ContainsAny(stem, `/\`) || !filepath.IsLocal(stem) {
			return fmt.Errorf("%q cannot name a folder of results: rename that cube", stem)
		}
		folded := strings.ToLower(strings.TrimRight(stem, ". "))
		if owner, isTaken := owners[folded]; isTaken {
			return fmt.Errorf("two cubes, %s and %s, have the stem %q, which names their results: rename one",
				owner, info.Name, stem)
		}
		owners[folded] = info.Name
	}
	return nil
}
