package h5file

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
)

// quantities are what channels are measured in.
const quantities = `^(m[_/]?zs?|wv?l)($|[_ ])|energ|wave_?(length|number)|shift|mass|frequenc`

var (
	// labelNames are those of a vector that labels the channels, the surer first.
	labelNames = []*regexp.Regexp{
		regexp.MustCompile(`(?i)` + quantities),
		regexp.MustCompile(`(?i)^(c|labels)$|channel|band|spectr(al|um_?axis)`),
	}
	// aboutBands is the name of a vector that says something else about each channel.
	aboutBands = regexp.MustCompile(`(?i)width|fwhm|resolution|error|uncertaint|spectrum$|intensit|good|bad|mask|flag`)
	goodBands  = regexp.MustCompile(`(?i)^(good_(wavelengths|bands)|bbl)$`)
)

// vectors returns those that may run along a dataset's axis: on the same dimension or, if they are on none,
// as long as it, and in the dataset's group or below. Those in the group itself come apart.
func (c *catalogue) vectors(e *entry, i int) (beside, further []*entry) {
	below := strings.TrimSuffix(e.Name, path.Base(e.Name))
	for _, v := range c.datasets {
		if v.Object == nil || !slices.Equal(v.Shape, e.Shape[i:i+1]) {
			continue
		}
		switch on := v.dimension(0); {
		case on != nil && on != e.dimension(i):
		case v.text("CLASS") == "DIMENSION_SCALE" && e.dimension(i) != nil: // read already, or another dimension's
		case v.parent == e.parent:
			beside = append(beside, v)
		case on != nil || strings.HasPrefix(v.Name, below):
			further = append(further, v)
		}
	}
	return beside, further
}

// labelVectors returns those with the best claim to label an axis.
func (c *catalogue) labelVectors(e *entry, i int) (best []*entry) {
	beside, further := c.vectors(e, i)
	for _, names := range labelNames {
		for _, v := range slices.Concat(beside, further) {
			name := path.Base(v.Name)
			isRival := len(best) == 0 || (v.parent == e.parent) == (best[0].parent == e.parent)
			if isRival && names.MatchString(name) && !aboutBands.MatchString(name) {
				best = append(best, v)
			}
		}
		if best != nil {
			break
		}
	}
	return best
}

// findChannels takes an axis for the channels if none is stated to be, and it alone has a vector of labels.
func (c *catalogue) findChannels(e *entry, d *description) {
	var labelled []int
	for i, a := range d.Axes {
		if a.Role == reader.Channel {
			return
		}
		if a.Role == "" && d.Shape[i] > 1 && c.labelVectors(e, i) != nil {
			labelled = append(labelled, i)
		}
	}
	if len(labelled) == 1 {
		d.Axes[labelled[0]].Role = reader.Channel
	}
}

// label gives the axis of the channels a vector's labels, if it has none of its own.
func (c *catalogue) label(e *entry, d *description, i int) {
	a, found := &d.Axes[i], c.labelVectors(e, i)
	switch {
	case a.Labels != nil:
	case len(found) == 1:
		value := found[0].Value()
		a.Name, a.Unit, a.Labels = path.Base(found[0].Name), found[0].unit(), value.Texts()
		if numbers := value.Numbers(); numbers != nil {
			a.Labels = reader.Labels(numbers, value.Type)
		}
	case len(found) > 1:
		d.note(fmt.Sprintf("not used: %s and %s, since either could be the labels", found[0].Name, found[1].Name))
	}
}

func (c *catalogue) badChannels(e *entry, i int) (bad []int) {
	for _, v := range slices.Concat(c.vectors(e, i)) {
		if !goodBands.MatchString(path.Base(v.Name)) {
			continue
		}
		for channel, isGood := range v.Value().Numbers() {
			if isGood == 0 {
				bad = append(bad, channel)
			}
		}
		break
	}
	return bad
}
