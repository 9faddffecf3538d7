// Study goes from two samples to a table of what differs. It makes a control and a treated
// sample, fits one model to both, and segments it. It writes into out/study.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/study"
)

func main() {
	if err := run(context.Background(), filepath.Join("out", "study")); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string) error {
	files := cubefile.Paths{filepath.Join(dir, "control.npy"), filepath.Join(dir, "treated.npy")}
	if err := makeSamples(ctx, files[0], files[1]); err != nil {
		return err
	}
	cubes, err := files.OpenAll(ctx, hyperspectral.Reading{})
	if err != nil {
		return err
	}
	defer cubes.Close()
	steps := hyperspectral.Steps{{Kind: hyperspectral.Denoise}, {Kind: hyperspectral.TIC}, {Kind: hyperspectral.Sqrt}}
	m, err := somrpm.FitTogether(ctx, cubes, somrpm.Recipe{Steps: steps})
	if err != nil {
		return err
	}

	segments, err := study.Segment(ctx, m, segment.Options{}, cubes...)
	if err != nil {
		return err
	}
	chemistry, err := segments.Describe(ctx, cubes, study.DescribeOptions{})
	if err != nil {
		return err
	}
	fmt.Println(chemistry)
	figures, err := report.Segments(ctx, chemistry, cubes, report.SegmentOptions{})
	if err != nil {
		return err
	}
	if _, err := (report.Folder{Dir: dir}).Write(ctx, figures); err != nil {
		return err
	}

	// Like is set against like. The drug gives the treated cytoplasm a segment of its own, beside the control's.
	if _, err := segments.Keep(m); err != nil {
		return err
	}
	if _, err := m.MergeROI("cytoplasm", "segment 2", "segment 3"); err != nil {
		return err
	}
	comparison, err := study.Compare(ctx, m, cubes, study.CompareOptions{Within: "cytoplasm"}, "treated", "control")
	if err != nil {
		return err
	}
	fmt.Println(comparison)
	return nil
}

// makeSamples saves two phantoms. In the treated one, a drug has gathered in the cytoplasm.
func makeSamples(ctx context.Context, controlPath, treatedPath string) error {
	const drugChannel, drugCounts = 60, 15
	if err := os.MkdirAll(filepath.Dir(controlPath), 0o777); err != nil {
		return err
	}
	control, err := hyperspectral.NewPhantom(hyperspectral.PhantomOptions{})
	if err != nil {
		return err
	}
	if err := cubefile.Save(ctx, controlPath, control.Cube); err != nil {
		return err
	}
	treated, err := hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 96, Cols: 144})
	if err != nil {
		return err
	}
	info := treated.Cube.Info()
	values := make([]float64, info.Shape.Pixels()*info.Channels)
	if err := treated.Cube.ReadPixels(values, 0); err != nil {
		return err
	}
	for pixel, phase := range treated.Truth {
		if treated.Phases[phase] == "cytoplasm" {
			values[pixel*info.Channels+drugChannel] += drugCounts
		}
	}
	dosed, err := hyperspectral.New(values, info.Shape[0], info.Shape[1], info.Channels)
	if err != nil {
		return err
	}
	if dosed, err = dosed.WithInfo(info); err != nil {
		return err
	}
	return cubefile.Save(ctx, treatedPath, dosed)
}
