package msi

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"html"
	"io"

	lexing "github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/xml"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A tag starts an element. It has only the attributes that matter.
type tag struct {
	element, id, ref string
	term
}

// longestPiece bounds the XML that is held at once, which is at least the header or one spectrum.
const longestPiece = 64 << 20

// read passes the document's tags to start and end, until its list of spectra is complete.
func (p *documentParser) read(r io.Reader) error {
	// All that is needed is ASCII, and files often misstate their character set. Latin-1 accepts any byte.
	pieces := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(charmap.ISO8859_1.NewDecoder())))
	pieces.Buffer(make([]byte, 1<<18), longestPiece)
	pieces.Split(afterSpectrum)
	for !p.complete && pieces.Scan() {
		if err := p.readPiece(pieces.Bytes()); err != nil {
			return err
		}
	}
	return pieces.Err()
}

// afterSpectrum is a bufio.SplitFunc that cuts after the last whole spectrum, unless that is in a comment.
func afterSpectrum(text []byte, atEOF bool) (advance int, piece []byte, err error) {
	const closing = "spectrum>"
	if atEOF && len(text) > 0 {
		return len(text), text, nil
	}
	last := bytes.LastIndex(text, []byte(closing))
	if last < 0 || endsInComment(text[:last]) {
		return 0, nil, nil
	}
	return last + len(closing), text[:last+len(closing)], nil
}

func endsInComment(text []byte) bool {
	for {
		_, comment, isOpened := bytes.Cut(text, []byte("<!--"))
		_, rest, isClosed := bytes.Cut(comment, []byte("-->"))
		if !isClosed {
			return isOpened
		}
		text = rest
	}
}

func (p *documentParser) readPiece(text []byte) (err error) {
	input := lexing.NewInputBytes(text)
	defer input.Restore()
	lexer := xml.NewLexer(input)
	var open tag
	for err == nil && !p.complete {
		switch token, _ := lexer.Next(); token {
		case xml.StartTagToken:
			open = tag{element: localName(lexer.Text())}
		case xml.AttributeToken:
			if field := open.attribute(lexer.Text()); field != nil {
				*field = html.UnescapeString(string(bytes.Trim(lexer.AttrVal(), `"' `)))
			}
		case xml.StartTagCloseToken:
			err = p.start(open)
		case xml.StartTagCloseVoidToken:
			err = cmp.Or(p.start(open), p.end(open.element))
		case xml.EndTagToken:
			err = p.end(localName(lexer.Text()))
		case xml.ErrorToken:
			if errors.Is(lexer.Err(), io.EOF) {
				return nil
			}
			return errors.New("the XML is truncated or damaged: it holds a zero byte")
		}
	}
	return err
}

func localName(name []byte) string { return string(name[bytes.IndexByte(name, ':')+1:]) }

func (t *tag) attribute(name []byte) *string {
	switch string(name) {
	case "id":
		return &t.id
	case "ref":
		return &t.ref
	case "accession":
		return &t.accession
	case "name":
		return &t.name
	case "value":
		return &t.value
	case "unitAccession":
		return &t.unit
	case "unitName":
		return &t.unitName
	}
	return nil
}
