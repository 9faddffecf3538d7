package design

import (
	"io"
	"slices"

	"github.com/somrpm/somrpm/internal/cells"
)

// Read is Load for a file's content. The caller bounds its length.
func Read(r io.Reader) (Design, error) {
	text, err := io.ReadAll(cells.Decoded(r))
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(text, 0):
		return nil, cells.ErrNotUnicode
	}
	return parse(string(text))
}
