package report

import (
	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/export"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/roi"
)

// Export returns a model's pixels for other programs, in the format that a file's name ends in: .tif, .mat or .csv.
// docs/figures.md lists the contents. Of several images, each has TIFF or MAT files of its own.
func Export(m *somrpm.SOMRPMModel, name string, view somrpm.View) (*Files, error) {
	files, err := export.Model(m, name, view)
	if err != nil {
		return nil, err
	}
	fs := newFiles(ledger.Export, name, m).whole()
	for _, file := range files {
		fs.showing(exportedParts(file.Regions, file.HasSegments), func() { fs.plain(file.Name, file.Write) })
	}
	return fs, nil
}

func exportedParts(shown []*roi.Region, hasSegments bool) []string {
	if hasSegments {
		return append(partsOf(shown...), modelfile.SegmentsPart)
	}
	return partsOf(shown...)
}
