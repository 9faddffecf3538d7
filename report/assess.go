package report

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/npyio"
	"github.com/somrpm/somrpm/internal/page"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/study"
)

// assess is study.Assess, but takes the scores from the folder of the model's fit if they are there, and are those of
// the model as it now is. That folder is the one that holds Model, or else this one.
func (f Folder) assess(ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes) (page.Contents, error) {
	if err := m.Check(); err != nil {
		return page.Contents{}, err
	}
	home := f.Dir
	if f.Model != "" {
		home = filepath.Dir(f.Model)
	}
	if recalled, err := recall(home, m); err == nil {
		return recalled, nil
	}
	a, err := study.Assess(ctx, m, cubes)
	if err != nil {
		return page.Contents{}, err
	}
	return page.Contents{Assessment: a, Unusual: slices.Concat(placesOf(a)...)}, nil
}

// placesOf returns each image's strongest clusters of unusual pixels.
func placesOf(a *study.Assessment) (places [][]page.Place) {
	for _, image := range a.Images {
		prefix := ""
		if len(a.Images) > 1 {
			prefix = image.Name() + ", "
		}
		places = append(places, page.Places(image.Novelty, image.Info().RowNames, prefix))
	}
	return places
}

func recall(dir string, m *somrpm.SOMRPMModel) (none page.Contents, _ error) {
	if dir == "" {
		return none, fs.ErrNotExist
	}
	state, images := stateOf(m).Only(modelfile.ScoresPart), m.Images()
	var saved struct {
		sampleSummary
		study.Causes
		Fidelity   *metrics.Fidelity
		Brightness *float64
		Samples    []sampleSummary
	}
	text, err := os.ReadFile(ledger.Current(dir, summaryName, state))
	if err := cmp.Or(err, json.Unmarshal(text, &saved)); err != nil {
		return none, err
	}
	if len(images) == 1 {
		saved.Samples = []sampleSummary{saved.sampleSummary}
	}
	listsChance := len(saved.Unusual) > saved.Places // as the report of a model of format 2 does
	if len(saved.Samples) != len(images) || saved.Fidelity == nil || listsChance {
		return none, fs.ErrNotExist
	}
	a := &study.Assessment{
		Model:      new(*m),
		Fidelity:   saved.Fidelity,
		Causes:     saved.Causes,
		Speckle:    saved.Speckle,
		Unfamiliar: saved.Unfamiliar,
	}
	for i, image := range images {
		scores := &novelty.Map{
			Shape: image.Info().Shape, Flagged: saved.Samples[i].Unfamiliar, Brightness: saved.Brightness,
			Places: saved.Samples[i].Places,
		}
		path := ledger.Current(dir, sampleDir(image.Name(), len(images))+noveltyName, state)
		if scores.Scores, err = readScores(path, scores.Shape.Pixels()); err != nil {
			return none, err
		}
		a.Images = append(a.Images, study.ImageAssessment{Image: image, Speckle: saved.Samples[i].Speckle, Novelty: scores})
	}
	return page.Contents{Assessment: a, Unusual: saved.Unusual}, nil
}

func readScores(path string, pixels int) ([]float32, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	header, err := npyio.ReadHeader(f)
	if err != nil || tabular.Volume(header.Shape) != int64(pixels) {
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	scores := make([]float32, pixels)
	return scores, header.Visit(f, func(pixel int, v float64) { scores[pixel] = float32(v) })
}
