package msi

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/somrpm/somrpm/internal/testkit"
)

func TestWrappedOffsets(t *testing.T) {
	const step = 1 << 29
	var d document
	for i := range int64(20) {
		d.spectra = append(d.spectra, spectrum{
			masses: binaryArray{offset: 16, length: 1}, intensities: binaryArray{offset: int64(int32(100 + i*step)), length: 1},
		})
	}
	d.unwrapOffsets()
	for i, s := range d.spectra {
		if s.masses.offset != 16 || s.intensities.offset != 100+int64(i)*step {
			t.Errorf("spectrum %d is at %d and %d", i, s.masses.offset, s.intensities.offset)
		}
	}
}

func TestSpectraInCommentsAreSkippedWhereverAPieceEnds(t *testing.T) {
	array := func(kind string) string {
		return `<binaryDataArray><cvParam accession="` + kind + `"/><cvParam accession='MS:1000521'/>` +
			`<cvParam accession="IMS:1000102" value="16"/><cvParam accession="IMS:1000103" value = " 1 "/></binaryDataArray>`
	}
	one := `<m:spectrum><cvParam accession="IMS:1000050" value="1"/><cvParam name="a > b" accession="IMS:1000051" value="&#50;"/>` +
		array(termMasses) + array(termIntensities) + "</m:spectrum>"
	text := "<spectrumList>" + strings.Repeat(one+"<!--"+one+one+"-->", 3) + "</spectrumList>"
	d := testkit.Must(parseDocument(iotest.OneByteReader(strings.NewReader(text))))
	if len(d.spectra) != 3 || d.spectra[2].place != [3]int32{2, 1, 0} {
		t.Errorf("spectra %+v", d.spectra)
	}
}
