package somrpm_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/som"
)

// complete returns a small model that uses every part of the file.
func complete(t testing.TB) *somrpm.SOMRPMModel {
	p := testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 6, Cols: 8, Depth: 2, Channels: 15}))
	p.Cube = cubetest.Described(p.Cube, func(info *hyperspectral.Info) { info.BadChannels = []int{2} })
	cube := testkit.Must(without(p.Cube, func(pixel int) bool { return pixel%7 == 0 }).Preprocess(t.Context(), testkit.Must(hyperspectral.ParseSteps("sqrt,standardise"))...))
	m := fit(t, cube, som.Options{Rows: 2, Cols: 3, Epochs: 3, Seed: 1 << 63}, 1, 0)
	m.DefaultScheme = render.RGB
	side, path := hyperspectral.Slice{Axis: hyperspectral.Row, Index: 2}, []roi.Point{{0, 0}, {5, 1}, {2, 4}}
	testkit.Must(m.SelectROI("corner", roi.Options{TopP: 0.5, DistThreshold: 0.01, Invert: true}, roi.Rectangle{X1: 3, Y1: 2}))
	testkit.Must(m.SelectROI("all <shapes>", roi.Options{Type: roi.Selection},
		roi.Circle{X: 1, Y: 4, R: 1, Slice: side}, roi.Ellipse{X: 4, Y: 4, RX: 2, RY: 1, Angle: 30},
		roi.Polygon{Points: path}, roi.Freehand{Points: path},
		roi.Mask{Pixels: hyperspectral.NewMask(p.Cube.Shape, func(pixel int) bool { return pixel > 90 })}))
	return m
}

func encode(m *somrpm.SOMRPMModel) []byte {
	var file bytes.Buffer
	testkit.Check(m.Write(&file))
	return file.Bytes()
}

func decode(file []byte) (*somrpm.SOMRPMModel, error) {
	return somrpm.Read(context.Background(), bytes.NewReader(file), int64(len(file)))
}

// contents is all that a model shows of itself.
func contents(m *somrpm.SOMRPMModel) []any {
	faithful := testkit.Must(m.FaithfulPalette(context.Background()))
	return []any{m.SOM, m.RPMModels, m.Rigidities(), m.Info(), m.Steps(), m.Regions(), m.Recipe(), m.ID(), faithful, m.Segmentation, m.Novelty}
}

func TestModelLoadsBackWhole(t *testing.T) {
	for _, want := range []*somrpm.SOMRPMModel{complete(t), fit(t, phantom(0).Cube, small)} {
		path := filepath.Join(t.TempDir(), "model.npz")
		testkit.Check(want.Save(path))
		if got := testkit.Must(somrpm.Load(path)); !reflect.DeepEqual(contents(got), contents(want)) {
			t.Errorf("got %v\nwant %v", got, want)
		}
	}
}

func TestDamagedFiles(t *testing.T) {
	whole := encode(complete(t))
	want := testkit.Must(decode(whole))
	for n := 0; n < len(whole); n += 97 {
		if _, err := decode(whole[:n]); !errors.Is(err, hyperspectral.ErrMalformed) {
			t.Fatalf("cut at %d: %v", n, err)
		}
		flipped := bytes.Clone(whole)
		flipped[n] ^= 1
		if got, err := decode(flipped); err == nil && !reflect.DeepEqual(contents(got), contents(want)) {
			t.Fatalf("a flipped bit at %d changed the model unnoticed", n)
		}
	}
}

func TestLaterVersionIsRefused(t *testing.T) {
	_, err := decode(testkit.WithManifest(encode(complete(t)), func(text []byte) []byte {
		return bytes.Replace(text, []byte(`"version":3`), []byte(`"version":99`), 1)
	}))
	if testkit.WantError(t, err, "version 99", "upgrade"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("%v is not ErrUnsupported", err)
	}
}

