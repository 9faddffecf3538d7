package hyperspectral

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral/internal/array"
)

// ParseSteps reads a list such as "range=20-200,tic,sqrt" or "channels=0-9+12,poisson".
func ParseSteps(text string) (steps Steps, err error) {
	for field := range strings.SplitSeq(strings.ToLower(text), ",") {
		name, argument, _ := strings.Cut(strings.TrimSpace(field), "=")
		step := Step{Kind: StepKind(strings.Replace(name, "standardize", "standardise", 1))}
		if err := step.checkKind(); err != nil {
			return nil, err
		}
		if !step.parse(argument) {
			return nil, fmt.Errorf("cannot read the step %q: only these take a value, as in %s",
				field, "channels=0-9+12, range=20-200.5, baseline=51 and derivative=2:15")
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func (s *Step) parse(argument string) (ok bool) {
	switch s.Kind {
	case KeepRange:
		s.Low, s.High, ok = parseSpan(argument)
	case KeepChannels:
		s.Channels, ok = parseChannels(argument)
	case Baseline:
		s.Window, ok = parseOptional(argument)
	case Derivative:
		order, window, _ := strings.Cut(argument, ":")
		var hasOrder bool
		s.Order, hasOrder = parseOptional(order)
		s.Window, ok = parseOptional(window)
		ok = ok && hasOrder
	default:
		ok = argument == ""
	}
	return ok
}

// parseOptional reads a positive whole number, or nothing as 0.
func parseOptional(text string) (n int, ok bool) {
	n, err := strconv.Atoi(text)
	return n, text == "" || err == nil && n > 0
}

// parseSpan reads a number, or two separated by a hyphen. Either may be negative.
func parseSpan(text string) (from, to float64, ok bool) {
	if only, err := strconv.ParseFloat(text, 64); err == nil {
		return only, only, !math.IsNaN(only)
	}
	for i, c := range text {
		if c != '-' {
			continue
		}
		from, errFrom := strconv.ParseFloat(text[:i], 64)
		to, errTo := strconv.ParseFloat(text[i+1:], 64)
		if errFrom == nil && errTo == nil {
			return from, to, !math.IsNaN(from) && !math.IsNaN(to)
		}
	}
	return 0, 0, false
}

func parseChannels(text string) (channels []int, ok bool) {
	for part := range strings.SplitSeq(text, "+") {
		low, high, ok := parseSpan(part)
		areWhole := low == math.Floor(low) && high == math.Floor(high)
		if !ok || !areWhole || low < 0 || low > high || high+float64(len(channels)) > array.MaxChannels {
			return nil, false
		}
		for c := int(low); c <= int(high); c++ {
			channels = append(channels, c)
		}
	}
	return channels, true
}
