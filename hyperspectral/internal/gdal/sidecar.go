package gdal

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Sidecar is what NAME.aux.xml says of the raster NAME. GDAL prefers that to what the raster says.
type Sidecar struct {
	Path              string `xml:"-"` // empty if there is none
	SRS, GeoTransform string
	Bands             []struct {
		Number                                  int `xml:"band,attr"` // from 1
		NoDataValue, Description, Scale, Offset string
		Items                                   []struct {
			Key   string `xml:"key,attr"`
			Value string `xml:",chardata"`
		} `xml:"Metadata>MDI"`
	} `xml:"PAMRasterBand"`
}

// Beside returns the first file that is a raster's path with one of the endings, in lower or upper case, or "".
func Beside(path string, endings ...string) string {
	for _, ending := range endings {
		for _, name := range []string{path + strings.ToLower(ending), path + strings.ToUpper(ending)} {
			if info, err := os.Stat(name); path != "" && err == nil && info.Mode().IsRegular() {
				return name
			}
		}
	}
	return ""
}

func readSmall(path string) ([]byte, error) {
	const maxBytes = 64 << 20
	f, _, err := fault.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxBytes))
}

// ReadSidecar returns that of a raster, or an empty one.
func ReadSidecar(raster string) (s Sidecar, _ error) {
	if s.Path = Beside(raster, ".aux.xml"); s.Path == "" {
		return s, nil
	}
	text, err := readSmall(s.Path)
	if err != nil || len(text) == 0 {
		return s, err
	}
	if err := xml.Unmarshal([]byte(strings.ToValidUTF8(string(text), "\ufffd")), &s); err != nil {
		return s, fault.Malformed("%s is damaged, so repair or remove it: %w", filepath.Base(s.Path), err)
	}
	return s, nil
}

// NoData returns the value that the sidecar's bands share, or else the raster's own.
func (s Sidecar) NoData(own string) (value string, notes []string) {
	for _, band := range s.Bands {
		switch stated := strings.TrimSpace(band.NoDataValue); {
		case value == "":
			value = stated
		case stated != "" && stated != value:
			return own, []string{"not applied: the values for no data in " + filepath.Base(s.Path) + ", which differ by band"}
		}
	}
	if value == "" {
		return own, nil
	}
	return value, nil
}

// ParseTransform reads six numbers, separated by commas or spaces.
func ParseTransform(text string) (t [6]float64, ok bool) {
	fields := strings.Fields(strings.ReplaceAll(text, ",", " "))
	if len(fields) != len(t) {
		return t, false
	}
	for i, field := range fields {
		var err error
		if t[i], err = strconv.ParseFloat(field, 64); err != nil || !tabular.Usable(t[i]) {
			return t, false
		}
	}
	return t, true
}

// ReadWorldFile returns the transform in a TIFF's world file, and the path of that, which is empty if there is none.
func ReadWorldFile(raster string) (t [6]float64, path string, _ error) {
	extension := filepath.Ext(raster)
	if path = Beside(strings.TrimSuffix(raster, extension), ".tfw", extension+"w", ".wld"); path == "" {
		return t, "", nil
	}
	text, err := readSmall(path)
	if err != nil {
		return t, path, err
	}
	v, ok := ParseTransform(string(text))
	if !ok {
		return t, path, fault.Malformed("%s is not six numbers, so repair or remove it", filepath.Base(path))
	}
	t = [6]float64{v[4], v[0], v[2], v[5], v[1], v[3]}
	MoveToCorner(&t)
	return t, path, nil
}