// FuzzRead changes the JSON within a sound archive too, since a checksum stops most changes to the whole.
func FuzzRead(f *testing.F) {
	whole := encode(complete(f))
	testkit.WithManifest(whole, func(manifest []byte) []byte {
		f.Add(bytes.Clone(manifest))
		return manifest
	})
	f.Add(whole)
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, file := range [][]byte{content, testkit.WithManifest(whole, func([]byte) []byte { return content })} {
			var m *somrpm.SOMRPMModel
			var err error
			if cubetest.WithinMemory(t, func() { m, err = decode(file) }); err != nil {
				continue
			}
			for _, name := range regions.Names(m.Regions()) {
				if region, err := new(*m).SelectROI(name, roi.Options{TopP: 0.5}); err == nil && !slices.Equal(region.Mask.Shape(), m.Info().Shape) {
					t.Errorf("%v does not fit %v", region, m)
				}
			}
			if _, err := decode(encode(m)); err != nil {
				t.Errorf("%v loads, but not once it is saved again: %v", m, err)
			}
		}
	})
}

func members(file []byte) map[string]string {
	all := map[string]string{}
	for _, entry := range testkit.Must(zip.NewReader(bytes.NewReader(file), int64(len(file)))).File {
		all[entry.Name] = string(testkit.Must(io.ReadAll(testkit.Must(entry.Open()))))
	}
	return all
}

// within reports whether decoded JSON has all that an earlier value has.
func within(earlier, later any) bool {
	switch earlier := earlier.(type) {
	case map[string]any:
		fields, _ := later.(map[string]any)
		for key, value := range earlier {
			if key != "version" && !within(value, fields[key]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := later.([]any)
		return slices.EqualFunc(earlier, items, within)
	}
	return earlier == later
}

// Each file was written from complete, by the first release of its version. They must never be rewritten.
func TestEveryVersionOpensWhole(t *testing.T) {
	for _, name := range []string{"model-v1.npz", "model-v2.npz", "model-v3.npz"} {
		file := testkit.Contents(name)[0]
		resaved := encode(testkit.Must(decode(file)))
		got, want := members(resaved), members(file)
		var gotJSON, wantJSON any
		testkit.Check(json.Unmarshal([]byte(got["model.json"]), &gotJSON))
		testkit.Check(json.Unmarshal([]byte(want["model.json"]), &wantJSON))
		got["model.json"] = want["model.json"]
		maps.DeleteFunc(got, func(member, _ string) bool { return want[member] == "" }) // what later versions add
		if !maps.Equal(got, want) || !within(wantJSON, gotJSON) {
			t.Errorf("%s: something is lost between loading and saving", name)
		}

		// Its fingerprint, preprocessing and recipe still mean what they did.
		m := testkit.Must(decode(resaved))
		raw := testkit.Must(cubetest.Opener(npy.Format(), hyperspectral.Reading{})(testkit.Path("model-v1-cube.npy")))
		cube := testkit.Must(m.OwnCube(t.Context(), raw))
		applied, refitted := testkit.Must(m.Apply(t.Context(), cube, som.Options{})), testkit.Must(somrpm.Fit(t.Context(), cube, m.Recipe()))
		drawn := slices.DeleteFunc(m.Regions(), func(r *roi.Region) bool { return regions.IsSegment(r, m.Segmentation) })
		if !slices.Equal(applied.SOM.BMU, m.SOM.BMU) || !slices.Equal(refitted.SOM.BMU, m.SOM.BMU) || len(drawn) != 2 || len(m.RPMModels) != 2 {
			t.Errorf("%s: got\n%v\nand\n%v\nfrom\n%v", name, applied, refitted, m)
		}
		values := cubetest.Values(raw)
		values[20]++
		if _, err := m.OwnCube(t.Context(), testkit.Must(hyperspectral.New(values, 6, 8, 2, 15))); !errors.Is(err, somrpm.ErrOtherCube) {
			t.Errorf("%s: other values give %v", name, err)
		}
	}
}

func TestVersion1KeepsHowItsCubeWasRead(t *testing.T) {
	m := testkit.Must(decode(testkit.WithManifest(testkit.Contents("model-v1.npz")[0], func(text []byte) []byte {
		reading := `"cube":{"reading":{"variable":"X","reshaped":true,"bins":[{"low":1,"centre":2,"high":3}],"lost":0.25},`
		return bytes.Replace(text, []byte(`"cube":{`), []byte(reading), 1)
	})))
	info := m.Info()
	if got := fmt.Sprint(info.Reading.Variable, info.Reading.Shape, info.Reading.Binning.Bins, info.Notes); got != "X6×8×2 [{1 2 3 false false}] [25% of the intensity falls in no bin]" {
		t.Errorf("got %s", got)
	}
}
