package textfile_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/textfile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

var open = cubetest.Opener(textfile.Format(), hyperspectral.Reading{})

func read(t *testing.T, text string) string {
	cube, err := open(testkit.WriteFile(t, "a.txt", []byte(text)))
	if err != nil {
		return err.Error()
	}
	defer cube.Close()
	info := cube.Info()
	return fmt.Sprintf("%v %.3g %q %q %v", info.Shape, info.PixelSize, info.Labels, info.RowNames, cubetest.Values(cube))
}

const image = `2×2 2.5e-06 ["100.5" "101.5"] [] [1.25 2 3 4 5 6.5 7 -8]`

const sizeless = `2×2 0 ["100.5" "101.5"] [] [1.25 2 3 4 5 6.5 7 -8]`

var tables = map[string]struct{ text, want string }{
	"wide":  {"\t\t100.5\t101.5\n0\t0\t1.25\t2\n0\t2.5\t3\t4\n2.5\t0\t5\t6.5\n2.5\t2.5\t7\t-8\n", sizeless},
	"named": {"X(um)\tY(um)\t100.5\t101.5\n0\t0\t1.25\t2\n0\t2.5\t5\t6.5\n2.5\t0\t3\t4\n2.5\t2.5\t7\t-8\n", image},
	"long": {"0\t0\t100.5\t1.25\n0\t0\t101.5\t2\n2.5\t0\t100.5\t3\n2.5\t0\t101.5\t4\n" +
		"0\t2.5\t100.5\t5\n0\t2.5\t101.5\t6.5\n2.5\t2.5\t100.5\t7\n2.5\t2.5\t101.5\t-8\n", sizeless},
	"WITec": {
		"Axis\tA(0/0)\tA(1/0)\tA(0/1)\tA(1/1)\nnm\tcts\tcts\tcts\tcts\n100.5\t1.25\t3\t5\t7\n101.5\t2\t4\t6.5\t-8\n",
		sizeless,
	},
	"with a time and a total": {
		"x_um\ty_um\tTime\t100.5\t101.5\tTotal\n0\t0\t1\t1.25\t2\t3\n2.5\t0\t2\t3\t4\t7\n0\t2.5\t3\t5\t6.5\t11\n2.5\t2.5\t4\t7\t-8\t-1\n", image,
	},
	"with yttrium": {
		"X\tY\tSr\tY\n0\t0\t1\t2\n1\t0\t3\t2\n0\t1\t5\t6\n1\t1\t7\t8\n", `2×2 0 ["Sr" "Y"] [] [1 2 3 2 5 6 7 8]`,
	},
	"by index, with yttrium": {
		"row\tcol\tSr\tY\n0\t0\t1\t2\n0\t1\t3\t2\n1\t0\t5\t6\n1\t1\t7\t8\n", `2×2 0 ["Sr" "Y"] [] [1 2 3 2 5 6 7 8]`,
	},
	"long, the values first": {
		"x\ty\tcounts\tmz\n0\t0\t1\t10\n0\t0\t2\t20\n1\t0\t3\t10\n1\t0\t4\t20\n", `1×2 0 ["10" "20"] [] [1 2 3 4]`,
	},
	"numbered samples": {
		"Sample\tNi\tCr\n1002\t1\t2\n1087\t3\t4\n1100\t5\t6\n", `3×1 0 ["Ni" "Cr"] ["1002" "1087" "1100"] [1 2 3 4 5 6]`,
	},
	"with yttrium first": {
		"Sr\tY\tx\ty\n1\t2\t0\t0\n3\t2\t1\t0\n5\t6\t0\t1\n7\t8\t1\t1\n", `2×2 0 ["Sr" "Y"] [] [1 2 3 2 5 6 7 8]`,
	},
	"GDAL's": {"15\t45\t1\n45\t45\t2\n15\t15\t3\n45\t15\t4\n", `2×2 0 [] [] [1 2 3 4]`},
	"samples on a map": {
		"Ni\tLon\tLat\n1\t10\t70\n2\t50\t20\n3\t60\t10\n4\t83\t90\n5\t97\t33\n", `5×1 0 ["Ni"] [] [1 2 3 4 5]`,
	},
	"below a limit": {"Fe\tAs\n1\t3\n2\t<0.5\n3\t<0.5\n4\t<LOD\n", `4×1 0 ["Fe" "As"] [] [1 3 2 0.25 3 0.25 4 NaN]`},
	"one endmember": {"name\t0\t1\t2\nink\t1\t2\t3\n", `1×1 0 ["0" "1" "2"] ["ink"] [1 2 3]`},
	"two endmembers": {
		"name\t91\tCN\t43\t55\n1\t1\t2\t3\t4\n2\t8\t7\t6\t5\n", `2×1 0 ["91" "CN" "43" "55"] ["1" "2"] [1 2 3 4 8 7 6 5]`,
	},
	"samples": {
		"alloy\tNi\tCr\nA1\t1.5\tNA\nB2\t3\t4.25\nC3\t5\t6\n", `3×1 0 ["Ni" "Cr"] ["A1" "B2" "C3"] [1.5 NaN 3 4.25 5 6]`,
	},
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	replacing := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	for name, change := range map[string]func(string) string{
		"as it is":         replacing(),
		"commas":           replacing("\t", ","),
		"padded commas":    replacing("\t", " , "),
		"spaces":           replacing("\t", "   "),
		"decimal commas":   replacing("\t", ";", ".", ","),
		"those, by tabs":   replacing(".", ","),
		"those, by spaces": replacing("\t", " ", ".", ","),
		"Windows":          replacing("\n", "\r\n"),
		"old Mac":          replacing("\n", "\r"),
		"empty rows":       replacing("\n", "\n\t\t\n\n"),
		"ending in tabs":   replacing("\n", "\t\n"),
		"no last newline":  func(s string) string { return strings.TrimSuffix(s, "\n") },
		"a title":          func(s string) string { return "Map of 3 May, \xb5m\t\t\t\n# laser\t532\n\n" + s },
		"a mark":           func(s string) string { return "\ufeff" + s },
		"quoted": func(s string) string {
			return strings.TrimSuffix(`"`+replacing("\t", `","`, "\n", "\"\n\"", ".", ",")(s), `"`)
		},
		"UTF-16": func(s string) string {
			return testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
		},
	} {
		for kind, table := range tables {
			if got := read(t, change(table.text)); got != table.want {
				t.Errorf("%s, %s: got %s, want %s", kind, name, got, table.want)
			}
		}
	}
}

