package steplist

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
)

// Basis says what figures are of, if they follow the steps, as in "after tic".
func Basis(steps hyperspectral.Steps) string {
	if len(steps) == 0 {
		return "as measured"
	}
	return "after " + steps.String()
}

// None is the word for an empty list, where one must be named.
const None = "none"

// Text returns the steps as they were asked for, in the form that hyperspectral.ParseSteps reads.
func Text(steps hyperspectral.Steps) string {
	var words []string
	for _, s := range Unfitted(steps) {
		word, window := string(s.Kind), ""
		if s.Window != 0 {
			window = strconv.Itoa(s.Window)
		}
		switch {
		case s.Kind == hyperspectral.KeepRange:
			word += fmt.Sprintf("=%v-%v", s.Low, s.High)
		case s.Kind == hyperspectral.KeepChannels:
			word += "=" + spans(s.Channels)
		case s.Kind == hyperspectral.Derivative && (s.Order != 0 || window != ""):
			word += strings.TrimSuffix(fmt.Sprintf("=%d:%s", max(s.Order, 1), window), ":")
		case window != "":
			word += "=" + window
		}
		words = append(words, word)
	}
	return strings.Join(words, ",")
}

func spans(channels []int) string {
	var parts []string
	for len(channels) > 0 {
		last := 0
		for last+1 < len(channels) && channels[last+1] == channels[last]+1 {
			last++
		}
		part := strconv.Itoa(channels[0])
		if last > 0 {
			part += "-" + strconv.Itoa(channels[last])
		}
		parts, channels = append(parts, part), channels[last+1:]
	}
	return strings.Join(parts, "+")
}
