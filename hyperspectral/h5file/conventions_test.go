package h5file_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/h5file"
	"github.com/somrpm/somrpm/internal/testkit"
)

// Each file holds the same cube in another convention. CI tries many more, through .ci/roundtrip_hdf5.py.
func TestWhatAFileStatesIsUsed(t *testing.T) {
	const rows, cols, channels = 6, 8, 5
	for name, want := range map[string]struct {
		first, width float64
		hasGaps      bool
		bad          []int
	}{
		"emd1.emd":                     {first: 1000, width: 2e-9},
		"emit_like.nc":                 {first: 1000, hasGaps: true, bad: []int{2}},
		"h5_bandwidth.h5":              {first: 1000},
		"h5_mean_spectrum.h5":          {first: 1000},
		"nc_default_fill_one_band.nc":  {first: 1000, hasGaps: true},
		"nc_lat_ascending.nc":          {first: 1000},
		"nc_missing_value_one_band.nc": {first: 1000, hasGaps: true},
		"nc_unsigned.nc":               {first: 32500},
		"nc_xy_order.nc":               {first: 1000, width: 2e-6},
		"neon_like.h5":                 {first: 1000, hasGaps: true},
		"nexus_axis_attr.nxs":          {first: 1000, width: 2e-6},
	} {
		t.Run(name, func(t *testing.T) {
			cube := testkit.Must(open("testdata/" + name))
			defer cube.Close()
			info := cube.Info()
			if !slices.Equal(info.Shape, []int{rows, cols}) || info.Channels != channels {
				t.Fatal(info)
			}
			if name != "nc_unsigned.nc" && fmt.Sprint(info.Labels) != "[450 550 650 750 850]" {
				t.Errorf("the labels are %v", info.Labels)
			}
			if info.PixelSize != want.width || !slices.Equal(info.BadChannels, want.bad) {
				t.Errorf("the width is %v, and the bad channels are %v", info.PixelSize, info.BadChannels)
			}
			hasGaps := false
			for pixel := range rows * cols {
				row, col := pixel/cols, pixel%cols
				for c, v := range testkit.Must(cube.Spectrum(row, col)) {
					if !info.Mask.Has(pixel) || math.IsNaN(v) {
						hasGaps = true
					} else if v != want.first+float64(100*row+10*col+c) && !slices.Contains(want.bad, c) {
						t.Fatalf("the value at %d, %d, %d is %v", row, col, c, v)
					}
				}
			}
			if hasGaps != want.hasGaps {
				t.Errorf("gaps: %v", hasGaps)
			}
		})
	}
}

func TestUnclearAxesAreRefusedWithChoicesThatWork(t *testing.T) {
	const path, choice = "testdata/prisma_like.he5", "row,channel,col"
	how := hyperspectral.Reading{Variable: "HDFEOS/SWATHS/PRS_L2D_HCO/Data Fields/VNIR_Cube"}
	_, err := h5file.Format().Describe(t.Context(), path, how)
	if !errors.Is(err, hyperspectral.ErrNeedsAxes) || !strings.Contains(err.Error(), choice+" for 12×12 pixels × 5") {
		t.Error(err)
	}
	how.Axes = choice
	if info := testkit.Must(h5file.Format().Describe(t.Context(), path, how)); info.Channels != 5 {
		t.Error(info)
	}
}
