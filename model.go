package somrpm

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fingerprint"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/rpmrule"
	"github.com/somrpm/somrpm/limits"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
)

// A SOMRPMModel is one SOM, its RPMs, and what has been learnt of the cubes that it maps.
//
// Fit returns one, and the zero value is ready for FitSOM. One that is composed of a SOM from som.Train and
// RPMs from rpm.Fit colours its lattice and saves as it is, and Apply gives it an image.
type SOMRPMModel struct { //nolint:revive // the name under which the method is known
	// SOM has the unmasked pixels of all the images as its samples.
	SOM *som.Model
	// RPMModels are layouts of the SOM's weights, each under its rigidity.
	RPMModels map[float64]*rpm.Model
	// DefaultScheme serves a View that names none.
	DefaultScheme render.Scheme

	// Origin says how the model was made.
	Origin Origin
	// Novelty is what package novelty scores pixels against. It is nil until that has learnt one, or Apply needs one.
	Novelty *NoveltyBaseline
	// Segmentation is nil until package study keeps one.
	Segmentation *segment.Segmentation

	// A change replaces these, and never writes to what they refer to.
	mapped        *mapping       // nil for a model that is composed by hand
	resized       []*mappedImage // if set, they take the place of mapped's images
	firstRigidity *float64
	regions       []*roi.Region // by name
	lastRegionID  int
}

// A NoveltyBaseline is how badly the SOM usually fits a pixel of its training data. docs/model-file.md describes it.
type NoveltyBaseline misfit.Baseline

// A mapping is what was derived from one state of a SOM.
type mapping struct {
	fingerprint string
	seal        uint32
	steps       hyperspectral.Steps // fitted
	images      []*mappedImage
	bmu         []int32 // of all the images' pixels, in order

	limits   limits.Limits // for a palette that is asked for without a context
	turn     parallel.Turn
	faithful render.Palette // nil until it is needed
}

