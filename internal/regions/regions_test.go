package regions

import (
	"strings"
	"testing"
)

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"ink", "Ink", "../ink", `..\ink`, "a b", "a_b", "a:b", "CON", "细胞"} {
		file := FileName(name)
		if strings.ContainsAny(file, `/\: `) || strings.Contains(file, "..") || seen[strings.ToLower(file)] {
			t.Errorf("%q becomes %q", name, file)
		}
		seen[strings.ToLower(file)] = true
	}
}
