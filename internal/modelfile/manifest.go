package modelfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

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

const (
	formatName    = "somrpm"
	formatVersion = 3
	manifestName  = "model.json"
)

// A manifest is everything in a model file that is not an array.
type manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// The first image has no Cube if the model has no image.
	imageManifest
	FurtherImages   []imageManifest       `json:"further_images"`
	Preprocessing   hyperspectral.Steps   `json:"preprocessing"`
	SOM             somManifest           `json:"som"`
	RPM             []*rpm.Model          `json:"rpm"`
	Regions         []*roi.Region         `json:"regions"`
	LastRegionID    int                   `json:"last_region_id"`
	DefaultRigidity float64               `json:"default_rigidity"`
	DefaultScheme   render.Scheme         `json:"default_scheme"`
	Segmentation    *segment.Segmentation `json:"segmentation,omitempty"`
	Novelty         *misfit.Baseline      `json:"novelty,omitempty"`
	Origin          json.RawMessage       `json:"origin,omitempty"`
}

type imageManifest struct {
	Cube *hyperspectral.Info `json:"cube,omitempty"`
	Fingerprint
	Spikes int `json:"spikes,omitempty"`
}

type somManifest struct {
	Lattice     som.Lattice `json:"lattice"`
	Fingerprint string      `json:"fingerprint"`
	som.Errors
	Reach    float64      `json:"reach"`
	Seed     uint64       `json:"seed"`
	Options  som.Options  `json:"options"`
	History  []som.Errors `json:"history"`
	HasMeans bool         `json:"has_means,omitempty"`
	// Samples and Channels are given where there is no image to tell them.
	Samples  int `json:"samples,omitempty"`
	Channels int `json:"channels,omitempty"`
}

func (c *Contents) manifest() manifest {
	s := c.SOM
	described := manifest{
		Format: formatName, Version: formatVersion, FurtherImages: []imageManifest{}, Preprocessing: c.Steps,
		SOM: somManifest{
			Lattice: s.Lattice, Fingerprint: c.Fingerprint, Errors: s.Errors, Reach: s.Reach, Seed: s.Seed,
			Options: s.Options, History: s.History, HasMeans: s.Means != nil,
		},
		RPM: c.RPMs, Regions: c.Regions, LastRegionID: c.LastRegionID, DefaultScheme: c.Scheme,
		Segmentation: c.Segmentation, Novelty: c.Novelty, Origin: c.Origin,
	}
	for i, image := range c.Images {
		if about := (imageManifest{&image.Info, image.Fingerprint, len(image.spikes())}); i == 0 {
			described.imageManifest = about
		} else {
			described.FurtherImages = append(described.FurtherImages, about)
		}
	}
	if len(c.Images) == 0 {
		described.SOM.Samples, described.SOM.Channels = len(s.BMU), s.Weights.RawMatrix().Cols
	}
	if len(c.RPMs) > 0 {
		described.DefaultRigidity = c.RPMs[0].Options.Rigidity
	}
	return described
}

func (described *manifest) images() []imageManifest {
	if described.Cube == nil {
		return nil
	}
	return append([]imageManifest{described.imageManifest}, described.FurtherImages...)
}

// arrayName is that of one of an image's arrays.
func arrayName(name string, image int) string {
	if image == 0 {
		return name
	}
	return fmt.Sprint(name, "_", image)
}

// parseManifest reads any version.
func parseManifest(text []byte) (described manifest, err error) {
	var stamp struct {
		Format  string
		Version int
	}
	if err := json.Unmarshal(text, &stamp); err != nil {
		return described, fmt.Errorf("%w: %s: %w", ErrNotModel, manifestName, err)
	}
	switch {
	case stamp.Format != formatName || stamp.Version < 1:
		return described, fmt.Errorf("%w: %s names no version of the format", ErrNotModel, manifestName)
	case stamp.Version > formatVersion:
		return described, fault.Unsupported("the model has format version %d, and this somrpm reads up to %d: upgrade it",
			stamp.Version, formatVersion)
	}
	if err := json.Unmarshal(text, &described); err != nil {
		return described, Damaged(err)
	}
	if err := described.check(); err != nil {
		return described, Damaged(err)
	}
	migrations := []func(text []byte) error{described.migrateVersion1, described.migrateVersion2}
	for _, migrate := range migrations[stamp.Version-1:] {
		if err := migrate(text); err != nil {
			return described, Damaged(err)
		}
	}
	return described, nil
}

func (described *manifest) check() error {
	if slices.Contains(described.RPM, nil) || slices.Contains(described.Regions, nil) {
		return errors.New("an RPM or a region is missing")
	}
	if s := described.SOM; described.Cube == nil && (described.Version < 3 || s.Channels < 1 || s.Samples < 0) {
		return errors.New("it describes no cube")
	}
	var infos []hyperspectral.Info
	for _, image := range described.images() {
		if image.Cube == nil {
			return errors.New("an image is missing")
		}
		info := *image.Cube
		info.LeftOut = nil // its masks are among the arrays
		if err := cmp.Or(info.Check(), cubeinfo.SameChannels(info, *described.Cube, "an image", "the first")); err != nil {
			return err
		}
		infos = append(infos, info)
	}
	return cmp.Or(CheckImageNames(infos), described.SOM.Lattice.Check())
}

// Damaged words an error, if there is one, as a fault of the file.
func Damaged(err error) error {
	if err == nil {
		return nil
	}
	return fault.Malformed("the model is damaged: %w", err)
}
