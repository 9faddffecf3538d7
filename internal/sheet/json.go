package sheet

import (
	"encoding/json"
	"io"
)

// JSON writes a value indented, for people to read too.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(value)
}
