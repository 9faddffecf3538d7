package testkit

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"html"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/internal/npyio"
)

// An Array has its last axis fastest.
type Array struct {
	Shape  []int
	Values []float64
	Texts  []string // of a MAT-file's cells
}

// ParseArray reads a .npy file's content.
func ParseArray(file []byte) Array {
	shape, values, err := npyio.Read(bytes.NewReader(file), int64(len(file)))
	Check(err)
	return Array{Shape: shape, Values: values}
}

// ReadArray reads a .npy file.
func ReadArray(path string) Array { return ParseArray(Must(os.ReadFile(path))) }

// Rows cuts the array along its last axis.
func (a Array) Rows() [][]float64 {
	return slices.Collect(slices.Chunk(a.Values, a.Shape[len(a.Shape)-1]))
}

// Colours returns the Hex of each row.
func (a Array) Colours() []string {
	return Each(len(a.Values)/3, func(i int) string { return Hex(a.Values[3*i:]...) })
}

// Ints returns the values as whole numbers.
func (a Array) Ints() []int { return Each(len(a.Values), func(i int) int { return int(a.Values[i]) }) }

// ReadArrays returns those of a .npz file, by name.
func ReadArrays(path string) map[string]Array {
	archive, arrays := Must(zip.OpenReader(path)), map[string]Array{}
	defer archive.Close()
	for _, member := range archive.File {
		if name, isArray := strings.CutSuffix(member.Name, ".npy"); isArray {
			arrays[name] = ParseArray(Must(io.ReadAll(Must(member.Open()))))
		}
	}
	return arrays
}

// DecodeFile reads a JSON file into a value.
func DecodeFile(path string, value any) { Check(json.Unmarshal(Must(os.ReadFile(path)), value)) }

// A Record is a table's row, by its headings.
type Record map[string]string

// Cells returns those under some headings, and "absent" for a heading that the table lacks.
func (r Record) Cells(headings ...string) []string {
	return Each(len(headings), func(i int) string {
		if cell, has := r[headings[i]]; has {
			return cell
		}
		return "absent"
	})
}

// Numbers returns the Number under each of some headings.
func (r Record) Numbers(headings ...string) []float64 {
	return Each(len(headings), func(i int) float64 { return Number(r[headings[i]]) })
}

// Int returns the whole number under a heading.
func (r Record) Int(heading string) int { return int(Number(r[heading])) }

// ParseCSV reads a table with a header.
func ParseCSV(file []byte) []Record {
	lines := Must(csv.NewReader(bytes.NewReader(file)).ReadAll())
	return Each(len(lines)-1, func(i int) Record {
		record := Record{}
		for j, heading := range lines[0] {
			record[heading] = lines[i+1][j]
		}
		return record
	})
}

// ReadCSV is ParseCSV of a file.
func ReadCSV(path string) []Record { return ParseCSV(Must(os.ReadFile(path))) }

// A Page is an HTML report, read back.
type Page struct {
	// Text has no tags or pictures.
	Text    string
	Rows    [][]string
	Figures [][]byte
}

var (
	htmlTag    = regexp.MustCompile(`<[^>]*>`)
	htmlRow    = regexp.MustCompile(`<tr>.*?</tr>`)
	htmlCell   = regexp.MustCompile(`<t[dh]>(.*?)</t[dh]>`)
	htmlFigure = regexp.MustCompile(`;base64,([^"]*)`)
)

// ParsePage takes the rows of all its tables together.
func ParsePage(file []byte) Page {
	source := string(file)
	p := Page{Text: html.UnescapeString(htmlTag.ReplaceAllString(source, ""))}
	for _, row := range htmlRow.FindAllString(source, -1) {
		cells := htmlCell.FindAllStringSubmatch(row, -1)
		p.Rows = append(p.Rows, Each(len(cells), func(i int) string { return html.UnescapeString(cells[i][1]) }))
	}
	for _, match := range htmlFigure.FindAllStringSubmatch(source, -1) {
		p.Figures = append(p.Figures, Must(base64.StdEncoding.DecodeString(html.UnescapeString(match[1]))))
	}
	return p
}

