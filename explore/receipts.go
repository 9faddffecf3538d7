package explore

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
)

// A receipt is the answer to the latest of a page's edits, which it numbers from 1.
type receipt struct {
	page string

	mu     sync.Mutex
	number int
	answer file
	err    error
}

// receipts let a page send an edit again when it has had no answer, as after a reload.
type receipts struct {
	mu    sync.Mutex
	pages []*receipt // the latest to edit last
}

func (rs *receipts) of(page string) *receipt {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	own := &receipt{page: page}
	if i := slices.IndexFunc(rs.pages, func(r *receipt) bool { return r.page == page }); i >= 0 {
		own = rs.pages[i]
		rs.pages = slices.Delete(rs.pages, i, i+1)
	}
	rs.pages = latest(append(rs.pages, own), maxPages)
	return own
}

// once answers a request, unless that is a numbered edit which has been answered already.
func (rs *receipts) once(r *http.Request, answer func() (file, error)) (file, error) {
	query := r.URL.Query()
	number, _ := strconv.Atoi(query.Get("edit"))
	if number < 1 {
		return answer()
	}
	last := rs.of(query.Get("page"))
	last.mu.Lock()
	defer last.mu.Unlock()
	switch {
	case number < last.number:
		return file{}, errors.New("the page has made later edits than this one")
	case number == last.number:
		return last.answer, last.err
	}
	response, err := answer()
	isCutShort := err != nil && (r.Context().Err() != nil || errors.Is(err, io.ErrUnexpectedEOF))
	if !isCutShort {
		last.number, last.answer, last.err = number, response, err
	}
	return response, err
}
