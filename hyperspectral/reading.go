package hyperspectral

import (
	"context"
	"io"
)

// A Reading settles what a file leaves open. One that does not apply to a file's format is an error,
// and so is one that an open cube cannot meet.
type Reading struct {
	// Variable names one of several cubes in a file.
	Variable string `json:"variable,omitempty"`
	// Shape makes a cube of a matrix, or of a text table's rows.
	Shape Shape `json:"shape,omitempty"`
	// Axes names those of an array whose channels are not last, as in "channel,row,col". A volume also
	// has a depth. Axes of length 1 may all be left out, or be named "-".
	Axes string `json:"axes,omitempty"`
	// Binning applies to imzML. Its Peaks and Bins apply to any cube whose labels are numbers.
	Binning Binning `json:"binning,omitzero"`
	// Scans picks among an imzML file's, if it has several kinds.
	Scans Scans `json:"scans,omitzero"`
	// Labels names a text or CSV file of labels, to replace the cube's own. LabelList gives them outright.
	Labels    string   `json:"labels,omitempty"`
	LabelList []string `json:"label_list,omitempty"`
	// LabelKind is as in Info, for a cube that has labels but does not say what they are.
	LabelKind string `json:"label_kind,omitempty"`
	// PixelSize, PixelHeight and PixelDepth are as in Info. A PixelSize replaces the cube's own width and height.
	PixelSize   float64 `json:"pixel_size,omitempty"`
	PixelHeight float64 `json:"pixel_height,omitempty"`
	PixelDepth  float64 `json:"pixel_depth,omitempty"`
	// NoSidecarMask ignores the NAME.mask.npy beside NAME.npy.
	NoSidecarMask bool `json:"no_sidecar_mask,omitempty"`
}

// A Polarity is the charge of the ions in a mass spectrum.
type Polarity string

// The polarities.
const (
	Positive Polarity = "positive"
	Negative Polarity = "negative"
)

// Scans says which mass spectra to read. A zero field takes any.
type Scans struct {
	Polarity Polarity `json:"polarity,omitempty"`
	Level    int      `json:"ms_level,omitempty"`
}

// An Input is where a cube comes from: a file, such as a cubefile.Path, or a *Cube that is open already.
type Input interface {
	// Open returns a cube for the caller to close.
	Open(ctx context.Context, how Reading) (*Cube, error)
}

// A Format reads one kind of file. Package cubefile picks among them.
type Format interface {
	// Open returns the cube in a file. A large one is read as needed, until it is closed.
	Open(ctx context.Context, path string, how Reading) (*Cube, error)
	// Read is Open from the size bytes of r, which must last as long as the cube. A format of two files refuses it.
	Read(ctx context.Context, r io.ReaderAt, size int64, how Reading) (*Cube, error)
	// Describe returns what is known of a cube without its values.
	Describe(ctx context.Context, path string, how Reading) (Info, error)
}
