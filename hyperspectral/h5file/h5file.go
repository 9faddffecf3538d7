// Package h5file reads cubes from HDF5 files: HyperSpy's, NeXus, EMD, netCDF-4, and any dataset of numbers.
//
// What the file states decides which dataset is the cube, and which of its axes is the channels.
// Where it states nothing, the last of three axes is, unless it makes a square image with one other.
//
// Described axes are oriented with y down, x across and north up. The attributes _Unsigned, good_wavelengths,
// _FillValue (or netCDF's default), missing_value, Data_Ignore_Value and valid ranges are used. The shuffle and
// Fletcher-32 filters are supported.
package h5file

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/hdf5"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Format reads HDF5. A Reading's Variable is a dataset's path, and a matrix's pixels fill its Shape row by row.
func Format() hyperspectral.Format { return reader.Format{Parse: parse, HasVariables: true} }

// An entry is one path through the file.
type entry struct {
	reader.Variable
	*hdf5.Object // nil for a link that leads out of the file, or nowhere
	parent       *entry
	members      map[string]*entry
}

func (e *entry) attribute(name string) hdf5.Value {
	if e == nil || e.Object == nil {
		return hdf5.Value{}
	}
	return e.Attributes[name]
}

// text returns an attribute's, unless it is HyperSpy's word for none.
func (e *entry) text(name string) string {
	if text := e.attribute(name).Text(); text != "_None_" && text != "<undefined>" {
		return text
	}
	return ""
}

func (e *entry) unit() string {
	return strings.Trim(cmp.Or(e.text("units"), e.text("Units"), e.text("unit"), e.text("UNIT")), "[]")
}

// numbered returns an attribute that is a small whole number, or the text of one. It returns 0 for any other.
func (e *entry) numbered(name string) int {
	n, _ := strconv.Atoi(cmp.Or(e.text(name), fmt.Sprint(e.attribute(name).Number())))
	return n
}

func (e *entry) member(name string) *entry {
	if e == nil {
		return nil
	}
	return e.members[name]
}

// A catalogue lists a file's datasets, each group's once.
type catalogue struct {
	root     *entry
	datasets []*entry
	seen     map[*hdf5.Object]bool
	soft     []softLink
}

type softLink struct {
	*entry
	target string
}

func (c *catalogue) list(ctx context.Context, group *entry, depth int) error {
	const maxDepth = 64
	c.seen[group.Object], group.members = true, map[string]*entry{}
	links, err := group.Links()
	for _, link := range links {
		if err != nil || ctx.Err() != nil {
			break
		}
		e := &entry{Variable: reader.Variable{Name: path.Join(group.Name, link.Name)}, parent: group}
		group.members[link.Name] = e
		switch {
		case link.IsExternal:
			e.Kind, c.datasets = "a link into another file, which you can open instead", append(c.datasets, e)
		case !link.IsHard():
			c.soft = append(c.soft, softLink{e, link.Target})
		default:
			if e.Object, err = link.Object(); err == nil && !e.IsGroup {
				c.add(e)
			} else if err == nil && !c.seen[e.Object] && depth < maxDepth {
				err = c.list(ctx, e, depth+1)
			}
		}
	}
	return cmp.Or(err, ctx.Err())
}

func (c *catalogue) add(e *entry) {
	e.Shape, e.Kind = e.Object.Shape, cmp.Or(string(e.Type), "not plain numbers")
	e.Real = e.Type != "" && !e.IsReference && !slices.Contains(e.Object.Shape, 0)
	c.datasets = append(c.datasets, e)
}

func (c *catalogue) followSoftLinks() {
	for _, link := range c.soft {
		target, e := link.target, c.root
		if !path.IsAbs(target) {
			target = path.Join("/", link.parent.Name, target)
		}
		for name := range strings.SplitSeq(path.Clean(target)[1:], "/") {
			e = e.member(name)
		}
		if e != nil && e.Object != nil && !e.IsGroup {
			link.Object = e.Object
			c.add(link.entry)
		}
	}
}

var previewName = regexp.MustCompile(`(?i)preview|thumbnail`)

