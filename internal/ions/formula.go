// Package ions parses what an ion image is to show, reads such images, and finds the channels that look like one.
package ions

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/sheet"
)

// A Formula is a sum of channels, or the ratio of two sums.
type Formula struct {
	// Normalised asks for the values after a model's normalisation.
	Normalised bool
	// Text is what was parsed.
	Text string
	// Nearest says which channel each number was taken for, where its label is another.
	Nearest []string

	above, below sum // below is empty but for a ratio
	labelKind    string
}

// A sum counts each channel once, however many of its terms have it.
type sum []term

// A term is a channel, which has one label, a window, which has two, or the total, which has none.
type term struct {
	labels   []string
	channels []int
}

const total = "total"

// Channel is the formula of one channel.
func Channel(cube hyperspectral.Info, channel int) (Formula, error) {
	if channel < 0 || channel >= cube.Channels {
		return Formula{}, fmt.Errorf("there is no channel %d: choose from 0 to %d", channel, cube.Channels-1)
	}
	return Formula{above: sum{{[]string{cube.Label(channel)}, []int{channel}}}, labelKind: cube.LabelKind}, nil
}

// Channels returns the formula of each of some channels.
func Channels(cube hyperspectral.Info, channels []int) (formulas []Formula, err error) {
	formulas = make([]Formula, len(channels))
	for i, channel := range channels {
		if formulas[i], err = Channel(cube, channel); err != nil {
			return nil, err
		}
	}
	return formulas, nil
}

func (f Formula) isRatio() bool { return len(f.below) > 0 }

func (s sum) channels() (all []int) {
	for _, t := range s {
		all = append(all, t.channels...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// A spelling is how a formula is written for one use.
type spelling struct {
	label                    func(string) string
	plus, to, over, brackets string
}

func (f Formula) spell(how spelling) string {
	var sides []string
	for _, side := range []sum{f.above, f.below} {
		var terms []string
		for _, t := range side {
			var ends []string
			for _, label := range t.labels {
				ends = append(ends, how.label(label))
			}
			terms = append(terms, cmp.Or(strings.Join(ends, how.to), total))
		}
		switch text := strings.Join(terms, how.plus); {
		case len(terms) > 1 && f.isRatio():
			sides = append(sides, fmt.Sprintf(how.brackets, text))
		case len(terms) > 0:
			sides = append(sides, text)
		}
	}
	return strings.Join(sides, how.over)
}

// Title names what is shown, as in "m/z (23 + 39) / total".
func (f Formula) Title() string {
	text := f.spell(spelling{sheet.ShortLabel, " + ", " to ", " / ", "(%s)"})
	isNumbered := func(t term) bool {
		if len(t.labels) == 0 {
			return false
		}
		_, err := strconv.ParseFloat(t.labels[0], 64)
		return err == nil
	}
	if slices.ContainsFunc(slices.Concat(f.above, f.below), isNumbered) {
		return cmp.Or(f.labelKind, "Channel") + " " + text
	}
	return text
}

// Caption is the Title for a figure, in which any unit follows the numbers, as in "1002.5 cm⁻¹". A ratio has none.
func (f Formula) Caption() string {
	if text, isNumbered := strings.CutPrefix(f.Title(), f.labelKind+" "); isNumbered && len(f.below) == 0 {
		return naming.Caption(f.labelKind, text)
	}
	return naming.Typeset(f.Title())
}

var trailingZeros = regexp.MustCompile(`^(\d+\.\d+?)0+$`)

// Stem is the formula's part of a file's name, as in "23+39-over-total". It has yet to be made safe.
func (f Formula) Stem() string {
	trimmed := func(label string) string { return trailingZeros.ReplaceAllString(label, "$1") }
	text := f.spell(spelling{trimmed, "+", "-to-", "-over-", "%s"})
	if f.Normalised {
		return text + "-normalised"
	}
	return text
}
