package report

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/cubeset"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/export"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/npyio"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/scope"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/study"
)

// SegmentOptions are the settings of Segments.
type SegmentOptions struct {
	IonOptions
	// Show names the segments that a volume's overviews show. By default they show all.
	Show []string `json:"show,omitempty"`
}

// KeepSegments puts segments into the saved Model, as their Keep does, and writes their files and report.html.
// If any of those cannot be made, or the model's segments have changed meanwhile, it changes nothing.
func (f Folder) KeepSegments(
	ctx context.Context, c *study.Chemistry, cubes hyperspectral.Cubes, opts SegmentOptions,
) error {
	files, err := Segments(ctx, c, cubes, opts)
	if err != nil {
		return err
	}
	if f.Model == "" {
		return errors.New("the folder names no model to keep the segments in")
	}
	segmented := c.Model()
	earlier := regions.Digest(segmented.Segmentation)
	if _, err := c.Keep(segmented); err != nil {
		return err
	}
	page, err := f.assessedPage(ctx, segmented, cubes, c, files)
	if err != nil {
		return err
	}
	all := *files
	all.list = slices.Concat(files.list, page.list)
	_, err = f.write(ctx, &all, func() error {
		_, err := somrpm.Update(ctx, f.Model, func(m *somrpm.SOMRPMModel) error {
			if m.ID() != segmented.ID() || regions.Digest(m.Segmentation) != earlier {
				return fault.Named(f.Model, ErrChanged)
			}
			_, err := c.Keep(m)
			return err
		})
		return err
	})
	return err
}

// Segments returns the class maps, areas, spectra and markers of segments, and for a volume their curves against depth.
func Segments(
	ctx context.Context, c *study.Chemistry, cubes hyperspectral.Cubes, opts SegmentOptions,
) (*Files, error) {
	if c == nil {
		return nil, errors.New("there are no segments")
	}
	m := c.Model()
	m.Segmentation = c.Segmentation
	bound, errCubes := m.Bind(ctx, cubes...)
	shares, err := c.Shares()
	if err := cmp.Or(errCubes, err); err != nil {
		return nil, err
	}
	fs := newFiles(ledger.Segments, "", m).whole()
	fs.inputs, fs.parts = cubeset.Files(cubes), []string{modelfile.SegmentsPart}
	fs.json("segments.json", segmentsSummary(c, shares))
	fs.plain("markers.csv", func(w io.Writer) error { return export.SegmentMarkers(w, c) })
	fs.plain("segment-spectra.csv", func(w io.Writer) error { return export.SegmentSpectra(w, c) })
	// The charts leave out the pixels that are in no segment, which have no spectrum to compare.
	count, pooled := len(c.Segmentation.Segments), scope.Pooled(len(m.Images()))
	addDrawing(fs, "segment-spectra", func(context.Context) (*chart.Figure, error) {
		return chart.Spectra(scoped(c.Spectra[:count], pooled)...)
	})
	fs.shares("areas", func(context.Context) (*study.Shares, error) { return shares, nil })
	if len(c.Segmentation.Evidence) > 0 {
		addDrawingOf(fs, "evidence", chart.Evidence, c.Segments)
	}
	if c.Segmentation.Confusion != nil {
		addDrawingOf(fs, "class-confusion", chart.ClassConfusion, c.Segments)
	}
	keys, err := fs.classMaps(c.Segments, opts)
	if err != nil {
		return nil, err
	}
	set := markerSet{keys[:count], c.Contrasts[:count], c.Normalisation, pooled}
	return fs, fs.markers("marker-", m, bound.Cubes(), set, opts.IonOptions)
}

