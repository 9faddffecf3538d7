package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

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

	NewName string       `json:"newName"`
	Options *roi.Options `json:"options"`
	Add     roi.Shapes   `json:"add"`
	// Parts are the regions to merge, and Count the number of segments to make.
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
	if err == nil && c.Options != nil {
		_, err = tried.SelectROI(region.Name, *c.Options)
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

// editRegion changes the command's region, if that is as the page saw it.
func (r request) editRegion(
	c command, change func(m *somrpm.SOMRPMModel, name string) (*roi.Region, error),
) (any, error) {
	return r.edit("", func(m *somrpm.SOMRPMModel) (*roi.Region, error) {
		before, err := c.unchanged(m)
		if err != nil {
			return nil, err
		}
		return change(m, before.Name)
	})
}

// selectRegion either adds shapes to a region or changes its settings. With no region, it starts a new one.
func (r request) selectRegion() (any, error) {
	c, err := r.command()
	if err != nil {
		return nil, err
	}
	opts := *cmp.Or(c.Options, new(roi.Options))
	c.Add = regions.On(r.image.Name(), len(r.model.Images()), c.Add)
	if c.ID == 0 {
		return r.edit("", func(m *somrpm.SOMRPMModel) (*roi.Region, error) {
			return m.SelectROI(unusedName(m), opts, c.Add...)
		})
	}
	return r.editRegion(c, func(m *somrpm.SOMRPMModel, name string) (*roi.Region, error) {
		if len(c.Add) > 0 {
			return m.ExtendROI(name, c.Add...)
		}
		return m.SelectROI(name, opts)
	})
}

// unusedName returns the first of "region 1", "region 2" and so on that no region has.
func unusedName(m *somrpm.SOMRPMModel) string {
	taken := regions.Names(m.Regions())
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
	return r.editRegion(c, func(m *somrpm.SOMRPMModel, name string) (*roi.Region, error) {
		return m.RenameROI(name, c.NewName)
	})
}

func (r request) remove() (any, error) {
	c, err := r.command()
	if err != nil {
		return nil, err
	}
	return r.editRegion(c, func(m *somrpm.SOMRPMModel, name string) (*roi.Region, error) {
		return nil, m.DeleteROI(name)
	})
}

var usualName = regexp.MustCompile(`^(segment|class|region) \d+$`)

// merge joins regions under the first name among them that someone has given, or else under the first.
func (r request) merge() (any, error) {
	c, err := r.command()
	if err != nil {
		return nil, err
	}
	return r.edit("the merging", func(m *somrpm.SOMRPMModel) (*roi.Region, error) {
		names := make([]string, len(c.Parts))
		for i, part := range c.Parts {
			region, err := part.unchanged(m)
			if err != nil {
				return nil, err
			}
			names[i] = region.Name
		}
		given := max(slices.IndexFunc(names, func(name string) bool { return !usualName.MatchString(name) }), 0)
		return m.MergeROI(append(names, "")[given], names...)
	})
}
