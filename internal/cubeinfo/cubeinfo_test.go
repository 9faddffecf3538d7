package cubeinfo_test

import (
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/testkit"
)

func TestOnlyWholeIonsAndXRaysAreCounts(t *testing.T) {
	for _, c := range [][3]string{
		{"m/z", "uint8", "counts"},
		{"Energy (keV)", "int32", "counts"},
		{"m/z", "float32", "a.u."},
		{"Wavelength (nm)", "uint16", "a.u."},
	} {
		got := cubeinfo.Quantity(hyperspectral.Info{LabelKind: c[0], Type: c[1]})
		testkit.WantEqual(t, c[0]+" in "+c[1], got, "Intensity ("+c[2]+")")
	}
}