func newMapping(ctx context.Context, placed *som.Model, steps hyperspectral.Steps, images []modelfile.Image) *mapping {
	mapped := &mapping{
		fingerprint: fingerprint.Matrix(placed.Weights), seal: sealOf(placed), steps: steps,
		limits: limits.Of(ctx), turn: parallel.NewTurn(),
	}
	for i, image := range images {
		if len(images) > 1 && image.Info.Name == "" {
			image.Info.Name = cubeinfo.Stem(image.Info, i)
		}
		mapped.images = append(mapped.images, &mappedImage{Image: image, first: len(mapped.bmu)})
		if i == 0 {
			mapped.bmu = slices.Clip(image.BMU)
		} else {
			mapped.bmu = append(mapped.bmu, image.BMU...)
		}
	}
	for _, image := range mapped.images {
		image.BMU = mapped.bmu[image.first:][:len(image.BMU)]
	}
	return mapped
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// sealOf is a checksum that is quick enough to test on every use.
func sealOf(m *som.Model) uint32 {
	seal := crc32.Checksum(fmt.Append(nil, m.Lattice), castagnoli)
	seal = crc32.Update(seal, castagnoli, dtype.Bytes(m.BMU))
	seal = crc32.Update(seal, castagnoli, dtype.Bytes(m.Distances))
	if m.Weights == nil {
		return seal
	}
	weights := m.Weights.RawMatrix()
	seal = crc32.Update(seal, castagnoli, fmt.Append(nil, weights.Rows, weights.Cols))
	return crc32.Update(seal, castagnoli, dtype.Bytes(weights.Data))
}

// Check returns an error if the model has no SOM, or has a part that does not belong with it.
// Every method that needs those calls it.
func (m *SOMRPMModel) Check() error {
	switch {
	case m == nil || m.SOM == nil:
		return ErrNotFitted
	case m.mapped == nil:
		if err := m.SOM.Check(); err != nil {
			return err
		}
	case sealOf(m.SOM) != m.mapped.seal:
		return fmt.Errorf("%w: its SOM was changed after its pixels and colours were made from it", ErrMismatch)
	}
	if err := m.checkParts(); err != nil {
		return fmt.Errorf("%w: %w", ErrMismatch, err)
	}
	return m.DefaultScheme.Check()
}

func (m *SOMRPMModel) checkParts() error {
	fingerprint := m.fingerprint()
	neurons, channels := m.SOM.Weights.Dims()
	for rigidity, layout := range m.RPMModels {
		switch err := layout.Check(); {
		case err != nil:
			return err
		case layout.Fingerprint != fingerprint || layout.Positions.RawMatrix().Rows != neurons:
			return fmt.Errorf("the RPM of rigidity %v was fitted to other weights", rigidity)
		case !sameRigidity(layout.Options.Rigidity, rigidity):
			return fmt.Errorf("the RPM under rigidity %v has rigidity %v", rigidity, layout.Options.Rigidity)
		}
	}
	if m.Segmentation != nil && m.Segmentation.Fingerprint != fingerprint {
		return errors.New("the segments are those of another SOM")
	}
	if m.Novelty != nil {
		if err := (*misfit.Baseline)(m.Novelty).Check(neurons, channels); err != nil {
			return err
		}
	}
	return m.Segmentation.Check(neurons)
}

func (m *SOMRPMModel) fingerprint() string {
	if m.mapped != nil {
		return m.mapped.fingerprint
	}
	return fingerprint.Matrix(m.SOM.Weights)
}

func (m *SOMRPMModel) images() []*mappedImage {
	if m == nil || m.mapped == nil {
		return nil
	}
	if m.resized != nil {
		return m.resized
	}
	return m.mapped.images
}

// snapshot returns a copy that no later change to the model's fields, or to its map of RPMs, reaches.
func (m *SOMRPMModel) snapshot() *SOMRPMModel {
	copied := *m
	copied.RPMModels = maps.Clone(m.RPMModels)
	return &copied
}

// ID tells one fit, or application, from any other. RPMs, regions and segments do not affect it.
func (m *SOMRPMModel) ID() string {
	switch {
	case m.SOM == nil || m.SOM.Weights == nil:
		return ""
	case len(m.images()) == 0:
		return modelfile.ID(m.fingerprint(), "")
	}
	return modelfile.ID(m.fingerprint(), m.images()[0].Value)
}

// Info describes the model's cube, in its original channels. Its unmasked pixels are the SOM's samples, and its
// LeftOut has the dirty ones. Of several images, it has only the channels that they share, and no Shape.
func (m *SOMRPMModel) Info() hyperspectral.Info {
	images := m.images()
	switch {
	case len(images) == 1:
		return images[0].Info.Clone()
	case len(images) > 1:
		first := images[0].Info.Clone()
		return hyperspectral.Info{
			Channels: first.Channels, Labels: first.Labels, LabelKind: first.LabelKind, BadChannels: first.BadChannels,
			Polarity: first.Polarity, Reading: hyperspectral.Reading{Binning: first.Reading.Binning},
		}
	case m.SOM != nil && m.SOM.Weights != nil:
		return hyperspectral.Info{Channels: m.SOM.Weights.RawMatrix().Cols}
	}
	return hyperspectral.Info{}
}

// Steps returns the fitted preprocessing that turned the cube's spectra into those that the SOM saw.
func (m *SOMRPMModel) Steps() hyperspectral.Steps {
	if m.mapped == nil {
		return nil
	}
	return m.mapped.steps.Clone()
}

// Rigidities lists the keys of RPMModels: the default, and then the others in ascending order. The default is the
// first that was fitted or, of those that a program put there itself, 0 or else the lowest.
func (m *SOMRPMModel) Rigidities() []float64 {
	all := slices.Sorted(maps.Keys(m.RPMModels))
	first := max(slices.Index(all, 0), 0)
	if m.firstRigidity != nil && m.RPMModels[*m.firstRigidity] != nil {
		first = slices.Index(all, *m.firstRigidity)
	}
	if len(all) == 0 {
		return nil
	}
	return slices.Concat(all[first:first+1], all[:first], all[first+1:])
}

// Rigidity returns p in the form that options take, where nil means the model's default.
func Rigidity(p float64) *float64 { return &p }

func sameRigidity(a, b float64) bool { return rpmrule.RoundRigidity(a) == rpmrule.RoundRigidity(b) }

// rigidity returns the key of an RPM, give or take rounding, or that of the default one for nil.
func (m *SOMRPMModel) rigidity(wanted *float64) (float64, error) {
	all := m.Rigidities()
	switch {
	case len(all) == 0:
		return 0, errors.New("the model has no RPM yet")
	case wanted == nil:
		return all[0], nil
	case slices.Contains(all, *wanted):
		return *wanted, nil
	}
	if i := slices.IndexFunc(all, func(p float64) bool { return sameRigidity(p, *wanted) }); i >= 0 {
		return all[i], nil
	}
	return 0, fmt.Errorf("the model has no RPM of rigidity %v, only %v", *wanted, all)
}

// layouts returns the RPMs in the order of Rigidities.
func (m *SOMRPMModel) layouts() (layouts []*rpm.Model) {
	for _, rigidity := range m.Rigidities() {
		layouts = append(layouts, m.RPMModels[rigidity])
	}
	return layouts
}

// String summarises the model in a few lines.
func (m SOMRPMModel) String() string {
	if m.SOM == nil {
		return "SOM-RPM model: not fitted"
	}
	var lines []string
	for _, image := range m.Images() {
		lines = append(lines, image.String())
	}
	if steps := m.Steps(); len(steps) > 0 {
		lines = append(lines, "Preprocessing: "+steps.String())
	}
	lines = append(lines, m.SOM.String())
	for _, layout := range m.layouts() {
		lines = append(lines, layout.String())
	}
	for _, region := range m.regions {
		lines = append(lines, region.String())
	}
	return strings.Join(lines, "\n")
}
