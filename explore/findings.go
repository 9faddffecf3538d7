package explore

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"strings"
	"sync"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/page"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/study"
)

// findings keep the latest result of each long analysis, so that its figures and downloads do not repeat it.
type findings struct {
	novelty    memo[[]*novelty.Map]
	assessment memo[*study.Assessment]
	segments   memo[*study.Segments]
	chemistry  memo[*study.Chemistry]
	groups     memo[*study.GroupComparison]
	mixture    memo[*study.Mixture]
}

// A memo has one result, under a digest of all that it was made from. So it cannot give a stale one.
type memo[T any] struct {
	mu    sync.Mutex
	key   string
	value T
}

// recall returns a memo's result if it is of the request's model and the same inputs, and else works that out.
// It holds up only the requests for the same kind of result.
func recall[T any](r request, m *memo[T], compute func() (T, error), inputs ...any) (T, error) {
	key := r.document.id(r.model, 0) + regions.Digest(inputs...)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.key == key {
		return m.value, nil
	}
	var none T
	m.key, m.value = "", none // a large result makes room for the next
	value, err := compute()
	if err == nil {
		m.key, m.value = key, value
	}
	return value, err
}

// regionsVersion changes whenever one of a model's regions or segments does.
func regionsVersion(m *somrpm.SOMRPMModel) string {
	var versions []string
	for _, region := range m.Regions() {
		versions = append(versions, regions.Version(region))
	}
	return regions.Digest(versions, m.Segmentation)
}

// A table is some text in rows, for the page to lay out.
type table = page.Table

// A drawn figure has the name of its files, without their extensions, if it can be downloaded.
type drawn struct {
	Name string `json:"name"`
	SVG  string `json:"svg"`
}

// drawAll returns some of a result's figures, as the command would write them.
func drawAll(ctx context.Context, files *report.Files, names ...string) (figures []drawn, _ error) {
	for _, name := range names {
		var svg strings.Builder
		if err := files.Write(ctx, &svg, name+".svg"); err != nil {
			return nil, err
		}
		figures = append(figures, drawn{name, svg.String()})
	}
	return figures, nil
}

// pickFile returns the one of a result's files that the query names, as a download.
func (r request) pickFile(files *report.Files) (file, error) {
	var content bytes.Buffer
	name := r.query.Get("file")
	err := files.Write(r.ctx, &content, name)
	return r.attachment(name, content.Bytes()), err
}

// attachment names a download after its model, and after any sample's folder that it would be written into.
func (r request) attachment(name string, content []byte) file {
	kind := map[string]string{".png": "image/png", ".svg": "image/svg+xml"}[path.Ext(name)]
	model := sheet.FileName(strings.TrimSuffix(r.explorer.title(r.document), ".npz"))
	return file{
		kind: cmp.Or(kind, "application/octet-stream"), name: model + "-" + strings.ReplaceAll(name, "/", "-"),
		content: content,
	}
}

// inSample returns the name that a result's file has for the request's sample.
func (r request) inSample(name string) string {
	if len(r.model.Images()) == 1 {
		return name
	}
	return r.image.Name() + "/" + name
}

// headline returns the first line of what the command prints for a result.
func headline(result interface{ String() string }) string {
	line, _, _ := strings.Cut(result.String(), "\n")
	return line
}
