package envi

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
)

// A header maps each key, in lower case and without spaces, to its value without braces.
type header map[string]string

var keyCleaner = strings.NewReplacer(" ", "", "\t", "", "_", "")

func parseHeader(text string) (header, error) {
	text = strings.ToValidUTF8(strings.TrimLeft(text, "\ufeff \t\r\n"), "\ufffd")
	if !strings.HasPrefix(text, "ENVI") && strings.Contains(strings.ToUpper(text), "NROWS") {
		return nil, fault.Unsupported("it is an ESRI header, not an ENVI one: convert it with gdal_translate -of GTiff")
	}
	if !strings.HasPrefix(text, "ENVI") {
		return nil, fault.Malformed("not an ENVI header: it does not start with ENVI")
	}
	var lines []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if isComment := strings.HasPrefix(line, ";") && !strings.HasSuffix(line, "}"); !isComment {
			lines = append(lines, line)
		}
	}

	h, key, mayNest := header{}, "", true
	for ; len(lines) > 0; lines = lines[1:] {
		name, value, isField := strings.Cut(lines[0], "=")
		switch {
		case strings.HasPrefix(lines[0], "{") && h[key] == "": // the value of the line before
		case !isField || strings.HasPrefix(name, ";"):
			continue
		default:
			key, lines[0] = keyCleaner.Replace(strings.ToLower(name)), strings.TrimSpace(value)
		}
		if !strings.HasPrefix(lines[0], "{") {
			h[key] = lines[0]
			continue
		}
		last := -1
		if mayNest {
			last = matchingBrace(lines)
		}
		if last < 0 {
			last, mayNest = firstBrace(lines), false // searching the rest again for each value would be quadratic
		}
		if last < 0 {
			return nil, fault.Malformed("the header is truncated: the braces of %q never close", key)
		}
		value = strings.Join(lines[:last+1], " ")
		h[key], lines = strings.TrimSpace(value[1:strings.LastIndex(value, "}")]), lines[last:]
	}
	return h, nil
}

// matchingBrace returns the line that closes the brace with which the first begins, or −1.
func matchingBrace(lines []string) int {
	depth := 0
	for i, line := range lines {
		depth += strings.Count(line, "{") - strings.Count(line, "}")
		if depth <= 0 {
			return i
		}
	}
	return -1
}

// firstBrace is for text with a stray opening brace. As in GDAL, the first line that has a
// closing one ends the value, but not if another list has begun by then.
func firstBrace(lines []string) int {
	for i, line := range lines {
		if i > 0 && listStart.MatchString(line) {
			break
		}
		if strings.Contains(line, "}") {
			return i
		}
	}
	return -1
}

var listStart = regexp.MustCompile(`^[\w ]+=\s*\{`)

func (h header) get(key string) string { return h[keyCleaner.Replace(key)] }

