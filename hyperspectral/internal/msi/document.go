package msi

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
)

// Terms are matched by accession, since their names vary.
const (
	termUUID          = "IMS:1000080"
	termLevel         = "MS:1000511"
	termFirstLevel    = "MS:1000579"
	termNegative      = "MS:1000129"
	termPositive      = "MS:1000130"
	termX             = "IMS:1000050"
	termY             = "IMS:1000051"
	termZ             = "IMS:1000052"
	termOffset        = "IMS:1000102"
	termLength        = "IMS:1000103"
	termEncodedLength = "IMS:1000104"
	termMasses        = "MS:1000514"
	termIntensities   = "MS:1000515"
	termZlib          = "MS:1000574"
	termTruncatedZlib = "MS:1003088" // the truncation is done before writing
	termUncompressed  = "MS:1000576"
)

var types = map[string]dtype.Type{
	"MS:1000519": dtype.Int32, "MS:1000520": dtype.Float16, "MS:1000521": dtype.Float32,
	"MS:1000522": dtype.Int64, "MS:1000523": dtype.Float64,
	"IMS:1000141": dtype.Int32, "IMS:1000142": dtype.Int64, "IMS:1100000": dtype.Int8, "IMS:1100001": dtype.Int16,
}

var typeNames = map[string]dtype.Type{
	"32-bit integer": dtype.Int32,
	"64-bit integer": dtype.Int64,
	"32-bit float":   dtype.Float32,
	"64-bit float":   dtype.Float64,
}

var otherCompression = regexp.MustCompile(`^(MS:100231[234]|MS:100274[678]|IMS:100500[123])$`)

// A document is what the XML says about the binary file.
type document struct {
	uuid     string
	geometry geometry
	scans    scanKind // of the spectra that do not give their own
	spectra  []spectrum
}

type spectrum struct {
	place               [3]int32 // y, x and z
	placed              [3]bool
	scans               scanKind
	masses, intensities binaryArray
}

type binaryArray struct {
	offset, stored int64 // in bytes
	length         int32
	zlib           bool
	kind           dtype.Type // empty if there is no such array
	rival          dtype.Type // what a compressed one is said to be as well
}

type term struct{ accession, name, value, unit, unitName string }

const maxGroupTerms = 1000

type documentParser struct {
	document
	groups map[string][]term
	group  *string // the one being defined

	spectrum *spectrum
	terms    []term // of the array being read
	inArray  bool
	complete bool
}

func parseDocument(r io.Reader) (*document, error) {
	p := documentParser{groups: map[string][]term{}}
	if err := p.read(r); err != nil {
		return nil, fault.Malformed("after %d spectra: %w", len(p.spectra), err)
	}
	if !p.complete {
		return nil, fault.Malformed("the file is truncated, or is not imzML: its list of spectra never ends")
	}
	if len(p.spectra) == 0 {
		return nil, fault.Malformed("it lists no spectra")
	}
	p.unwrapOffsets()
	return &p.document, nil
}

// unwrapOffsets repairs those that a writer let overflow 32 signed bits, which shows as some being negative.
func (d *document) unwrapOffsets() {
	var lastMasses, lastIntensities int64
	wrapped := false
	unwrap := func(a *binaryArray, last *int64) {
		wrapped = wrapped || a.offset < 0
		if wrapped && a.length > 0 && a.offset <= math.MaxInt32 {
			a.offset += max(*last-a.offset+1<<31, 0) >> 32 << 32 // to the value nearest the last
		}
		*last = max(*last, a.offset)
	}
	for i := range d.spectra {
		unwrap(&d.spectra[i].masses, &lastMasses)
		unwrap(&d.spectra[i].intensities, &lastIntensities)
	}
}

