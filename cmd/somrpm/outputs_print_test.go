package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	kit "github.com/somrpm/somrpm/internal/testkit"
)

// Reading a figure fails for any text that is under 6 pt, leaves the page, or lies on other text or a picture.
func TestEveryFigureIsLegibleAtItsStatedWidth(t *testing.T) {
	skipIfShort(t)
	t.Chdir(t.TempDir())
	writeField(".")
	writeVolume(".")
	writeTable(".")
	writeProfile(".")
	const samples = " control.npy treated.npy a-second-control-with-a-long-name.npy treated-2.npy"
	for i, s := range writeSamples(".") {
		s.Name = []string{"a-second-control-with-a-long-name", "treated-2"}[i]
		s.Spectra[0][0]++
		s.Save(".")
	}
	kit.Check(os.WriteFile("design.csv", []byte("sample,group\ncontrol,control\ntreated,high dose for a week\n"+
		"a-second-control-with-a-long-name,control\ntreated-2,high dose for a week\n"), 0o644))

	const quick = " --size 4 --epochs 3"
	for _, width := range []string{"82.5mm", "170.0mm"} {
		for _, line := range []string{
			"fit field.hdr -o W/field --preprocess tic" + quick,
			"segment W/field/model.npz --cube field.hdr -o W/field --count 3 --name 0=a --name 1=b --name 2=c",
			"roi W/field/model.npz a --cube field.hdr -o W/region",
			"render W/field/model.npz --cube field.hdr -o W/paper --map total,segments,novelty --ion 41.04/total " +
				"--overlay 41.04,55.05,104.11 --outline a --components 0,1,2 --colour-map magma",
			"unmix W/field/model.npz --cube field.hdr -o W/mixture --count 3",
			"segment W/field/model.npz --cube field.hdr -o W/classes --classes a,b",
			"fit volume.npy -o W/volume --pixel-size 2,3,0.25um --som-only --scheme faithful" + quick,
			"segment W/volume/model.npz --cube volume.npy -o W/volume --name 0=a --name 1=b --name 2=c",
			"compare W/volume/model.npz a b c --cube volume.npy -o W/compared --slice row,3",
			"fit runs.csv -o W/table --som-only --scheme faithful" + quick,
			"apply W/table/model.npz runs.csv -o W/applied",
			"fit -o W/study --som-only --scheme faithful" + quick + samples,
			"compare W/study/model.npz --groups design.csv -o W/groups --cube" + samples,
			"sweep profile.npy -o W/sweep --peaks auto --size 2,3 --epochs 1,2 --sigma-min 0.05,0.1",
		} {
			succeed(t, strings.ReplaceAll(line, "W/", width+"/")+" --svg --dpi 30 --width "+width)
		}
		var seen []string
		kit.Check(filepath.WalkDir(width, func(path string, _ fs.DirEntry, err error) error {
			name, isSVG := strings.CutSuffix(filepath.Base(path), ".svg")
			if isSVG {
				kit.WantEqual(t, path+": width", kit.ReadFigure(t, path).Printed[0], width)
				seen = append(seen, name)
			}
			return err
		}))
		for _, name := range []string{
			"som", "panel", "marker-heat-map", "class-confusion", "sections", "ion-depths-log", "abundances", "volcano",
			"group-means", "group-ion-1", "samples", "components", "peaks", "trade-off", "contact-sheet",
		} {
			kit.WantEqual(t, name+" was read", slices.Contains(seen, name), true)
		}
	}
	fail(t, "fit runs.csv -o narrow --width 30mm", "from 50 mm")
}
