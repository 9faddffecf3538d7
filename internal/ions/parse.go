package ions

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Parse reads one formula, as ParseList does.
func Parse(cube hyperspectral.Info, text string) (Formula, error) {
	formulas, err := ParseList(cube, text)
	if err != nil {
		return Formula{}, err
	}
	if len(formulas) > 1 {
		return Formula{}, fmt.Errorf("%q names %d images, where one is needed", text, len(formulas))
	}
	return formulas[0], nil
}

// ParseList reads formulas that commas divide:
//
//	formula = ["normalised"] side ["/" side]
//	side    = sum | "(" sum ")"
//	sum     = term {"+" term}
//	term    = name [".." name] | "total"
//
// A name is a label or a number. Wherever one can start, the longest label that ends at a sign or at the
// end is taken before anything else, so no label is mistaken for a sign, a number or one of the words.
func ParseList(cube hyperspectral.Info, text string) (formulas []Formula, err error) {
	p := &parser{cube: cube, rest: text}
	for more := true; more; more = p.take(",") {
		formula, err := p.formula()
		if err != nil {
			return nil, err
		}
		formulas = append(formulas, formula)
	}
	if rest := strings.TrimSpace(p.rest); rest != "" {
		return nil, fmt.Errorf("cannot read %q in %q: %s", rest, text, forms)
	}
	return formulas, nil
}

const forms = "write A, A+B, A..B, A/B, (A+B)/total or normalised A"

var (
	endOfName      = regexp.MustCompile(`^\s*($|[+/),]|\.\.)`)
	otherName      = regexp.MustCompile(`^([-+]?[\d.]*\d[eE][-+]?\d+|\+?.*?)\s*($|[+/),]|\.\.)`)
	normalisedWord = regexp.MustCompile(`^(?i)\s*normali[sz]ed\b`)
)

type parser struct {
	cube    hyperspectral.Info
	rest    string
	nearest []string
}

func (p *parser) take(sign string) bool {
	rest, found := strings.CutPrefix(strings.TrimSpace(p.rest), sign)
	if found {
		p.rest = rest
	}
	return found
}

// label returns the one that comes next, or "". One that has spaces at its ends may be typed without them.
func (p *parser) label() (label, rest string) {
	text, longest := strings.TrimSpace(p.rest), 0
	for _, own := range p.cube.Labels {
		typed := strings.TrimSpace(own)
		if after, found := strings.CutPrefix(text, typed); found && len(typed) > longest && endOfName.MatchString(after) {
			label, rest, longest = own, after, len(typed)
		}
	}
	return label, rest
}

func (p *parser) isAtLabel() bool {
	label, _ := p.label()
	return label != ""
}

func (p *parser) name() (string, error) {
	if label, rest := p.label(); label != "" {
		p.rest = rest
		return label, nil
	}
	text := strings.TrimSpace(p.rest)
	match := otherName.FindStringSubmatch(text)
	if match == nil || match[1] == "" {
		return "", errors.New("a channel's label is missing: " + forms)
	}
	p.rest = text[len(match[1]):]
	return match[1], nil
}

func (p *parser) formula() (f Formula, err error) {
	start := strings.TrimSpace(p.rest)
	f.labelKind, p.nearest = p.cube.LabelKind, nil
	if word := normalisedWord.FindString(p.rest); word != "" && !p.isAtLabel() {
		f.Normalised, p.rest = true, p.rest[len(word):]
	}
	var isAboveLoose, isBelowLoose bool
	if f.above, isAboveLoose, err = p.side(); err == nil && p.take("/") {
		f.below, isBelowLoose, err = p.side()
	}
	if err == nil && f.isRatio() && (isAboveLoose || isBelowLoose) {
		err = errors.New("a sum in a ratio needs brackets, as in (A+B)/C")
	}
	f.Nearest, f.Text = p.nearest, strings.TrimSuffix(start, strings.TrimSpace(p.rest))
	return f, err
}

// side also reports whether it has several terms and no brackets.
func (p *parser) side() (s sum, isLoose bool, err error) {
	isBracketed := !p.isAtLabel() && p.take("(")
	for more := true; more; more = p.take("+") {
		t, err := p.term()
		if err != nil {
			return nil, false, err
		}
		s = append(s, t)
	}
	if isBracketed && !p.take(")") {
		return nil, false, errors.New("brackets hold a sum, and must be closed: " + forms)
	}
	return s, len(s) > 1 && !isBracketed, nil
}

func (p *parser) term() (term, error) {
	isLabel := p.isAtLabel()
	name, err := p.name()
	switch {
	case err != nil:
		return term{}, err
	case p.take(".."):
		return p.window(name)
	case !isLabel && strings.EqualFold(name, total):
		return term{channels: p.usable(tabular.RowMajor(p.cube.Channels))}, nil
	}
	channel, err := p.cube.Channel(name)
	if err != nil {
		if _, errNumber := strconv.ParseFloat(name, 64); errNumber != nil {
			err = fmt.Errorf("%w; %s", err, forms)
		}
		return term{}, err
	}
	label := p.cube.Label(channel)
	if !strings.HasPrefix(label, name) {
		p.nearest = append(p.nearest, fmt.Sprintf("The channel nearest to %s is %s", name, label))
	}
	return term{[]string{label}, []int{channel}}, nil
}

// window has the channels between two numbers or, where labels are names, between two of those in the cube's order.
func (p *parser) window(from string) (term, error) {
	to, err := p.name()
	if err != nil {
		return term{}, err
	}
	place := func(name string) (float64, error) { return strconv.ParseFloat(name, 64) }
	if _, err := place(from); err != nil {
		place = func(name string) (float64, error) {
			channel, err := p.cube.Channel(name)
			return float64(channel), err
		}
	}
	first, errFirst := place(from)
	last, errLast := place(to)
	if errFirst != nil || errLast != nil {
		return term{}, fmt.Errorf("a window lies between two numbers or two labels, not %q and %q", from, to)
	}
	channels := slices.DeleteFunc(p.usable(tabular.RowMajor(p.cube.Channels)), func(channel int) bool {
		at, err := place(p.cube.Label(channel))
		return err != nil || !(at >= min(first, last) && at <= max(first, last))
	})
	if len(channels) == 0 {
		return term{}, fmt.Errorf("no usable channel lies between %s and %s", from, to)
	}
	return term{[]string{from, to}, channels}, nil
}

func (p *parser) usable(channels []int) []int {
	return slices.DeleteFunc(channels, func(channel int) bool {
		_, isBad := slices.BinarySearch(p.cube.BadChannels, channel)
		return isBad
	})
}
