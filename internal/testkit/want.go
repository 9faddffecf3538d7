package testkit

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// WantEqual fails unless two values print alike.
func WantEqual(t testing.TB, what string, got, want any) {
	t.Helper()
	if got, want := fmt.Sprint(got), fmt.Sprint(want); got != want {
		t.Errorf("%s = %.400s, want %.400s", what, got, want)
	}
}

// WantNear fails unless got is within an absolute tolerance of want.
func WantNear(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	WantAllNear(t, what, []float64{got}, []float64{want}, tolerance)
}

// WantAllNear is WantNear for each element. NaN matches NaN.
func WantAllNear(t testing.TB, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s has %d values, want %d", what, len(got), len(want))
		return
	}
	for i := range got {
		if !(math.Abs(got[i]-want[i]) <= tolerance || math.IsNaN(got[i]) && math.IsNaN(want[i])) {
			t.Errorf("%s[%d] = %v, want %v to %.3g", what, i, got[i], want[i], tolerance)
			return
		}
	}
}

// WantPhrase fails unless a text has a phrase.
func WantPhrase(t testing.TB, text, format string, args ...any) {
	t.Helper()
	WantPhraseIf(t, true, text, fmt.Sprintf(format, args...))
}

// WantPhraseIf fails unless a text has a phrase just when it should.
func WantPhraseIf(t testing.TB, isWanted bool, text, phrase string) {
	t.Helper()
	if strings.Contains(text, phrase) != isWanted {
		t.Errorf("has %q: %t, want %t, in %.1500q", phrase, !isWanted, isWanted, text)
	}
}
