package reader

import (
	"fmt"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/fault"
)

// Spatial is the Role of an axis that runs across the sample, in a direction that is not stated.
const Spatial = "spatial"

// An Axis is what a file states about one of an array's.
type Axis struct {
	Name, Unit string
	Role       string // Row, Col, Depth, Spatial or Channel; empty if it is not stated
	Labels     []string
	Step       float64 // in the Unit; 0 if it is not known
}

// A Description is what a file states about an array.
type Description struct {
	Variable
	Axes []Axis
	// MayEndInChannels is set if the format has no other rule for three axes that it does not describe.
	MayEndInChannels bool
}

// Settle returns a Reading's Axes, and notes on what was assumed. If several readings are left, its error lists them.
func (d Description) Settle() (axes string, notes []string, err error) {
	used := Long(d.Shape)
	if len(d.Shape) == 3 {
		used = []int{0, 1, 2}
	}
	channels := d.having(used, Channel)
	if len(channels) == 0 {
		channels = d.having(used, "")
		if len(channels) > 1 && slices.Contains(channels, 2) && d.endsInChannels() {
			channels, notes = []int{2}, []string{"the file does not name its axes, so the last was taken as the channels"}
		}
	}
	isStated := len(channels) > 0
	if !isStated {
		channels = used
	}
	var choices []string
	for _, channel := range slices.Backward(channels) {
		across := slices.DeleteFunc(slices.Clone(used), func(i int) bool { return i == channel })
		for _, depth := range d.depths(across) {
			names := d.names(across, channel, depth)
			axes = strings.Join(names, ",")
			choices = append(choices, fmt.Sprintf("%s for %s", axes, d.outcome(names)))
		}
	}
	if len(choices) == 1 && isStated {
		return axes, notes, nil
	}
	return "", nil, fault.Unsupported("the axes of %v are not clear; %w: %s",
		d.Variable, hyperspectral.ErrNeedsAxes, strings.Join(choices, "; "))
}

func (d Description) having(among []int, roles ...string) []int {
	return slices.DeleteFunc(slices.Clone(among), func(i int) bool { return !slices.Contains(roles, d.Axes[i].Role) })
}

// endsInChannels is false if the last axis makes a square image with one other.
func (d Description) endsInChannels() bool {
	return d.MayEndInChannels && len(d.Shape) == 3 && (d.Shape[2] == d.Shape[0]) == (d.Shape[2] == d.Shape[1])
}

// depths returns the spatial axes that could be a volume's depth. An image has the one choice of −1.
func (d Description) depths(across []int) []int {
	if len(across) < 3 {
		return []int{-1}
	}
	if stated := d.having(across, Depth); len(stated) == 1 {
		return stated
	}
	if left := d.having(across, "", Spatial, Channel); len(left) == 1 {
		return left
	}
	return []int{across[2], across[0]}
}

// names puts the rows before the columns, unless the file states the opposite.
func (d Description) names(across []int, channel, depth int) []string {
	names := slices.Repeat([]string{Unused}, len(d.Shape))
	names[channel] = Channel
	if depth >= 0 {
		names[depth] = Depth
	}
	plane := slices.DeleteFunc(slices.Clone(across), func(i int) bool { return i == depth })
	if len(plane) == 2 && d.Axes[plane[0]].Role == Col && d.Axes[plane[1]].Role == Row {
		slices.Reverse(plane)
	}
	for i, name := range []string{Row, Col}[:min(len(plane), 2)] {
		names[plane[i]] = name
	}
	return names
}

func (d Description) outcome(names []string) string {
	var shape hyperspectral.Shape
	for _, name := range []string{Row, Col, Depth} {
		if i := slices.Index(names, name); i >= 0 {
			shape = append(shape, d.Shape[i])
		}
	}
	return fmt.Sprintf("%v pixels × %d channels", shape, d.Shape[slices.Index(names, Channel)])
}

// Apply gives a cube its labels and its pixels' sides, once each axis has one of the names of ParseAxes.
func (d Description) Apply(info *hyperspectral.Info, names []string) {
	sides := map[string]float64{}
	for i, a := range d.Axes {
		sides[names[i]] = a.Step * Metres(a.Unit)
		if names[i] == Channel && a.Labels != nil {
			info.Labels, info.LabelKind = a.Labels, Kind(a.Name, a.Unit)
		}
	}
	info.PixelSize, info.PixelHeight = PixelSides(sides[Col], sides[Row])
	info.PixelDepth, _ = PixelSides(sides[Depth], 0)
}
