package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/roi"
)

// A command is the body of a request about a region.
type command struct {
	// ID and Version are the region's, and Name too, as the page last saw it.
	ID      int    `json:"id"`
	Version string `json:"version"`
	Name    string `json:"name"`

	NewName string `json:"newName"`
	// Options has only the settings that change.
	Options json.RawMessage `json:"options"`
	Add     roi.Shapes      `json:"add"`
	// Parts are the ticked regions, and Count the number of segments to make.
	Parts []command `json:"parts"`
	Count int       `json:"count"`
}

func (r request) command() (c command, err error) {
	err = json.NewDecoder(r.body).Decode(&c)
	return c, err
}

// region returns the command's region, whatever its name and version now are.
func (c command) region(m *somrpm.SOMRPMModel) (*roi.Region, error) {
	for _, region := range m.Regions() {
		if region.ID == c.ID {
			return region, nil
		}
	}
	return nil, &staleError{c.Name}
}

// unchanged returns the command's region, if that is as the page saw it.
func (c command) unchanged(m *somrpm.SOMRPMModel) (*roi.Region, error) {
	region, err := c.region(m)
	if err == nil && regions.Version(region) != c.Version {
		return nil, &staleError{c.Name}
	}
	return region, err
}

// preview gives a region's pixels on a slice, as they are or as other settings would make them.
func (r request) preview() (any, error) {
	c, err := r.command()
	if err != nil {
		return nil, err
	}
	_, plane, err := r.view()
	if err != nil {
		return nil, err
	}
	tried := *r.model
	region, err := c.region(&tried)
	if err == nil {
		_, err = r.tune(&tried, region, c.Options)
	}
	if err != nil {
		return nil, err
	}
	image := tried.Images()[r.sample]
	if region, err = image.Region(region.Name); err != nil {
		return nil, err
	}
	counts, err := image.Counts(region.Name)
	onPlane := hyperspectral.NewMask(hyperspectral.Shape{plane.Height, plane.Width}, func(at int) bool {
		return region.Mask.Has(plane.Pixel(at%plane.Width, at/plane.Width))
	})
	return object{"pixels": region.Mask.Count(), "neurons": len(region.Neurons), "counts": counts, "mask": onPlane}, err
}

// settings returns those of a region, with some changes. A first threshold is measured at the rigidity on show.
func (r request) settings(region *roi.Region, changes json.RawMessage) (roi.Options, error) {
	view, _, err := r.view()
	region = region.Clone()
	opts := *cmp.Or(region.Tuning, &region.Options)
	opts.Type, opts.Invert = region.Options.Type, region.Options.Invert
	if err == nil && changes != nil {
		err = json.Unmarshal(changes, &opts)
	}
	if opts.Type == roi.Selection {
		return roi.Options{Type: opts.Type, Invert: opts.Invert}, err
	}
	if opts.DistThreshold > 0 && region.Options.DistThreshold == 0 {
		opts.Rigidity = cmp.Or(opts.Rigidity, view.Rigidity)
	}
	return opts, err
}

// tune leaves a region just as it is if its settings come to the same.
func (r request) tune(m *somrpm.SOMRPMModel, region *roi.Region, changes json.RawMessage) (*roi.Region, error) {
	opts, err := r.settings(region, changes)
	if err != nil || reflect.DeepEqual(opts, region.Options) {
		return region, err
	}
	return m.SelectROI(region.Name, opts)
}

// editRegion changes the command's region, if that is as the page saw it.
func (r request) editRegion(
	c command, change func(m *somrpm.SOMRPMModel, region *roi.Region) (*roi.Region, error),
) (any, error) {
	return r.edit("", func(m *somrpm.SOMRPMModel) (*roi.Region, error) {
		before, err := c.unchanged(m)
		if err != nil {
			return nil, err
		}
		return change(m, before)
	})
}

// selectRegion either adds shapes to a region or changes its settings. With no region, it starts a new one.
func (r request) selectRegion() (any, error) {
	c, err := r.command()
	if err != nil {
		return nil, err
	}
	c.Add = regions.On(r.image.Name(), len(r.model.Images()), c.Add)
	if c.ID == 0 {
		return r.edit("", func(m *somrpm.SOMRPMModel) (*roi.Region, error) {
			opts, err := r.settings(new(roi.Region), c.Options)
			if err != nil {
				return nil, err
			}
			return m.SelectROI(r.unusedName(m), opts, c.Add...)
		})
	}
	return r.editRegion(c, func(m *somrpm.SOMRPMModel, region *roi.Region) (*roi.Region, error) {
		if len(c.Add) > 0 {
			return m.ExtendROI(region.Name, c.Add...)
		}
		return r.tune(m, region, c.Options)
	})
}

// unusedName returns the first of "region 1", "region 2" and so on that no region has, or may have again.
func (r request) unusedName(m *somrpm.SOMRPMModel) string {
	taken := append(regions.Names(m.Regions()), r.document.histories.namesElsewhere(r.query.Get("page"))...)
	for n := 1; ; n++ {
		if name := fmt.Sprint("region ", n); !slices.Contains(taken, name) {
			return name
		}
	}
}

func (r request) rename() (any, error) {
	c, err := r.command()
	if err != nil {
		return nil, err
	}
	return r.editRegion(c, func(m *somrpm.SOMRPMModel, region *roi.Region) (*roi.Region, error) {
		return m.RenameROI(region.Name, c.NewName)
	})
}

func (r request) remove() (any, error) {
	c, err := r.command()
	if err != nil {
		return nil, err
	}
	return r.editRegion(c, func(m *somrpm.SOMRPMModel, region *roi.Region) (*roi.Region, error) {
		return nil, m.DeleteROI(region.Name)
	})
}

// partNames returns those of the command's parts, if each is as the page saw it.
func (c command) partNames(m *somrpm.SOMRPMModel) ([]string, error) {
	names := make([]string, len(c.Parts))
	for i, part := range c.Parts {
		region, err := part.unchanged(m)
		if err != nil {
			return nil, err
		}
		names[i] = region.Name
	}
	return names, nil
}

// refitWithout leaves out the command's parts or, with none, its region. Several are joined in a copy of the model.
func (r request) refitWithout() (any, error) {
	const longestName = 120
	c, err := r.command()
	if err != nil {
		return nil, err
	}
	if len(c.Parts) == 0 {
		c.Parts = []command{c}
	}
	names, err := c.partNames(r.model)
	if err != nil {
		return nil, err
	}
	r.model = new(*r.model)
	name := strings.Join(names, " + ")
	if len(names) > 1 && len(name) > longestName {
		name = fmt.Sprint(len(names), " regions")
	}
	if len(names) > 1 {
		if _, err := r.model.MergeROI(name, names...); err != nil {
			return nil, err
		}
	}
	return r.startRefit(name)
}

var usualName = regexp.MustCompile(`^(segment|class|region) \d+$`)

// merge joins regions under the first name among them that someone has given, or else under the first.
func (r request) merge() (any, error) {
	c, err := r.command()
	if err != nil {
		return nil, err
	}
	return r.edit("the merging", func(m *somrpm.SOMRPMModel) (*roi.Region, error) {
		names, err := c.partNames(m)
		if err != nil {
			return nil, err
		}
		given := max(slices.IndexFunc(names, func(name string) bool { return !usualName.MatchString(name) }), 0)
		return m.MergeROI(append(names, "")[given], names...)
	})
}
