package design

import (
	"testing"

	"github.com/somrpm/somrpm/internal/testkit"
)

func resolved(t *testing.T, text string) (Design, error) {
	d, err := Load(testkit.WriteFile(t, "design.csv", []byte(text)))
	if err == nil {
		d, err = d.Among([]string{"a", "b", "c", "d", "e"})
	}
	if err == nil {
		err = d.Check()
	}
	if err != nil {
		return nil, err
	}
	return d.Against("")
}

func TestDesignsAsSpreadsheetsSaveThem(t *testing.T) {
	for _, text := range []string{
		"sample,group,batch\nc,dosed,1\nd,dosed,2\na,control,1\nb,control,2\n",
		"\ufeffMy study;;\r\n;;\r\nGroup; Sample ;Pair;Note\r\ncontrol;A;1;x,y\r\ncontrol;b.npy;2\r\n;;\r\ndosed;c;1\r\ndosed;d;2",
		"\"sample\"\t\"group\"\tbatch\r\"a\"\tcontrol\t1\rC:\\data\\b.npy\tcontrol\t2\rc\tdosed\t1\rd\tdosed\t2\r",
	} {
		testkit.WantEqual(t, text, testkit.Must(resolved(t, text)), "[{a control 1} {b control 2} {c dosed 1} {d dosed 2}]")
	}
}

func TestDesignsThatCannotAnswer(t *testing.T) {
	for rows, reason := range map[string]string{
		"a,x\nb,x\nc,y":                     `"y" has only one sample, c`,
		"a,x\nb,x":                          "two groups or more",
		"a,x,1\nb,x,1\nc,y,2\nd,y,2":        "confounded",
		"a,x,1\nb,x,2\nc,y,3\nd,y,3\ne,y,4": "confounded",
		"a,x,1\nb,x,2\nc,y,2\nd,y,3":        "nothing to measure chance by",
		"a,x\nb,x\nc,y\nf,y":                `"f" matches no sample`,
		"a,x\nb,x\nc,y\nC,y":                `"c" is listed twice`,
		"a,x\nb,x\nc,X\nd,X":                "differ only in case",
		"a,x,1\nb,x\nc,y,1\nd,y,1":          `"b" has no batch`,
		"a,x\nb":                            "line 3",
		"a,x\nb,t\xe9moin":                  "CSV UTF-8",
		"":                                  "a line for each sample",
	} {
		_, err := resolved(t, "sample,group,batch\n"+rows)
		testkit.WantError(t, err, reason)
	}
}

func TestWhatDividesASegment(t *testing.T) {
	d := Design{{"a", "x", "1"}, {"b", "x", "2"}, {"c", "y", "1"}, {"d", "y", "2"}}
	for shares, want := range map[[4]float64]string{
		{0.3, 0.2, 0.3, 0.1}: "", {0, 0, 0.3, 0.3}: "", {0.01, 0, 0, 0}: "", {0.3, 0, 0.3, 0.3}: "",
		{0.3, 0.01, 0.2, 0}: "batch 1", {0, 0, 0, 0.4}: "sample d",
	} {
		testkit.WantEqual(t, "the cause", d.Divides(shares[:]), want)
	}
}
