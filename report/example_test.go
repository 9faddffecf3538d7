package report_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/report"
)

func ExampleFolder_Write() {
	ctx := context.Background()
	m, err := somrpm.Load("../testdata/study-v2/model.npz")
	if err != nil {
		log.Fatal(err)
	}
	files, err := report.Export(m, "map.mat", somrpm.View{})
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	names, err := report.Folder{Dir: dir}.Write(ctx, files)
	fmt.Println(names, errors.Join(err, os.RemoveAll(dir)))
	// Output: [map-left.mat map-right.mat] <nil>
}