func (p *documentParser) start(e tag) error {
	switch e.element {
	case "referenceableParamGroup":
		p.group = new(e.id)
	case "spectrum":
		p.spectrum = new(spectrum)
	case "binaryDataArray":
		p.inArray, p.terms = true, p.terms[:0]
	case "cvParam":
		return p.apply(e.term)
	case "referenceableParamGroupRef":
		for _, t := range p.groups[e.ref] {
			if err := p.apply(t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *documentParser) end(name string) error {
	switch {
	case name == "referenceableParamGroup":
		p.group = nil
	case name == "spectrumList":
		p.complete = true
	case p.spectrum == nil:
	case name == "binaryDataArray":
		p.inArray = false
		return p.spectrum.addArray(p.terms)
	case name == "spectrum":
		s := *p.spectrum
		p.spectrum = nil
		switch {
		case !s.placed[0] || !s.placed[1]:
			return errors.New("a spectrum has no position")
		case s.masses.kind == "" || s.intensities.kind == "":
			return errors.New("a spectrum lacks its m/z or intensity array")
		case s.masses.length != s.intensities.length:
			return fmt.Errorf("a spectrum has %d m/z values but %d intensities", s.masses.length, s.intensities.length)
		}
		p.spectra = append(p.spectra, s)
	}
	return nil
}

func (p *documentParser) apply(t term) error {
	axis := slices.Index([]string{termY, termX, termZ}, t.accession)
	switch {
	case len(p.terms) > maxGroupTerms || p.group != nil && len(p.groups[*p.group]) > maxGroupTerms:
		return fmt.Errorf("an element has more than the limit of %d terms", maxGroupTerms)
	case p.group != nil:
		p.groups[*p.group] = append(p.groups[*p.group], t)
	case p.inArray:
		p.terms = append(p.terms, t)
	case p.spectrum != nil && axis >= 0:
		v, err := t.whole(-1<<29, 1<<29)
		p.spectrum.place[axis], p.spectrum.placed[axis] = int32(v), true
		return err
	case t.accession == termUUID:
		p.uuid = t.value
	case p.spectrum != nil:
		p.spectrum.scans.note(t)
	default:
		p.scans.note(t)
		p.geometry.note(t)
	}
	return nil
}

// whole reads a whole number, which some writers give with an exponent.
func (t term) whole(least, most float64) (int64, error) {
	v, err := strconv.ParseFloat(t.value, 64)
	if err != nil || v != math.Floor(v) || v < least || v > most {
		return 0, fmt.Errorf("%s (%s) is %q, not a whole number from %.0f to %.0f", t.accession, t.name, t.value, least, most)
	}
	return int64(v), nil
}

const maxPoints = 1 << 24

func (s *spectrum) addArray(terms []term) error {
	const absent = math.MinInt64
	a := binaryArray{offset: absent, stored: -1}
	var target *binaryArray
	var unknownCompression string
	var named dtype.Type
	length := int64(-1)
	for _, t := range terms {
		var err error
		switch t.accession {
		case termMasses:
			target = &s.masses
		case termIntensities:
			target = &s.intensities
		case termOffset:
			a.offset, err = t.whole(math.MinInt32, 1<<53)
		case termLength:
			length, err = t.whole(0, maxPoints)
		case termEncodedLength:
			a.stored, err = t.whole(0, 1<<31)
		case termZlib, termTruncatedZlib:
			a.zlib = true
		case termUncompressed:
		default:
			if kind, ok := types[t.accession]; ok {
				a.kind, named = kind, typeNames[t.name]
			} else if otherCompression.MatchString(t.accession) || strings.Contains(t.name, "compression") {
				unknownCompression = t.accession + " " + t.name
			}
		}
		if err != nil {
			return err
		}
	}
	if length < 0 && a.stored >= 0 && a.kind != "" && !a.zlib {
		length = min(a.stored/int64(a.kind.Size()), maxPoints+1)
	}
	switch {
	case target == nil: // some other array, such as ion mobility
		return nil
	case unknownCompression != "":
		return fault.Unsupported("compression %s is not supported, only zlib", unknownCompression)
	case a.kind == "":
		return errors.New("an array has no known number type")
	case a.offset == absent || length < 0 || length > maxPoints || a.zlib && a.stored < 0:
		return errors.New("an array has no external offset or length")
	}
	size := a.stored / max(length, 1)
	fitsAType := !a.zlib && size*length == a.stored && (size == 2 || size == 4 || size == 8)
	// Where a type's name and accession disagree, the bytes decide.
	if named != "" && named.Size() != a.kind.Size() {
		if fitsAType && size == int64(named.Size()) {
			a.kind = named
		} else if a.zlib {
			a.rival = named
		}
	}
	if fitsAType && size != int64(a.kind.Size()) {
		return fmt.Errorf("an array of %d values is said to be %s, but takes %d bytes", length, a.kind, a.stored)
	}
	a.length = int32(length)
	if !a.zlib {
		a.stored = a.bytes()
	}
	*target = a
	return nil
}

func (a binaryArray) bytes() int64 { return int64(a.length) * int64(a.kind.Size()) }
