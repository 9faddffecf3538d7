package somrpm_test

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/somrpm/somrpm/internal/testkit"
)

const module = "github.com/somrpm/somrpm"

func list(t *testing.T, args ...string) []string {
	if runtime.GOARCH == "386" {
		t.Skip("the imports are the same on every platform")
	}
	return strings.Split(strings.TrimSpace(string(testkit.Must(exec.Command("go", append([]string{"list"}, args...)...).Output()))), "\n")
}

func TestTheCoreLinksLittle(t *testing.T) {
	allowed := regexp.MustCompile(`^/?(|limits|hyperspectral(/npy|/internal/(array|reader|denoise))?|metrics|som.*|rpm|roi|segment|render(/internal/.*)?|internal/\w+)$`)
	unwanted := regexp.MustCompile(`^(net|golang.org/x/(text|sync)|github.com/(go-analyze|golang/freetype|spf13)|encoding/xml|image/jpeg)`)
	for _, path := range list(t, "-deps", ".", "./hyperspectral", "./hyperspectral/npy", "./som", "./rpm", "./roi", "./metrics") {
		own, isOwn := strings.CutPrefix(path, module)
		if isOwn && !allowed.MatchString(own) || unwanted.MatchString(path) {
			t.Errorf("the core links %s", path)
		}
	}
}

// The table in docs/architecture.md is the rule: it has every package, below all that the package imports.
func TestPackagesImportOnlyFromAbove(t *testing.T) {
	rows := map[string]int{}
	for i, line := range strings.Split(string(testkit.Must(os.ReadFile("docs/architecture.md"))), "\n") {
		if cells := strings.Split(line, "|"); len(cells) > 2 {
			for _, name := range regexp.MustCompile("`([a-z0-9/]+)`").FindAllStringSubmatch(cells[1], -1) {
				rows[module+"/"+name[1]] = i + 1
			}
		}
	}
	rows[module] = rows[module+"/somrpm"]
	for _, line := range list(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(line)
		if strings.HasPrefix(paths[0], module+"/examples/") {
			continue
		}
		if rows[paths[0]] == 0 {
			t.Errorf("%s is not in the table", paths[0])
		}
		for _, imported := range paths[1:] {
			if rows[imported] > 0 && rows[imported] >= rows[paths[0]] {
				t.Errorf("%s imports %s, which is not above it", paths[0], imported)
			}
		}
	}
}