const profile = "# Smoothing is off\n#\t\t\ttotal\tO-\t\n#\t\t\tN/A\t15.99\t27.98\n" +
	"#Point #\tTime (s)\tDose\tIntensity\tIntensity\tIntensity\n1\t0\t5\t9\t1\t2\n2\t1.5\t6\t9\t3\t4\n"

func TestADepthProfileHasOnlyItsIons(t *testing.T) {
	if got := read(t, profile); got != `2×1 0 ["O-" "27.98"] [] [1 2 3 4]` {
		t.Errorf("got %s", got)
	}
}

func TestAShapeDropsOnlyColumnsThatAreCoordinates(t *testing.T) {
	shaped := cubetest.Opener(textfile.Format(), hyperspectral.Reading{Shape: hyperspectral.Shape{2, 2}})
	for text, channels := range map[string]int{
		"0 0 1\n1 0 2\n0 1 3\n1 1 4\n": 1,
		"5 9 1\n7 2 2\n3 4 3\n8 6 4\n": 3,
	} {
		cube := testkit.Must(shaped(testkit.WriteFile(t, "a.txt", []byte(text))))
		if cube.Close(); cube.Channels != channels {
			t.Errorf("%q has %d channels, want %d", text, cube.Channels, channels)
		}
	}
}

func TestWhatIsUnclearIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"a;b\n1,234;2\n3;4\n":                                     "decimals or thousands",
		"a;b\n1.234;2,5\n3;4,5\n":                                 "decimals or thousands",
		"a,b,c\n1,2,3\n4,5\n6,7,8\n9,1,2\n":                       "line 3 has 2 cells",
		"a,b,c\n1,x2,3\n4,5,6\n6,7,8\n9,1,2\n":                    `line 2 has "x2" in column 2`,
		"a,b,c\n1,2\n4,5,6\n6,7,8\n9,1,2\n":                       "line 2 has 2 cells",
		"x,y,v\n0,0,1\n0,1,2\n0,0,3\n":                            "rows 1 and 3 of its values have the same coordinates",
		"x,y,v\n.1,.7,1\n.5,.2,2\n.6,.1,3\n.83,.9,4\n.97,.33,5\n": "no grid",
		"caf\xe9,b\n1,2\n3,4\n":                                   "not Unicode",
		"name,a,b\nx,1,2\ny,3,4\nTotal,4,6\n":                     "sums up",
		"plot,475,560,668\na,3.5,1,2\nb,4,9.5,2\nc,7,1,8.5\n":     "shape 3,1 if it is labels, or 4,1",
		"Wavenumber,a,b\n100,3,4\n101,9,2\n":                      "labels 2 spectra",
		"code,4.5,1,3\nS1,3.5,1,2\nS2,4,9.5,2\nS3,7,1,8.5\n":      "shape 3,1 if it is labels, or 4,1",
		"only\nwords\n":                                           "not a table",
	} {
		if got := read(t, text); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestALongTableCrossesBlocks(t *testing.T) {
	const rows = 60_000
	var text strings.Builder
	var want []float64
	text.WriteString("name,a,b\r\n")
	for row := range rows {
		want = append(want, float64(row), math.Sqrt(float64(row)))
		fmt.Fprintf(&text, "\"row\r\n%d, quoted\",%[1]d,%v\r\n", row, want[2*row+1])
	}
	cube := testkit.Must(open(testkit.WriteFile(t, "a.csv", []byte(text.String()))))
	defer cube.Close()
	if !slices.Equal(cubetest.Values(cube), want) || cube.Info().RowNames[rows-1] != "row 59999, quoted" {
		t.Errorf("got %v", cube)
	}
	if got := read(t, text.String()+"z,1,oops\r\n"); !strings.Contains(got, fmt.Sprint("line ", rows+2)) {
		t.Errorf("got %.200s", got)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add([]byte(profile))
	f.Add([]byte("0,1,2\n4.5,3,7\n2.5,9,1\n"))
	for _, table := range tables {
		f.Add([]byte(table.text))
	}
	f.Fuzz(func(t *testing.T, content []byte) { cubetest.Survive(t, testkit.WriteFile(t, "a.txt", content), open) })
}

func ExampleFormat() {
	table := strings.NewReader("x,y,Fe,Cu\n0,0,1,2\n1,0,3,4\n0,1,5,6\n1,1,7,8\n")
	cube, err := textfile.Format().Read(context.Background(), table, table.Size(), hyperspectral.Reading{})
	if err != nil {
		log.Fatal(err)
	}
	defer cube.Close()
	fmt.Println(cube.Shape, cube.Channels)
	fmt.Println(cube.Spectrum(1, 0))
	// Output:
	// 2×2 2
	// [5 6] <nil>
}