// classMaps returns their legend.
func (fs *Files) classMaps(s *study.Segments, opts SegmentOptions) (keys []chart.Key, err error) {
	m := s.Model()
	images, samples := m.Images(), samplesOf(m)
	var all []lazyImage
	fs.eachSample(samples, func(i int, own sample) {
		classes, errAll := chart.ClassMapOf(s, images[i])
		chosen, errChosen := chart.ClassMapOf(s, images[i], opts.Show...)
		all, keys, err = append(all, ready(classes)), classes.Legend, cmp.Or(err, errAll, errChosen)
		fs.plain("segments.npy", func(w io.Writer) error {
			labels, err := s.Labels(own.name)
			if err != nil {
				return err
			}
			return npyio.Write(w, dtype.Int32, own.Shape, func(pixel int) float64 { return float64(labels[pixel]) })
		})
		fs.slices("segments", own.Shape, hyperspectral.Slice{}, ready(classes))
		fs.figure("segments-figure", ready(classes), opts.Slice)
		fs.overviews("segment-", "", own.Shape, ready(chosen), opts.Slice)
		fs.confidence(s.Segmentation.Confidence, images[i], opts.Slice)
		if own.Shape.IsVolume() {
			err = cmp.Or(err, fs.segmentDepths(s, keys, images[i]))
		}
	})
	fs.sideBySide("segment-samples", samples, all, opts.Slice)
	return keys, err
}

func (fs *Files) confidence(byNeuron []float64, image *somrpm.Image, slice hyperspectral.Slice) {
	if byNeuron == nil {
		return
	}
	shown := chart.Image{
		Sample: image.Name(), Title: "Confidence in the class", Info: image.Info(),
		Scale: &render.Scale{High: 1, Unit: "Confidence"},
	}
	shown.Values = func(pixel int) float64 {
		if k := image.Neuron(pixel); k >= 0 {
			return byNeuron[k]
		}
		return math.NaN()
	}
	fs.plain(
		"confidence.npy",
		func(w io.Writer) error { return npyio.Write(w, dtype.Float32, shown.Info.Shape, shown.Values) },
	)
	fs.figure("confidence", ready(shown.InRamp("")), slice)
}

// segmentDepths adds each segment's share of each depth of a volume.
func (fs *Files) segmentDepths(s *study.Segments, keys []chart.Key, image *somrpm.Image) (err error) {
	info, curves := image.Info(), make([][]float64, len(s.Names))
	for i := 0; i < len(curves) && err == nil; i++ {
		curves[i], err = slicing.DepthMeans(
			info,
			func(pixel int) float64 { return npyio.Bit(s.Of[image.Neuron(pixel)] == i) },
		)
	}
	fs.plain("segment-depths.csv", func(w io.Writer) error { return export.Depths(w, info, s.Names, curves) })
	addDrawing(fs, "segment-depths", func(context.Context) (*chart.Figure, error) {
		return chart.DepthCurves(image.Name()+": Segments by depth", "Fraction of the pixels", info.PixelDepth, keys, curves)
	})
	return err
}

func segmentsSummary(c *study.Chemistry, shares *study.Shares) map[string]any {
	found := c.Segmentation
	var segments []map[string]any
	for i, s := range found.Segments {
		pixels := 0
		for _, image := range shares.Images {
			pixels += image.Pixels[i]
		}
		segments = append(segments, map[string]any{
			"segment": s.Number, "name": s.Name, "colour": colours.Hex(s.Colour), "pixels": pixels, "rare": s.Rare,
			"check": s.Check,
		})
	}
	summary := map[string]any{
		"count": len(segments), "segments": segments, "basis": steplist.Basis(c.Normalisation),
		"notes": append([]string{}, found.Notes...), "held_out": found.HeldOut,
	}
	if found.Confusion == nil {
		isChosen := (found.Common > 0 || found.HeldOut != "") && found.Options.Count == 0
		summary["count_chosen"], summary["evidence"] = isChosen, found.Evidence
		return summary
	}
	summary["confusion"] = found.Confusion
	summary["accuracy"], summary["balanced_accuracy"] = c.Accuracy()
	return summary
}
