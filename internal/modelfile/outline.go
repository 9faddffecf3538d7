package modelfile

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/fingerprint"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/segment"
)

// An Outline is what a model's file says of it, short of its arrays.
type Outline struct {
	ID           string
	Regions      []*roi.Region
	Segmentation *segment.Segmentation
	// Scheme and RPM, which may be nil, give the default colours.
	Scheme  render.Scheme
	RPM     *rpm.Model
	Novelty *misfit.Baseline
}

// ID tells one fit, or application, from any other, by the fingerprints of its SOM and of its first cube.
func ID(som, cube string) string { return fmt.Sprintf("%.12s%.12s", som, cube) }

// Peek returns a saved model's outline, in little time and memory however large the model is.
func Peek(ctx context.Context, path string) (Outline, error) {
	f, size, err := fault.OpenFile(path)
	if err != nil {
		return Outline{}, err
	}
	defer f.Close()
	file, described, err := open(ctx, f, size)
	if err != nil {
		return Outline{}, fault.Named(path, err)
	}
	if described.SOM.Fingerprint == "" { // version 1 kept it only with an RPM or a region
		trained, err := file.codebook(described)
		if err != nil {
			return Outline{}, fault.Named(path, Damaged(err))
		}
		described.SOM.Fingerprint = fingerprint.Matrix(trained.Weights)
	}
	return described.outline(), nil
}

// Outline returns what Peek would of the file.
func (c *Contents) Outline() Outline { return c.manifest().outline() }

func (described manifest) outline() Outline {
	return Outline{
		ID: ID(described.SOM.Fingerprint, described.Value), Regions: described.Regions,
		Segmentation: described.Segmentation, Scheme: described.DefaultScheme,
		RPM: append(slices.Clone(described.RPM), nil)[0], Novelty: described.Novelty,
	}
}

// The parts of a model that results can show, and that can change.
const (
	// SegmentsPart is which neurons each segment has.
	SegmentsPart = "segments"
	// ScoresPart is what fidelity, speckle and novelty are measured from.
	ScoresPart = "scores"
)

// RegionPart is a region's pixels.
func RegionPart(r *roi.Region) string { return fmt.Sprint("region ", r.ID) }

// State returns the version of each part. A new name changes none, since it makes no result false.
func (o Outline) State() ledger.State {
	parts := map[string]string{ScoresPart: regions.Digest(cmp.Or(o.Scheme, render.CIELAB), o.RPM, o.Novelty)}
	for _, r := range o.Regions {
		pixels := regions.Digest(append([]int{}, r.Neurons...))
		if r.Options.Type == roi.Selection {
			pixels = regions.Digest(r.Shapes, r.Options.Invert)
		}
		parts[RegionPart(r)] = pixels
	}
	if o.Segmentation != nil {
		neurons := map[int][]int{}
		for _, s := range o.Segmentation.Segments {
			neurons[s.Number] = append([]int{}, s.Neurons...)
		}
		parts[SegmentsPart] = regions.Digest(neurons)
	}
	return ledger.State{Model: o.ID, Parts: parts}
}