// whole returns a field that is a whole number, or the fallback if it
// is absent. A negative fallback requires the field.
func (h header) whole(key string, fallback int64) (int64, error) {
	text := h.get(key)
	if text == "" && fallback >= 0 {
		return fallback, nil
	} else if text == "" {
		return 0, fault.Malformed("the header has no %q", key)
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || v != math.Floor(v) || v < 0 || v > 1<<53 {
		return 0, fault.Malformed("%q is %q, which is not a whole number", key, text)
	}
	return int64(v), nil
}

func (h header) list(key string) (items []string) {
	for item := range strings.SplitSeq(h.get(key), ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

var types = map[int64]dtype.Type{
	1: dtype.Uint8, 2: dtype.Int16, 3: dtype.Int32, 4: dtype.Float32, 5: dtype.Float64,
	12: dtype.Uint16, 13: dtype.Uint32, 14: dtype.Int64, 15: dtype.Uint64,
}

var interleaves = map[string][]int{"bsq": {2, 0, 1}, "bil": {0, 2, 1}, "bip": {0, 1, 2}}

// layout returns where the values lie, and whether that is within a gzip stream.
func (h header) layout() (l array.Layout, compressed bool, err error) {
	field := func(key string, fallback int64) int64 {
		v, failure := h.whole(key, fallback)
		err = cmp.Or(err, failure)
		return v
	}
	side := func(key string) int { return int(min(field(key, -1), math.MaxInt32)) }
	shape := []int{side("lines"), side("samples"), side("bands")}
	code, byteOrder := field("data type", -1), field("byte order", 0)
	offset, compression := field("header offset", 0), field("file compression", 0)
	if err = cmp.Or(err, array.CheckShape(shape)); err != nil {
		return l, false, err
	}
	order, fileType := interleaves[strings.ToLower(h.get("interleave"))], strings.ToLower(h.get("file type"))
	if shape[2] == 1 {
		order = interleaves["bil"]
	} else if h.get("interleave") == "" {
		order = interleaves["bsq"] // as in GDAL
	}
	switch {
	case types[code] == "":
		err = fault.Unsupported("data type %d is not supported: only real numbers are", code)
	case order == nil:
		err = fault.Malformed("the interleave is %q, not bsq, bil or bip", h.get("interleave"))
	case byteOrder > 1 || compression > 1:
		err = fault.Malformed("byte order and file compression must be 0 or 1")
	case strings.Trim(h.get("minor frame offsets"), "0, ") != "":
		err = fault.Unsupported("minor frame offsets are not supported: save the image again without them")
	case foreignType.MatchString(fileType):
		err = fault.Unsupported("file type %q is not a plain ENVI image", h.get("file type"))
	default:
		l = array.Packed(dtype.Encoding{Type: types[code], BigEndian: byteOrder == 1}, shape, offset, order)
		err = h.frame(&l, order[0], compression == 1)
	}
	return l, compression == 1, err
}

func (h header) hasFrames() bool { return strings.Trim(h.get("major frame offsets"), "0, ") != "" }

// frame makes room for the bytes before and after each step along the slowest axis.
func (h header) frame(l *array.Layout, slowest int, compressed bool) error {
	if !h.hasFrames() {
		return nil
	}
	var before, after uint32
	if _, err := fmt.Sscan(strings.Join(h.list("major frame offsets"), " "), &before, &after); err != nil || compressed {
		return fault.Unsupported("major frame offsets must be two whole numbers, in a file that is not compressed")
	}
	l.Offset += int64(before)
	l.Strides[slowest] += int64(before) + int64(after)
	return nil
}

var foreignType = regexp.MustCompile(`tiff|hdf|jpeg|nitf|meta|virtual|library`)

func (h header) labels(channels int) (labels []string, kind string) {
	labels = h.list("wavelength")
	if len(labels) == channels {
		switch unit := h.get("wavelength units"); strings.ToLower(unit) {
		case "", "unknown", "index":
			return labels, "Wavelength"
		case "wavenumber":
			return labels, "Wavenumber"
		default:
			return labels, "Wavelength (" + unit + ")"
		}
	}
	labels = h.list("band names")
	if len(labels) == channels {
		return labels, ""
	}
	return nil, ""
}

func (h header) badBands(channels int) (bad []int, err error) {
	flags := h.list("bbl")
	if len(flags) != 0 && len(flags) != channels {
		return nil, fault.Malformed("bbl has %d entries for %d bands", len(flags), channels)
	}
	for c, flag := range flags {
		if v, err := strconv.ParseFloat(flag, 64); err != nil {
			return nil, fault.Malformed("bbl has the entry %q", flag)
		} else if v == 0 {
			bad = append(bad, c)
		}
	}
	return bad, nil
}

// unapplied names the calibrations that the header gives. As in GDAL, the values are read without them.
func (h header) unapplied() (notes []string) {
	var keys []string
	for _, calibration := range []struct {
		key     string
		neutral float64
	}{
		{"data gain values", 1}, {"data offset values", 0}, {"reflectance scale factor", 1},
		{"data reflectance gain values", 1}, {"data reflectance offset values", 0},
	} {
		matters := func(text string) bool {
			v, _ := strconv.ParseFloat(text, 64)
			return v != calibration.neutral
		}
		if slices.ContainsFunc(h.list(calibration.key), matters) {
			keys = append(keys, calibration.key)
		}
	}
	if keys == nil {
		return nil
	}
	return []string{"not applied: the header's " + strings.Join(keys, " and ")}
}