// Row returns the rest of the first row that starts with a cell.
func (p Page) Row(first string) []string {
	for _, row := range p.Rows {
		if row[0] == first {
			return row[1:]
		}
	}
	return nil
}

var little = binary.LittleEndian

// decodeNumbers reads bytes, 16-bit or signed 32-bit integers, or doubles, by their size.
func decodeNumbers(data []byte, size int) []float64 {
	return Each(len(data)/size, func(i int) float64 {
		switch at := data[i*size:]; size {
		case 1:
			return float64(at[0])
		case 2:
			return float64(little.Uint16(at))
		case 4:
			return float64(int32(little.Uint32(at)))
		default:
			return math.Float64frombits(little.Uint64(at))
		}
	})
}

// ReadMAT returns the variables of an uncompressed MAT-file of version 5.
func ReadMAT(path string) map[string]Array {
	const headerSize, cellClass = 128, 1
	variables := map[string]Array{}
	for _, matrix := range matElements(Must(os.ReadFile(path))[headerSize:]) {
		parts := matElements(matrix)
		class, name, contents := parts[0][0], string(parts[2]), parts[3:]
		a, count := Array{Shape: Array{Values: decodeNumbers(parts[1], 4)}.Ints()}, 1
		for _, n := range a.Shape {
			count *= n
		}
		if class == cellClass {
			a.Texts = Each(count, func(i int) string { return string(matElements(contents[i])[3]) })
		} else {
			stored, reversed := decodeNumbers(contents[0], len(contents[0])/count), Specimen{Shape: slices.Clone(a.Shape)}
			slices.Reverse(reversed.Shape)
			a.Values = Each(count, func(i int) float64 {
				at := (&Specimen{Shape: a.Shape}).Place(i)
				slices.Reverse(at)
				return stored[reversed.Pixel(at...)]
			})
		}
		variables[name] = a
	}
	return variables
}

func matElements(data []byte) (elements [][]byte) {
	for len(data) > 0 {
		size := int(little.Uint32(data[4:]))
		elements, data = append(elements, data[8:8+size]), data[8+(size+7)/8*8:]
	}
	return elements
}

// ReadTIFF returns the samples of an uncompressed file, as row × column × page × sample, and the numbers of its tags.
func ReadTIFF(path string) (Array, map[int][]float64) {
	const width, height, bits, stripOffset, stripSize, entrySize = 256, 257, 258, 273, 279, 12
	const rational = 5
	file, tags := Must(os.ReadFile(path)), map[int][]float64{}
	var pages [][]float64
	for at := int(little.Uint32(file[4:])); at != 0; {
		end := at + 2 + entrySize*int(little.Uint16(file[at:]))
		for entry := range slices.Chunk(file[at+2:end], entrySize) {
			tag, kind := int(little.Uint16(entry)), little.Uint16(entry[2:])
			size := map[uint16]int{2: 1, 3: 2, 4: 4, rational: 8, 12: 8}[kind]
			data, length := entry[8:], size*int(little.Uint32(entry[4:]))
			if length > len(data) {
				data = file[little.Uint32(data):]
			}
			if tags[tag] = decodeNumbers(data[:length], size); kind == rational {
				tags[tag] = []float64{float64(little.Uint32(data)) / float64(little.Uint32(data[4:]))}
			}
		}
		strip := file[int(tags[stripOffset][0]):][:int(tags[stripSize][0])]
		pages, at = append(pages, decodeNumbers(strip, int(tags[bits][0])/8)), int(little.Uint32(file[end:]))
	}
	samples := len(tags[bits])
	a := Array{Shape: []int{int(tags[height][0]), int(tags[width][0]), len(pages), samples}}
	for i := 0; i < len(pages[0]); i += samples {
		for _, page := range pages {
			a.Values = append(a.Values, page[i:i+samples]...)
		}
	}
	return a, tags
}
