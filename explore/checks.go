package explore

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/page"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/study"
)

// checks says how far to trust the map.
func (r request) checks() (any, error) {
	maps, err := r.noveltyMaps()
	if err != nil {
		return nil, err
	}
	palette, err := r.model.Palette(somrpm.View{})
	if err != nil {
		return nil, err
	}
	assess := func() (*study.Assessment, error) { return study.Assess(r.ctx, r.model, r.cubes, maps...) }
	a, err := recall(r, &r.explorer.findings.assessment, assess, palette, r.model.Novelty)
	if err != nil {
		return nil, err
	}
	described := object{"colours": a.Fidelity.String(), "noise": a.Noise, "warnings": page.Cautions(a)}
	if !page.IsTable(a) {
		described["speckle"] = a.Speckle
	}
	return described, nil
}

// places lists those of each sample that the map does not explain, which is much quicker than checks.
// With a file in the query, it gives all the clusters of the request's sample instead.
func (r request) places() (any, error) {
	maps, err := r.noveltyMaps()
	if err != nil {
		return nil, err
	}
	if r.query.Has("file") {
		var content bytes.Buffer
		err := maps[r.sample].WriteCSV(&content)
		return r.attachment(r.inSample("unusual.csv"), content.Bytes()), err
	}
	var samples []object
	for i, image := range r.model.Images() {
		places := []place{}
		for j, worded := range page.Places(maps[i], image.Info().RowNames, "") {
			places = append(places, locate(worded, maps[i], maps[i].Clusters[j]))
		}
		samples = append(samples, object{"name": image.Name(), "summary": maps[i].String(), "places": places})
	}
	return samples, nil
}

// noveltyMaps has one for each of the model's images.
func (r request) noveltyMaps() ([]*novelty.Map, error) {
	if r.cube == nil {
		return nil, errNoCube
	}
	return recall(r, &r.explorer.findings.novelty, func() (maps []*novelty.Map, err error) {
		maps = make([]*novelty.Map, len(r.cubes))
		for i := 0; i < len(maps) && err == nil; i++ {
			maps[i], err = novelty.Score(r.ctx, r.model, r.cubes[i])
		}
		return maps, err
	}, r.model.Novelty)
}

// A place is a cluster of unusual pixels that chance does not explain.
type place struct {
	page.Place
	// Peak is its highest-scoring pixel, and Low and High are its bounds, each as row, column and any depth.
	Peak       []int       `json:"peak"`
	Low        []int       `json:"low"`
	High       []int       `json:"high"`
	Departures []departure `json:"departures"`
}

type departure struct {
	Channel int    `json:"channel"`
	Label   string `json:"label"`
	Size    string `json:"size"`
}

func locate(worded page.Place, scores *novelty.Map, cluster novelty.Cluster) place {
	peak := scores.Shape.Place(cluster.Pixels[0])
	p := place{Place: worded, Peak: peak, Low: slices.Clone(peak), High: slices.Clone(peak)}
	for _, pixel := range cluster.Pixels {
		for axis, index := range scores.Shape.Place(pixel) {
			p.Low[axis], p.High[axis] = min(p.Low[axis], index), max(p.High[axis], index)
		}
	}
	for _, d := range cluster.Channels {
		p.Departures = append(p.Departures, departure{d.Channel, sheet.ShortLabel(d.Label), fmt.Sprintf("%+.3g", d.Size)})
	}
	return p
}
