// Package modelfile reads and writes a model's file. docs/model-file.md describes it.
//
// Every version of the file must open in every later release, and testdata holds a model of each.
//
// Reading checks every member's checksum and shape. It refuses JSON above 256 MiB, and a member that expands to more
// than 100 times the file.
//
// # Nested keys of model.json
//
//   - cube also has the element type, georeferencing, a table's row names, and the channels that screening left_out.
//     Its mass_shift is the correction in ppm, and conformed says whether it was converted from other channels.
//   - cube.reading.binning.bins has each summed channel's low, centre and high. anchor marks those onto which spectra
//     are aligned, and spread those that share a profile's points.
//   - In preprocessing, a step without positions takes the channels to be a unit apart, with no gaps. One without
//     end_window pins its baseline at the ends, and one without typical has no floor. Without relative, the constants
//     of denoise are in the units of the values. The step level keeps its spectra in levels. Formats 1 and 2 have
//     none of those keys.
//   - som has the seed that was kept, and the reach: the distance within which 99% of the training pixels lay.
//   - Each of regions has its drawn pixels per neuron, and the fingerprint of its SOM.
//   - segmentation lists the neurons with no signal as empty.
//   - novelty has each channel's noise, and the usual misfit by brightness. exposure has the training pixels' typical
//     total, and the fraction that were empty; without it, as in format 2, misfits are taken after denoising and at
//     each neuron's best gain. stand_ins maps a neuron that holds only one spot to the neuron that scores its pixels.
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
