package report

import (
	"context"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeset"
	"github.com/somrpm/somrpm/internal/export"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/moderated"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/study"
)

// Groups returns the tables, charts and ion images of a comparison of groups of a model's samples.
func Groups(
	ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes, c *study.GroupComparison, ions IonOptions,
) (*Files, error) {
	volcano, means, err := chart.Groups(c)
	if err != nil {
		return nil, err
	}
	bound, err := m.Bind(ctx, cubes...)
	if err != nil {
		return nil, err
	}
	fs := newFiles(ledger.Comparison, "of groups", m).whole()
	fs.inputs, fs.parts = cubeset.Files(cubes), partsNamed(m, c.Regions...)
	fs.json("groups.json", groupSummary(c))
	fs.plain("groups.csv", func(w io.Writer) error { return export.GroupChannels(w, c) })
	fs.plain("group-shares.csv", func(w io.Writer) error { return export.GroupShares(w, c) })
	addDrawing(fs, "volcano", func(context.Context) (*chart.Figure, error) { return volcano, nil })
	addDrawing(fs, "group-means", func(context.Context) (*chart.Figure, error) { return means, nil })
	return fs, fs.groupIons(ctx, new(*m), bound.Cubes(), c, ions)
}

func groupSummary(c *study.GroupComparison) map[string]any {
	var samples []map[string]any
	for i, name := range c.Samples {
		samples = append(samples, map[string]any{"name": name, "group": c.Groups[c.GroupOf[i]], "gain": c.Gains[i]})
		if c.Batches != nil {
			samples[i]["batch"] = c.Batches[i]
		}
	}
	return map[string]any{
		"samples": samples, "groups": c.Groups, "reference": c.Groups[0], "basis": c.Basis,
		"tests": len(c.Channels) + len(c.Shares), "notes": append([]string{}, c.Notes...),
	}
}

// groupIons adds a figure of each of the leading channels in all the samples, with their gains taken out.
func (fs *Files) groupIons(
	ctx context.Context, m *somrpm.SOMRPMModel, own hyperspectral.Cubes, c *study.GroupComparison, opts IonOptions,
) error {
	const mostIons = 3
	var channels []int
	var tests []study.GroupTest // the best of each channel
	for _, t := range c.Channels {
		if len(channels) < mostIons && !slices.Contains(channels, t.Channel) {
			channels, tests = append(channels, t.Channel), append(tests, t)
		}
	}
	samples, evened := samplesOf(m), make(hyperspectral.Cubes, len(c.Samples))
	for i, name := range c.Samples {
		j := slices.IndexFunc(samples, func(s sample) bool { return s.name == name })
		if j < 0 {
			return fmt.Errorf("the comparison is of another model, with a sample %q", name)
		} else if samples[j].Shape.IsTable() {
			return nil
		}
		scale := slices.Repeat([]float64{1 / c.Gains[i]}, own[j].Channels)
		var err error
		evened[i], err = steplist.InOriginalChannels(
			ctx,
			own[j],
			hyperspectral.Steps{{Kind: hyperspectral.Standardise, Scale: scale}},
		)
		if err != nil {
			return err
		}
	}
	var basis hyperspectral.Steps
	if c.IsBaselineCorrected {
		basis = steplist.Correction(m.Steps())
	}
	painted := once(func(ctx context.Context) (*[][]markerIon, error) {
		ions, err := paintIons(ctx, m, evened, basis, channels, opts)
		return &ions, err
	})
	for rank := range channels {
		addDrawingFrom(fs, fmt.Sprint("group-ion-", rank+1), painted, func(ions *[][]markerIon) (*chart.Figure, error) {
			sheet := groupSheet(c, *ions, rank)
			sheet.Title += verdictOn(tests[rank])
			return sheet.Figure()
		})
	}
	return checkSlice(samples, opts.Slice)
}

// verdictOn keeps the picture of a channel that only ranks high from passing for a finding.
func verdictOn(t study.GroupTest) string {
	if t.Q < moderated.Level {
		return fmt.Sprintf("; q < %g in %s", moderated.Level, t.Region)
	}
	return fmt.Sprintf("; not significant (lowest q = %.2g)", t.Q)
}

// groupSheet starts each group on a row of its own.
func groupSheet(c *study.GroupComparison, ions [][]markerIon, rank int) chart.Sheet {
	const mostColumns = 6
	sheet, rows := chart.Sheet{OneScale: true}, make([][]chart.Panel, len(c.Groups))
	for i, g := range c.GroupOf {
		panel := ions[i][rank].panel
		sheet.Title = panel.Title
		panel.Title = fmt.Sprintf("%s (%s)", c.Samples[i], c.Groups[g])
		rows[g] = append(rows[g], panel)
		sheet.Columns = min(max(sheet.Columns, len(rows[g])), mostColumns)
	}
	if slices.ContainsFunc(c.Gains, func(gain float64) bool { return gain != 1 }) {
		sheet.Title += ", at equal gain"
	}
	gap := chart.Panel{Picture: image.NewNRGBA(image.Rect(0, 0, 1, 1))}
	for _, row := range rows {
		for len(sheet.Panels)%sheet.Columns != 0 {
			sheet.Panels = append(sheet.Panels, gap)
		}
		sheet.Panels = append(sheet.Panels, row...)
	}
	return sheet
}
