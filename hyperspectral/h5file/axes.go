package h5file

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral/internal/hdf5"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
)

// A description gathers what any of the conventions says about a dataset.
type description struct {
	reader.Description
	// isBackward marks the axes along which a map runs from south to north, or from east to west.
	isBackward []bool
	notes      []string
}

// roleNames are tried in order.
var roleNames = []struct {
	role string
	*regexp.Regexp
}{
	{reader.Channel, regexp.MustCompile(`(?i)^(c|labels)$|channel|band|spectr|` + quantities)},
	{reader.Row, regexp.MustCompile(`^R_?x$`)}, // in py4DSTEM, x runs down the image
	{reader.Col, regexp.MustCompile(`^R_?y$`)},
	{reader.Row, words("y|rows?|height|" + northward)},
	{reader.Col, words("x|col(umn)?s?|width|" + eastward)},
	{reader.Depth, words("z|depth")},
}

const northward, eastward = "lat(itude)?|north(ing)?|projection_y", "lon(gitude)?|east(ing)?|projection_x"

var onMap = words(northward + "|" + eastward)

// maxRuler bounds the labels that are made from a first value and a step.
const maxRuler = 1 << 22

func words(choices string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[_ .-])(` + choices + `)($|[_ .-])`)
}

// roleOf goes by the first name that says anything.
func roleOf(names ...string) string {
	for _, name := range names {
		for _, known := range roleNames {
			if known.MatchString(name) {
				return known.role
			}
		}
	}
	return ""
}

func (e *entry) isSignal() bool {
	return e.parent.attribute("signal").Text() == path.Base(e.Name) || e.numbered("signal") == 1
}

func (e *entry) isHyperSpy() bool {
	return path.Base(e.Name) == "data" && e.parent.member("axis-0") != nil
}

func (e *entry) describe() *description {
	d := &description{isBackward: make([]bool, len(e.Shape))}
	d.Variable, d.Axes = e.Variable, make([]reader.Axis, len(e.Shape))
	if e.isHyperSpy() {
		d.readHyperSpy(e)
		return d
	}
	numbered, isClear := e.numberedScales()
	d.MayEndInChannels = isClear && !strings.HasPrefix(e.Name, "HDFEOS/") // which orders each field in its own way
	labels := e.attribute("DIMENSION_LABELS").Texts()
	for i := range d.Axes {
		a := &d.Axes[i]
		if scale := cmp.Or(e.scale(i), numbered[i]); scale != nil && scale.Object != nil {
			d.readScale(e, scale, i)
		}
		if len(labels) == len(d.Axes) {
			a.Name, a.Role = cmp.Or(labels[i], a.Name), cmp.Or(roleOf(labels[i]), a.Role)
		}
	}
	return d
}

// scale returns the dataset that gives the places along an axis, or nil.
func (e *entry) scale(i int) *entry {
	names := append(e.parent.attribute("axes").Texts(), e.attribute("axes").Texts()...) // NeXus
	if len(names) == 1 {
		names = strings.FieldsFunc(names[0], func(r rune) bool { return strings.ContainsRune(":,[] ", r) })
	}
	if len(names) == len(e.Shape) && e.parent.member(names[i]) != nil {
		return e.parent.member(names[i])
	}
	if e.isEMD() && e.parent.member("dim0") != nil {
		return e.parent.member(fmt.Sprint("dim", i))
	} else if e.isEMD() {
		return e.parent.member(fmt.Sprint("dim", i+1))
	}
	attached := e.dimension(i)
	for _, other := range e.siblings() {
		indices := e.parent.attribute(path.Base(other.Name) + "_indices").Numbers()
		if other.Object == attached || slices.Equal(indices, []float64{float64(i)}) {
			return other
		}
	}
	if attached == nil {
		return nil
	}
	return &entry{Object: attached}
}

func (e *entry) isEMD() bool { return e.parent.attribute("emd_group_type").Exists() }

// dimension returns the scale that is attached to an axis, or nil.
func (e *entry) dimension(i int) *hdf5.Object {
	if attached := e.attribute("DIMENSION_LIST").Referents(); len(attached) == len(e.Shape) {
		return attached[i]
	}
	return nil
}

func (e *entry) siblings() (found []*entry) {
	for _, name := range slices.Sorted(maps.Keys(e.parent.members)) {
		if other := e.parent.members[name]; other.Object != nil && !other.IsGroup {
			found = append(found, other)
		}
	}
	return found
}

// numberedScales returns those of older NeXus, by axis. Its rules count from the last axis, and some of its writers
// from the first, so the lengths decide.
func (e *entry) numberedScales() (scales []*entry, isClear bool) {
	forward := make([]*entry, len(e.Shape))
	for _, other := range e.siblings() {
		n := other.numbered("axis")
		if n >= 1 && n <= len(forward) && (forward[n-1] == nil || other.numbered("primary") == 1) {
			forward[n-1] = other
		}
	}
	backward := slices.Clone(forward)
	slices.Reverse(backward)
	fits := func(scales []*entry, spare int) bool {
		return slices.EqualFunc(scales, e.Shape, func(scale *entry, n int) bool {
			return scale == nil || len(scale.Shape) == 1 && scale.Shape[0] >= n && scale.Shape[0] <= n+spare
		})
	}
	for spare := range 2 { // the edges of bins are one more
		switch isForward, isBackward := fits(forward, spare), fits(backward, spare); {
		case isForward && (!isBackward || slices.Equal(forward, backward)):
			return forward, true
		case isBackward && !isForward:
			return backward, true
		}
	}
	return make([]*entry, len(e.Shape)), false
}

func (d *description) readScale(e, scale *entry, i int) {
	a, length := &d.Axes[i], d.Shape[i]
	ownName, netCDFName := strings.Trim(path.Base(scale.Name), "."), scale.text("NAME")
	isBare := strings.HasPrefix(netCDFName, "This is a netCDF dimension but not")
	if isBare {
		netCDFName = ""
	}
	a.Name, a.Unit = cmp.Or(scale.text("name"), ownName, netCDFName), scale.unit()
	names := []string{a.Name, scale.text("standard_name"), scale.text("axis"), a.Unit}
	if a.Role = roleOf(names...); isBare {
		return
	}
	value := scale.Value()
	places, step := value.Numbers(), 0.0
	switch n := len(places); {
	case len(value.Texts()) == length:
		a.Labels = value.Texts()
	case n == 1 && len(scale.Object.Shape) == 0: // Odemis gives the step alone
		step = places[0]
	case n == length:
		a.Labels, step = reader.Labels(places, value.Type), evenStep(places)
	case n == 2 && e.isEMD() && length <= maxRuler: // the first two stand for all
		step = places[1] - places[0]
		a.Labels = reader.Ruler(length, places[0], step)
	case n == length+1: // the edges of bins
		for j := range length {
			places[j] = (places[j] + places[j+1]) / 2
		}
		a.Labels, step = reader.Labels(places[:length], value.Type), evenStep(places[:length])
	default:
		a.Role = ""
		d.notes = append(d.notes, fmt.Sprintf("not used: %s, which does not fit an axis of %d", a.Name, length))
	}
	a.Step = math.Abs(step)
	mapping := e.parent.member(e.text("grid_mapping"))
	isPlanar := a.Role == reader.Row || a.Role == reader.Col
	if isPlanar && len(places) > 1 && (mapping != nil || slices.ContainsFunc(names, onMap.MatchString)) {
		d.isBackward[i] = (places[1] > places[0]) == (a.Role == reader.Row)
		d.note("not used: its place on the Earth")
		if mapping.text("grid_mapping_name") == "mercator" || strings.Contains(mapping.text("crs_wkt"), "Pseudo-Mercator") {
			a.Step = 0
			d.note("Mercator's units are not those on the ground, so there is no pixel size")
		}
	}
}

// flips returns the cube's axes to reverse, so that a map has north at the top and west at the left.
func (d *description) flips(names []string) (axes []int) {
	for axis, name := range []string{reader.Row, reader.Col} {
		if i := slices.Index(names, name); i >= 0 && d.isBackward[i] && d.Axes[i].Role == name {
			axes = append(axes, axis)
			d.note("its " + d.Axes[i].Name + " was reversed, to put north at the top and west at the left")
		}
	}
	return axes
}

func (d *description) note(text string) {
	if !slices.Contains(d.notes, text) {
		d.notes = append(d.notes, text)
	}
}

// evenStep returns 0 unless each place is nearest to its own mark on an even ruler.
func evenStep(places []float64) float64 {
	if len(places) < 2 {
		return 0
	}
	step := (places[len(places)-1] - places[0]) / float64(len(places)-1)
	for i, place := range places {
		if !(math.Abs(place-places[0]-float64(i)*step) <= math.Abs(step)/2) {
			return 0
		}
	}
	return step
}

// readHyperSpy goes by which axes navigate, and by their order, as HyperSpy does whatever their names.
func (d *description) readHyperSpy(e *entry) {
	navigating := 0
	for i, length := range d.Shape {
		a, group := &d.Axes[i], e.parent.member(fmt.Sprint("axis-", i))
		offset, step := group.attribute("offset").Number(), group.attribute("scale").Number()
		if listed := group.member("axis"); listed != nil && listed.Object != nil {
			d.readScale(e, listed, i)
		} else if !math.IsNaN(offset+step) && length <= maxRuler {
			a.Labels, a.Step = reader.Ruler(length, offset, step), math.Abs(step)
		}
		a.Name, a.Unit = group.text("name"), group.unit()
		switch group.attribute("navigate").Number() {
		case 0:
			a.Role = reader.Channel
		case 1:
			a.Role = reader.Spatial
			if length > 1 || len(d.Shape) == 3 {
				navigating++
			}
			if roleOf(a.Name) == reader.Depth {
				a.Role = reader.Depth
			}
		}
	}
	if len(d.Shape) == 3 && navigating == 1 && d.Axes[0].Role != reader.Channel { // a stack of images
		d.Axes[0].Role, d.Axes[1].Role, d.Axes[2].Role = reader.Channel, reader.Row, reader.Col
	}
	if navigating == 3 && !slices.ContainsFunc(d.Axes, func(a reader.Axis) bool { return a.Role == reader.Depth }) {
		d.Axes[0].Role = reader.Depth
	}
}
