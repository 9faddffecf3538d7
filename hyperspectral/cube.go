package hyperspectral

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/pixelgrid"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Source supplies spectra as the rows of a table. If a cube's is an io.Closer, the cube's Close closes it.
type Source interface {
	Dims() (rows, channels int)
	// ReadRows fills dst with whole spectra, from row first on. It is called concurrently.
	ReadRows(dst []float64, first int) error
}

// A Cube is a hyperspectral image or volume.
type Cube struct {
	// Shape and Channels are for reading. A cube in which they were changed is refused.
	Shape    Shape
	Channels int

	stored   *storage
	original Info  // of the stored values
	steps    Steps // fitted
	kept     []int // the original channels that come through the steps
	values   Source
	borrowed bool // Close is another's to call
}

// New wraps values without copying them, so they must not change afterwards. They are a slice of
// float32, float64 or any integer type, and shape is (rows, cols, channels) or (rows, cols, depth, channels).
func New(values any, shape ...int) (*Cube, error) {
	if err := array.CheckShape(shape); err != nil {
		return nil, err
	}
	source, err := array.FromSlice(values, shape)
	if err != nil {
		return nil, err
	}
	return FromSource(source, Info{Shape: shape[:len(shape)-1], Type: string(source.Type)})
}

// FromMatrix wraps a matrix of pixels × channels, as New does. With no
// spatial shape it is a plain table, whose rows form an image one pixel wide.
func FromMatrix(m mat.Matrix, shape ...int) (*Cube, error) {
	source := tabular.Matrix{Matrix: m}
	if len(shape) == 0 {
		rows, _ := source.Dims()
		shape = []int{rows, 1}
	}
	return FromSource(source, Info{Shape: shape, Type: string(dtype.Float64)})
}

// FromSource returns the cube that info describes; it fills in Channels. On failure it closes the source.
func FromSource(source Source, info Info) (*Cube, error) {
	if tabular.IsNil(source) {
		return nil, errNoCube
	}
	_, info.Channels = source.Dims()
	stored := newStorage(source)
	c, err := stored.describedBy(info)
	if err != nil {
		_ = stored.Close() // the first failure is the one to report
	}
	return c, err
}

// describedBy returns the stored values as a cube. It is
// the one place where spikes are replaced, bad channels blanked, and missing values stood in for.
func (s *storage) describedBy(info Info) (*Cube, error) {
	info = info.Clone()
	if err := info.Check(); err != nil {
		return nil, err
	}
	pixels, channels := s.Dims()
	if pixels != info.Shape.Pixels() || channels != info.Channels {
		return nil, fmt.Errorf("%d pixels × %d channels of values do not fill %v × %d",
			pixels, channels, info.Shape, info.Channels)
	}
	if info.Measured() == pixels {
		info.Mask = nil
	}
	c := &Cube{Shape: slices.Clone(info.Shape), Channels: channels, stored: s, original: info}
	c.kept, c.values = tabular.RowMajor(channels), info.LeftOut.withoutSpikes(s)
	hasIncomplete := info.LeftOut != nil && info.LeftOut.Incomplete.count > 0
	if len(info.BadChannels) > 0 || hasIncomplete {
		c.values = tabular.Transform(c.values, channels, func(spectrum []float64) []float64 {
			for _, channel := range info.BadChannels {
				spectrum[channel] = 0
			}
			if hasIncomplete {
				info.LeftOut.complete(spectrum)
			}
			return spectrum
		})
	}
	return c, nil
}

// Check returns an error for a nil or zero cube, and for one whose Shape or Channels was changed.
func (c *Cube) Check() error {
	if c == nil || c.stored == nil {
		return errNoCube
	}
	_, channels := c.values.Dims()
	if !slices.Equal(c.Shape, c.original.Shape) || c.Channels != channels {
		return fmt.Errorf("the cube is %v × %d: its shape and channels cannot be changed", c.original.Shape, channels)
	}
	return nil
}

// Info returns a copy of the cube's description, as its preprocessing leaves that.
func (c *Cube) Info() Info {
	info, _ := c.steps.Describe(c.original.Clone()) // the steps were checked against it
	return info
}

// Mask returns the pixels that take part, or nil if all do.
func (c *Cube) Mask() *Mask { return c.original.Mask }

func (c *Cube) String() string { return c.Info().String() }

// WithInfo returns the same values under another description: a changed copy of the cube's Info.
// Steps rest on the description, so it refuses a cube that has been preprocessed.
func (c *Cube) WithInfo(info Info) (*Cube, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	if len(c.steps) > 0 {
		return nil, errors.New("a preprocessed cube cannot be described anew: describe its Original, and preprocess that")
	}
	return c.describedBy(info)
}

// describedBy returns a view of the stored values, with no steps.
func (c *Cube) describedBy(info Info) (*Cube, error) {
	described, err := c.stored.describedBy(info)
	if err != nil {
		return nil, err
	}
	described.borrowed = c.borrowed
	return described, nil
}

// WithMask returns a view of the pixels that both mask and the cube's own mask keep. A mask of N×1 fills the
// image row by row, as NumPy's reshape does, and one of 1×N column by column, as MATLAB's does.
func (c *Cube) WithMask(mask *Mask) (*Cube, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	if filled := pixelgrid.Fill(c.Shape, mask.Shape(), mask.Has); filled != nil {
		mask = NewMask(c.Shape, filled)
	}
	if err := mask.check(c.Shape); err != nil {
		return nil, err
	}
	both := c.Mask().and(mask)
	if both != nil && both.count == 0 {
		return nil, errors.New("the mask is empty: it keeps none of the measured pixels")
	}
	view := c.view()
	view.original.LeftOut = c.original.LeftOut.within(mask)
	if both.Count() < c.Shape.Pixels() {
		view.original.Mask = both
	}
	return view, nil
}

func (c *Cube) view() *Cube {
	view := *c
	view.Shape = slices.Clone(c.original.Shape)
	return &view
}

// keeps reports whether a channel of the original cube comes through the steps.
func (c *Cube) keeps(channel int) bool { return listed(c.kept, channel) }

// Close releases the file behind a cube, for it and for every view of it.
func (c *Cube) Close() error {
	if c == nil || c.stored == nil || c.borrowed {
		return nil
	}
	return c.stored.Close()
}

// ReadPixels fills dst with whole spectra, masked or not, from pixel first on.
// Unless the cube is preprocessed, they are as stored, bad channels included.
func (c *Cube) ReadPixels(dst []float64, first int) error {
	if err := c.Check(); err != nil {
		return err
	}
	if err := checkRange(len(dst), first, c.Shape.Pixels(), c.Channels); err != nil {
		return err
	}
	if len(c.steps) == 0 {
		return c.stored.ReadRows(dst, first)
	}
	return c.values.ReadRows(dst, first)
}

func checkRange(values, first, rows, channels int) error {
	if values%channels != 0 || first < 0 || first > rows-values/channels {
		return fmt.Errorf("cannot read %d values from spectrum %d of %d, each of %d channels", values, first, rows, channels)
	}
	return nil
}

// Spectrum returns the values of the pixel at (row, col) or (row, col, depth). Bad channels are zero.
func (c *Cube) Spectrum(place ...int) ([]float64, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	pixel, ok := c.Shape.pixelAt(place)
	if !ok {
		return nil, fmt.Errorf("there is no pixel %v in a %v cube", place, c.Shape)
	}
	spectrum := make([]float64, c.Channels)
	return spectrum, c.values.ReadRows(spectrum, pixel)
}