// standing is 0 for a dataset that is no cube, and higher the more surely the file offers it as its data.
func (e *entry) standing(how hyperspectral.Reading) int {
	const doubtful, plain, stated = 1, 2, 3
	shape, long := e.Shape, len(reader.Long(e.Shape))
	switch {
	case !e.Real || how.Shape != nil || long > 4 || len(shape) < 3:
		return 0
	case long < 3 || previewName.MatchString(e.Name) || e.attribute("IMAGE_SUBCLASS").Text() == "IMAGE_TRUECOLOR":
		return doubtful
	case e.isSignal() || e.isHyperSpy():
		return stated
	}
	return plain
}

func (c *catalogue) choose(how hyperspectral.Reading) (*entry, error) {
	var all []reader.Variable
	var best []*entry
	highest := 1
	for _, e := range c.datasets {
		all = append(all, e.Variable)
		standing := e.standing(how)
		if how.Variable != "" && !e.IsCalled(how.Variable) || standing < highest {
			continue
		}
		if standing > highest {
			best, highest = nil, standing
		}
		if !slices.ContainsFunc(best, func(other *entry) bool { return other.Object == e.Object }) && len(best) < 100 {
			best = append(best, e)
		}
	}
	switch len(best) {
	case 0:
		i, err := reader.Choose(all, how)
		if err != nil {
			return nil, err
		}
		return c.datasets[i], nil
	case 1:
		return best[0], nil
	}
	all = nil
	for _, e := range best {
		all = append(all, e.Variable)
	}
	return nil, &hyperspectral.AmbiguousError{Choices: reader.Describe(all)}
}

func parse(ctx context.Context, f *array.File, how hyperspectral.Reading) (h reader.Header, err error) {
	base := hdf5.Find(f, f.Size)
	if base < 0 {
		return h, fault.Malformed("it is not HDF5; a file of netCDF-3 or HDF4 must be converted first, as by nccopy -k nc4")
	}
	root, err := hdf5.Open(f, base)
	if err != nil {
		return h, err
	}
	c := catalogue{root: &entry{Object: root}, seen: map[*hdf5.Object]bool{}}
	if err := c.list(ctx, c.root, 0); err != nil {
		return h, err
	}
	c.followSoftLinks()
	if c.root.member("Data").member("SpectrumStream") != nil && how.Variable == "" {
		return h, fault.Unsupported("its spectra are Velox's stream of events, which is not read: " +
			"load it in HyperSpy, and save the spectrum image as .hspy")
	}
	e, err := c.choose(how)
	if err != nil {
		return h, err
	}
	return c.header(ctx, e, how)
}

func (c *catalogue) header(ctx context.Context, e *entry, how hyperspectral.Reading) (h reader.Header, err error) {
	d, arranged := e.describe(), how
	var assumed []string
	if how.Axes == "" && len(e.Shape) > 2 {
		c.findChannels(e, d)
		if arranged.Axes, assumed, err = d.Settle(); err != nil {
			return h, err
		}
	}
	l, err := reader.Arrange(e.encoding(), e.Shape, tabular.RowMajor(len(e.Shape)), arranged, false)
	if err != nil {
		return h, err
	}
	h.Info = reader.InfoOf(l)
	names, _ := reader.ParseAxes(arranged.Axes, e.Shape)
	if names == nil { // a matrix
		names = []string{reader.Unused, reader.Channel}
		if e.Shape[1] != h.Channels {
			slices.Reverse(names)
		}
	}
	if i := slices.Index(names, reader.Channel); i >= 0 {
		c.label(e, d, i)
		h.BadChannels = c.badChannels(e, i)
	}
	d.Apply(&h.Info, names)
	flips := d.flips(names)
	missing, unapplied := e.missing(c.isNetCDF(e))
	h.Reading, h.Notes = e.Reading(how), slices.Concat(unapplied, assumed, d.notes)
	h.Load = func(info *hyperspectral.Info) (hyperspectral.Source, error) {
		stored, err := e.Load(ctx, l)
		if err != nil {
			return nil, err
		}
		var values hyperspectral.Source = stored
		for _, axis := range flips {
			values = reader.Flip(values, info.Shape, axis)
		}
		return missing.Apply(ctx, values, info)
	}
	return h, nil
}

func (c *catalogue) isNetCDF(e *entry) bool {
	return c.root.attribute("_NCProperties").Exists() || c.root.attribute("_nc3_strict").Exists() ||
		(&entry{Object: e.dimension(0)}).attribute("_Netcdf4Dimid").Exists()
}
