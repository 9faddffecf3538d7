package explore

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/internal/design"
	"github.com/somrpm/somrpm/internal/moderated"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/study"
)

const designName = "design.csv"

// groups tests groups of samples, and gives the leading results or else the file that the query names.
func (r request) groups() (any, error) {
	samples, err := r.design()
	switch {
	case err != nil:
		return nil, err
	case r.query.Get("file") == designName:
		return r.writeDesign(samples)
	}
	c, err := r.compareGroups(samples)
	if err != nil {
		return nil, err
	}
	view, _, err := r.view()
	if err != nil {
		return nil, err
	}
	files, err := report.Groups(r.ctx, r.model, r.cubes, c, report.IonOptions{Slice: view.Slice})
	if err != nil {
		return nil, err
	}
	if r.query.Has("file") {
		return r.pickFile(files)
	}
	figures, err := drawAll(r.ctx, files, r.groupFigures(c)...)
	return object{
		"summary": headline(c), "notes": append([]string{}, c.Notes...),
		"header": []string{"Region", "Channel", "Group", "Fold change vs " + c.Groups[0] + " (95% CI)", "p", "q"},
		"tests":  leadingTests(c), "figures": figures,
	}, err
}

// groupFigures names those that report.Groups has: it gives each of the first three channels one of its own.
func (r request) groupFigures(c *study.GroupComparison) []string {
	const mostIons = 3
	names, channels := []string{"volcano", "group-means"}, map[int]bool{}
	for _, t := range c.Channels {
		if !channels[t.Channel] && len(channels) < mostIons && !r.image.Info().Shape.IsTable() {
			channels[t.Channel] = true
			names = append(names, fmt.Sprint("group-ion-", len(channels)))
		}
	}
	return names
}

// design takes the query's group and batch for each of the model's samples. One with no group is left out.
func (r request) design() (samples design.Design, _ error) {
	images, groups, batches := r.model.Images(), r.query["group"], r.query["batch"]
	if len(groups) != len(images) || len(batches) != len(images) {
		return nil, fmt.Errorf("give a group and a batch, which may be empty, for each of the %d samples", len(images))
	}
	plain := func(text string) string { return strings.Join(strings.Fields(text), " ") } // as in a design's file
	for i, image := range images {
		if group := plain(groups[i]); group != "" {
			samples = append(samples, design.Sample{Name: image.Name(), Group: group, Batch: plain(batches[i])})
		}
	}
	if samples == nil {
		return nil, errors.New("no sample has a group yet")
	}
	return samples, nil
}

func (r request) compareGroups(samples design.Design) (*study.GroupComparison, error) {
	if r.cube == nil {
		return nil, errNoCube
	}
	opts := study.GroupOptions{
		Groups: map[string]string{}, Batches: map[string]string{},
		Reference: r.query.Get("reference"), Regions: r.query["name"], Raw: r.query.Get("raw") == "true",
	}
	for _, s := range samples {
		opts.Groups[s.Name], opts.Batches[s.Name] = s.Group, s.Batch
	}
	compare := func() (*study.GroupComparison, error) { return study.CompareGroups(r.ctx, r.model, r.cubes, opts) }
	return recall(r, &r.explorer.findings.groups, compare, opts, regionsVersion(r.model))
}

// leadingTests returns the discoveries, but no fewer tests than the command prints, in its order and figures.
func leadingTests(c *study.GroupComparison) (tests []object) {
	const fewest, most = 8, 50
	all := slices.Concat(c.Channels, c.Shares)
	slices.SortStableFunc(all, func(a, b study.GroupTest) int { return cmp.Compare(a.P, b.P) })
	for i, t := range all[:min(len(all), most)] {
		g, isDiscovery := t.Furthest, t.Q < moderated.Level
		if i >= fewest && !isDiscovery {
			break
		}
		tests = append(tests, object{
			"region": t.Region, "channel": t.Channel, "label": sheet.ShortLabel(t.Label), "group": c.Groups[g],
			"fold": fmt.Sprintf("%.3g (%.3g to %.3g)", t.Folds[g], t.Low[g], t.High[g]),
			"p":    fmt.Sprintf("%.2g", t.P), "q": fmt.Sprintf("%.2g", t.Q), "isDiscovery": isDiscovery,
		})
	}
	return tests
}

// readDesign takes a design's file, and gives the group and batch of each of the model's samples.
func (r request) readDesign() (any, error) {
	var names []string
	for _, image := range r.model.Images() {
		names = append(names, image.Name())
	}
	samples, err := design.Read(r.body)
	if err == nil {
		samples, err = samples.Among(names)
	}
	groups, batches := make([]string, len(names)), make([]string, len(names))
	for _, s := range samples {
		if i := slices.Index(names, s.Name); i >= 0 {
			groups[i], batches[i] = s.Group, s.Batch
		}
	}
	return object{"group": groups, "batch": batches}, err
}

// writeDesign gives the file that the command takes.
func (r request) writeDesign(samples design.Design) (file, error) {
	var content bytes.Buffer
	out := sheet.NewCSV(&content, "sample", "group", "batch")
	for _, s := range samples {
		out.Row(s.Name, s.Group, s.Batch)
	}
	err := out.Flush()
	return r.attachment(designName, content.Bytes()), err
}
