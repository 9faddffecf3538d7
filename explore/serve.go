package explore

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/limits"
)

//go:embed web
var web embed.FS

const maxRequestBytes = 4 << 20

// A request is a call on one document, as that stood when the call came.
type request struct {
	shown // a copy, which the request may change
	// sample is the place of the request's image, and of its cube, among the model's.
	sample   int
	image    *somrpm.Image
	cube     *hyperspectral.Cube
	document *document
	explorer *Explorer
	ctx      context.Context
	query    url.Values
	body     io.Reader
}

// A file is a response that is not JSON.
type file struct {
	kind, name string // with a name, it is a download
	content    []byte
}

var endpoints = map[string]func(request) (any, error){
	"GET state":      request.state,
	"GET palette":    request.palette,
	"GET plane":      request.plane,
	"GET spectrum":   request.spectrum,
	"GET layer":      request.layer,
	"GET like":       request.like,
	"GET segments":   request.describeSegments,
	"POST segment":   request.segment,
	"POST merge":     request.merge,
	"GET comparison": request.comparison,
	"GET download":   request.download,
	"POST preview":   request.preview,
	"POST select":    request.selectRegion,
	"POST rename":    request.rename,
	"POST delete":    request.remove,
	"POST undo":      request.undo,
	"POST redo":      request.redo,
	"POST refit":     request.refitWithout,

	"GET segmentation": request.segmentation,
	"GET checks":       request.checks,
	"GET places":       request.places,
	"GET groups":       request.groups,
	"POST design":      request.readDesign,
	"GET mixture":      request.mixture,
}

// These need no model.
var benchEndpoints = map[string]func(request) (any, error){
	"GET fits":    request.fits,
	"GET look":    request.firstLook,
	"POST fit":    request.startFit,
	"GET job":     request.jobStatus,
	"POST cancel": request.cancelJob,
}

const contentPolicy = "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'self'"

// ServeHTTP looks only at the last element of the path, and so needs no http.StripPrefix.
func (e *Explorer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	if err := new(http.CrossOriginProtection).Check(r); err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	name := r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]
	if endpoints[r.Method+" "+name] == nil && benchEndpoints[r.Method+" "+name] == nil {
		e.servePage(w, r, name)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	response, err := e.receipts.once(r, func() (file, error) { return e.answer(r, r.Method+" "+name) })
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
		return
	}
	response.write(w)
}

func (e *Explorer) answer(r *http.Request, endpoint string) (file, error) {
	ctx, query := limits.With(r.Context(), e.limits), r.URL.Query()
	if answer := benchEndpoints[endpoint]; answer != nil {
		return respond(answer(request{explorer: e, ctx: ctx, query: query, body: r.Body}))
	}
	id := query.Get("model")
	d, err := e.document(id)
	if err != nil {
		return file{}, err
	}
	current := d.follow(ctx)
	call := request{
		shown: *current, sample: imageOf(id, current.model),
		document: d, explorer: e, ctx: ctx, query: query, body: r.Body,
	}
	// The state is how a page learns of the new model.
	if id != "" && id != d.id(call.model, call.sample) && endpoint != "GET state" {
		return file{}, errReplaced
	}
	if call.model, err = somrpm.WithPixelSize(call.model, e.opts.Sources.Reading); err != nil {
		return file{}, err
	}
	call.image = call.model.Images()[call.sample]
	if current.cubes != nil {
		call.cube = current.cubes[call.sample]
	}
	return respond(endpoints[endpoint](call))
}

func respond(result any, err error) (file, error) {
	if response, isFile := result.(file); isFile || err != nil {
		return response, err
	}
	content, err := json.Marshal(result)
	return file{kind: "application/json", content: content}, err
}

func statusOf(err error) int {
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	_, isStale := errors.AsType[*staleError](err)
	switch {
	case isTooLarge:
		return http.StatusRequestEntityTooLarge
	case isStale || errors.Is(err, errReplaced):
		return http.StatusConflict
	}
	return http.StatusBadRequest
}

func (f file) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", f.kind)
	if f.name != "" {
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.name}))
	}
	_, _ = w.Write(f.content) // it fails only if the browser has gone
}

// The system's own table can be wrong about scripts, which browsers then refuse.
var pageTypes = map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript"}

func (e *Explorer) servePage(w http.ResponseWriter, r *http.Request, name string) {
	asked, _, _ := strings.Cut(r.RequestURI, "?")
	if name == "" && asked != "" && !strings.HasSuffix(asked, "/") {
		// Relative addresses need the slash that a stripped prefix can hide the lack of.
		w.Header().Set("Location", "./"+path.Base(asked)+"/")
		w.WriteHeader(http.StatusFound)
		return
	}
	if name == "" && e.isWorkbench || name == "index.html" && len(e.all()) == 0 {
		name = "fits.html"
	}
	name = cmp.Or(name, "index.html")
	content, err := fs.ReadFile(web, "web/"+name)
	if err != nil || r.Method != http.MethodGet && r.Method != http.MethodHead {
		http.NotFound(w, r)
		return
	}
	file{kind: pageTypes[path.Ext(name)] + "; charset=utf-8", content: content}.write(w)
}
