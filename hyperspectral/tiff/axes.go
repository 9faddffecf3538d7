package tiff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/fault"
)

// squeezed returns the lengths above 1.
func squeezed(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
}

// axes returns those of a Reading for the series' array, as the file states them, and a note on any that it renames.
func (s series) axes(r *raster) (axes string, notes []string, _ error) {
	letters := []byte(s.letters + map[bool]string{true: "SYX", false: "YXS"}[r.isPlanar])
	names := slices.Repeat([]string{reader.Unused}, len(r.Shape))
	var others []int
	for i, axis := range reader.Long(r.Shape) {
		if s.stated != "" {
			letters[axis] = s.stated[i]
		}
		if name := map[byte]string{'Y': reader.Row, 'X': reader.Col}[letters[axis]]; name != "" {
			names[axis] = name
		} else {
			others = append(others, axis)
		}
	}
	const leastLikeChannels = "ZTPSEC" // E is tifffile's letter for wavelength
	likeness := func(axis int) int { return strings.IndexByte(leastLikeChannels, letters[axis]) }
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(likeness(b), likeness(a)) })
	shape := squeezed(r.Shape)
	hasSpareAxis := len(others) > 2 || len(others) == 2 && !strings.ContainsRune("TZ", rune(letters[others[1]]))
	if hasSpareAxis || s.isOnlyShape && !isUsualStack(shape) {
		return "", nil, unclearAxes(shape)
	}
	for i, axis := range others {
		names[axis] = []string{reader.Channel, reader.Depth}[i]
		what := map[byte]string{'T': "frames", 'Z': "slices", 'P': "pages"}[letters[axis]]
		if what != "" && (i == 0 || what != "slices") {
			notes = append(notes, fmt.Sprintf("its %d %s were taken as the %ss", r.Shape[axis], what, names[axis]))
		}
	}
	if s.isOnlyShape {
		notes = append(notes, "it states only a shape: if its channels are last, give the axes row,col,channel")
	}
	return strings.Join(names, ","), notes, nil
}

// isUsualStack reports whether an array is a few pages of an ordinary shape. Rows of spectra, which tifffile also
// writes as pages, are either many, or much longer than they are high.
func isUsualStack(shape []int) bool {
	const widest = 2
	return len(shape) == 3 && shape[0] < shape[1] && shape[0] <= shape[2] && shape[2] <= widest*shape[1]
}

// unclearAxes lists the usual readings of an array.
func unclearAxes(shape []int) error {
	usual := map[int][]string{
		2: {"row,col", "channel,col", "row,channel"},
		3: {"channel,row,col", "row,col,channel"},
		4: {"depth,channel,row,col", "channel,depth,row,col", "depth,row,col,channel", "row,col,depth,channel"},
	}[len(shape)]
	if usual == nil {
		return fault.Unsupported("its pages and samples make an array of %v, which is no cube: save one apart",
			hyperspectral.Shape(shape))
	}
	var choices []string
	for _, axes := range usual {
		channels := 1
		if at := slices.Index(strings.Split(axes, ","), reader.Channel); at >= 0 {
			channels = shape[at]
		}
		choices = append(choices, fmt.Sprintf("%d with the axes %s", channels, axes))
	}
	return fault.Unsupported("it holds an array of %v, and does not say how many channels that has: %s; %w",
		hyperspectral.Shape(shape), strings.Join(choices, ", or "), hyperspectral.ErrNeedsAxes)
}
