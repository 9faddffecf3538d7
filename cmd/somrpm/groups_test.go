package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/somrpm/somrpm/internal/testkit"
)

func TestCompareThreeGroups(t *testing.T) {
	t.Chdir(t.TempDir())
	const side, channels = 4, 2
	levels, cubes := []float64{1, 4, 4, 16, 0.5, 2}, ""
	for i, level := range levels {
		values := testkit.Each(side*side*channels, func(j int) float64 { return level * float64(1+j%4) })
		name := fmt.Sprintf("s%d.npy", i)
		testkit.SaveArray(name, []int{side, side, channels}, values)
		cubes += " " + name
	}
	design := "Sample;Group\r\ns2;high\r\ns3;high\r\ns0;sham\r\ns1;sham\r\ns4;low\r\ns5;low\r\n"
	testkit.Check(os.WriteFile("design.csv", []byte(design), 0o666))
	succeed(t, "fit -o out --size 3 --epochs 2 --som-only"+cubes)
	compare := "compare out/model.npz -o groups --reference sham --cube" + cubes
	fail(t, compare, "--reference needs --groups")
	succeed(t, compare+" --groups design.csv")
	wantFiles(t, "groups", "volcano.png", "group-means.png", "group-ion-1.png", "groups.json", "group-shares.csv")
	row := testkit.ReadCSV("groups/groups.csv")[0]
	testkit.WantEqual(t, "groups", row.Cells("region", "group", "reference"), []string{"all pixels", "high", "sham"})
	testkit.WantAllNear(t, "folds and a mean", row.Numbers("fold_change", "fold_change low", "mean s3"),
		[]float64{4, 0.5, 16 * float64(2+row.Int("channel"))}, 1e-9)
}
