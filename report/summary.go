package report

import (
	"cmp"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/page"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

const summaryName = "report.json"

// A summary is report.json. Scripts depend on its names.
type summary struct {
	som.Errors
	study.Causes
	Version    string             `json:"version"`
	Fidelity   *metrics.Fidelity  `json:"fidelity,omitempty"` // of similarity.png
	Speckle    float64            `json:"speckle"`
	LeftOut    page.LeftOut       `json:"left_out"`
	Seconds    seconds            `json:"seconds"`
	Settings   settings           `json:"settings"`
	Cube       hyperspectral.Info `json:"cube"`
	Unfamiliar float64            `json:"unfamiliar"`           // the share that novelty flags
	Brightness *float64           `json:"brightness,omitempty"` // of an applied cube, over the training data's
	Places     int                `json:"places"`
	Unusual    []page.Place       `json:"unusual,omitempty"`
	SeedKept   uint64             `json:"seed_kept"`
	Pixels     int                `json:"pixels"`
	RPM        []rpmSummary       `json:"rpm"`
	History    []som.Errors       `json:"history"`
	// Samples has each of several images. The counts above are then their sums, and Cube is the first.
	Samples []sampleSummary `json:"samples,omitempty"`
}

type sampleSummary struct {
	Name       string             `json:"name"`
	Cube       hyperspectral.Info `json:"cube"`
	Pixels     int                `json:"pixels"`
	LeftOut    page.LeftOut       `json:"left_out"`
	Speckle    float64            `json:"speckle"`
	Unfamiliar float64            `json:"unfamiliar"`
	Places     int                `json:"places"`
	Unusual    []page.Place       `json:"unusual,omitempty"`
}

// briefly leaves out of a description what is long, or is said elsewhere.
func briefly(cube hyperspectral.Info) hyperspectral.Info {
	cube.Labels, cube.Reading.Binning.Bins, cube.LeftOut, cube.RowNames = nil, nil, nil, nil
	return cube
}

type seconds struct {
	Read float64 `json:"read"`
	SOM  float64 `json:"som"`
	RPM  float64 `json:"rpm"`
}

// somSettings sheds the methods of som.Options, so that its fields can sit beside others in JSON.
type somSettings som.Options

type settings struct {
	somSettings
	Scheme        render.Scheme       `json:"scheme"`
	Preprocessing hyperspectral.Steps `json:"preprocessing"`
	KeepOutliers  bool                `json:"keep_outliers"`
}

type rpmSummary struct {
	Rigidity       float64           `json:"rigidity"`
	Fidelity       *metrics.Fidelity `json:"fidelity,omitempty"`
	Settings       rpm.Options       `json:"settings"`
	FlatEnergy     []float64         `json:"flat_energy"`
	ToroidalEnergy []float64         `json:"toroidal_energy"`
}

func (r *run) summary() summary {
	m, a := r.model, r.assessment
	origin, recipe, places := m.Origin, m.Recipe(), placesOf(a)
	s := summary{
		Errors:   m.SOM.Errors,
		Causes:   a.Causes,
		Version:  origin.Version,
		Fidelity: a.Fidelity,
		Speckle:  a.Speckle,
		Seconds:  seconds{origin.ReadTime.Seconds(), origin.SOMTime.Seconds(), origin.RPMTime.Seconds()},
		Settings: settings{
			somSettings(m.SOM.Options),
			cmp.Or(m.DefaultScheme, render.CIELAB),
			recipe.Steps,
			recipe.KeepOutliers,
		},
		Cube:       briefly(a.Images[0].Info()),
		SeedKept:   m.SOM.Seed,
		Pixels:     len(m.SOM.BMU),
		LeftOut:    page.LeftOutOf(a.Images...),
		Unfamiliar: a.Unfamiliar,
		Brightness: a.Images[0].Novelty.Brightness,
		Unusual:    slices.Concat(places...),
		RPM:        []rpmSummary{},
		History:    m.SOM.History,
	}
	s.LeftOut.Channels = append(s.LeftOut.Channels, steplist.Dead(m.Steps())...)
	slices.Sort(s.LeftOut.Channels)
	for _, image := range a.Images {
		s.Places += image.Novelty.Places
	}
	for i := 0; i < len(a.Images) && len(a.Images) > 1; i++ {
		image := a.Images[i]
		s.Samples = append(s.Samples, sampleSummary{
			Name: image.Name(), Cube: briefly(image.Info()), Pixels: image.Info().Measured(), LeftOut: page.LeftOutOf(image),
			Speckle: image.Speckle, Unfamiliar: image.Novelty.Flagged, Places: image.Novelty.Places, Unusual: places[i],
		})
	}
	for i, rigidity := range r.rigidities {
		layout := m.RPMModels[rigidity]
		flat := append([]float64{}, layout.FlatEnergy...) // never null
		s.RPM = append(s.RPM, rpmSummary{rigidity, nil, layout.Options, flat, layout.ToroidalEnergy})
		if !r.isFaithful {
			s.RPM[i].Fidelity = r.fidelities[i]
		}
	}
	return s
}
