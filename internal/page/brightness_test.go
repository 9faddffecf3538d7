package page

import (
	"strings"
	"testing"

	"github.com/somrpm/somrpm/novelty"
)

func TestBrightnessIsPutIntoWords(t *testing.T) {
	for brightness, want := range map[float64]string{
		0:    "pixels are empty",
		0.8:  "dimmer than the training data: a typical pixel's total is 0.8 times",
		1.25: "brighter than the training data: a typical pixel's total is 1.25 times",
		0.98: "",
	} {
		got := BrightnessChange(&novelty.Map{Brightness: &brightness})
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("a brightness of %v gives %q", brightness, got)
		}
	}
}
