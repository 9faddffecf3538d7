package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/study"
)

// A new fit is saved in the folder STEM-fitN, by its first cube's stem, and a refit of MODEL.npz as MODEL-refitN.npz.
const fitMark, refitMark = "-fit", "-refit"

var refitSuffix = regexp.MustCompile(`(` + refitMark + `\d+)*\.npz$`)

// folder has no Dir if fits stay in memory.
func (e *Explorer) folder() report.Folder {
	f := report.Folder{Dir: e.opts.Dir, Sources: e.opts.Sources, Commands: e.opts.Commands}
	if len(e.opts.Cubes) == 0 || f.Dir != "" {
		return f
	}
	if info := e.opts.Cubes[0].Info(); len(info.Files) > 0 {
		if f.Dir = filepath.Dir(info.Files[0]); filepath.Base(f.Dir) == info.Name { // the cube is that folder
			f.Dir = filepath.Dir(f.Dir)
		}
	}
	return f
}

// A shelf keeps the documents in step with the models that are saved, so that each file has just one.
type shelf struct {
	mu sync.Mutex
	// unfinished is the folder that a fit is filling, if any.
	unfinished string
	passedOver map[string]refusal // by path
}

// A refusal says why one version of a file is not among the documents.
type refusal struct {
	file fs.FileInfo
	note string
}

// openBench refuses cubes that no fit would take, and lists their earlier fits.
func (e *Explorer) openBench(ctx context.Context) error {
	if err := e.opts.Cubes.Check(); err != nil {
		return err
	}
	var infos []hyperspectral.Info
	for _, cube := range e.opts.Cubes {
		infos = append(infos, cube.Info())
	}
	if err := modelfile.CheckImageNames(infos); err != nil {
		return err
	}
	_, err := e.addSaved(ctx, e.savedFits())
	return err
}

// savedRefits lists those of the model that the explorer started with.
func (e *Explorer) savedRefits() []string {
	own := e.opts.Path
	if own == "" {
		return nil
	}
	return matching(filepath.Dir(own), strings.TrimSuffix(filepath.Base(own), filepath.Ext(own)), refitSuffix.String())
}

// savedFits lists those of the cubes, with their refits.
func (e *Explorer) savedFits() (paths []string) {
	if dir := e.folder().Dir; dir != "" {
		for _, cube := range e.opts.Cubes { // they may have been given in another order then
			paths = append(paths, earlierFits(dir, cubeinfo.Stem(cube.Info(), 0))...)
		}
	}
	return paths
}

// addSaved gives each model's file a document, if it has none.
// It returns a note on each that cannot be read, or is of other cubes.
func (e *Explorer) addSaved(ctx context.Context, paths []string) (notes []string, _ error) {
	e.shelf.mu.Lock()
	defer e.shelf.mu.Unlock()
	for _, path := range paths {
		file, err := os.Stat(path)
		if err != nil || filepath.Dir(path) == e.shelf.unfinished || e.documentAt(path) != nil {
			continue
		}
		if known, isKnown := e.shelf.passedOver[path]; isKnown && fault.SameVersion(file, known.file) {
			notes = append(notes, known.note)
			continue
		}
		m, err := somrpm.LoadContext(ctx, path)
		if err == nil {
			_, err = e.add(ctx, m, path)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			notes = append(notes, e.shelf.passOver(path, file, fmt.Sprintf("%s is not listed: %v.", e.titleOf(path), err)))
		}
	}
	return notes, nil
}

func (s *shelf) passOver(path string, file fs.FileInfo, note string) string {
	if s.passedOver == nil {
		s.passedOver = map[string]refusal{}
	}
	s.passedOver[path] = refusal{file, note}
	return note
}

// addFitted returns a new model's document. That is an earlier one if a deleted fit had the same path.
func (e *Explorer) addFitted(ctx context.Context, m *somrpm.SOMRPMModel, path string) (*document, error) {
	e.shelf.mu.Lock()
	defer e.shelf.mu.Unlock()
	if d := e.documentAt(path); d != nil {
		d.follow(ctx)
		return d, nil
	}
	return e.add(ctx, m, path)
}

func (e *Explorer) documentAt(path string) *document {
	for _, d := range e.all() {
		if d.path != "" && (d.path == path || fault.IsAmong(path, []string{d.path})) {
			return d
		}
	}
	return nil
}

// isDeleted reports whether the document's file has gone.
func (d *document) isDeleted() bool {
	_, err := os.Stat(d.path)
	return d.path != "" && errors.Is(err, fs.ErrNotExist)
}

// fill keeps a folder from being listed, until the function that it returns is called.
func (s *shelf) fill(dir string) (finish func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unfinished = dir
	return func() { s.fill("") }
}

// titleOf names a model's file: by its folder too, if that is a fit's own.
func (e *Explorer) titleOf(path string) string {
	if e.opts.Path != "" && filepath.Dir(path) == filepath.Dir(e.opts.Path) {
		return filepath.Base(path)
	}
	return filepath.Base(filepath.Dir(path)) + strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "model"), ".npz")
}

func (e *Explorer) title(d *document) string {
	if d.path == "" {
		return fmt.Sprint("model ", d.number+1)
	}
	return e.titleOf(d.path)
}

// earlierFits lists the models that were saved in a folder for a cube, and their refits, the earliest first.
func earlierFits(dir, stem string) (paths []string) {
	for _, own := range matching(dir, stem, fitMark+`\d+$`) {
		paths = append(paths, matching(own, "model", refitSuffix.String())...)
	}
	return paths
}

// matching lists a folder's entries whose names are a stem and then a pattern.
func matching(dir, stem, pattern string) (found []string) {
	entries, _ := os.ReadDir(dir) // an unreadable folder has none
	wanted := regexp.MustCompile("^" + regexp.QuoteMeta(strings.ToValidUTF8(stem, "?")) + pattern)
	for _, entry := range entries {
		if wanted.MatchString(strings.ToValidUTF8(entry.Name(), "?")) {
			found = append(found, filepath.Join(dir, entry.Name()))
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return cmp.Compare(len(a), len(b)) }) // 9 before 10
	return found
}

// saveFit fits into a new folder, and so replaces nothing. If it is cancelled, it leaves no folder.
func (e *Explorer) saveFit(ctx context.Context, recipe somrpm.Recipe) (_ *study.Assessment, path string, err error) {
	own, cubes := e.folder(), e.opts.Cubes
	if err := os.MkdirAll(own.Dir, 0o777); err != nil {
		return nil, "", err
	}
	if own.Dir, err = atomicfile.NumberedFolder(
		filepath.Join(own.Dir, cubeinfo.Stem(cubes[0].Info(), 0)+fitMark),
	); err != nil {
		return nil, "", err
	}
	defer e.shelf.fill(own.Dir)()
	result, err := own.FitTogether(ctx, cubes, recipe)
	if errors.Is(err, context.Canceled) {
		_ = os.RemoveAll(own.Dir) // no page has opened it yet
	}
	if err != nil {
		_ = os.Remove(own.Dir) // only if nothing was saved
		return nil, "", err
	}
	return result, filepath.Join(own.Dir, ledger.ModelName), nil
}

// saveRefit saves a model beside a document's, under the first name that is free.
func (e *Explorer) saveRefit(ctx context.Context, m *somrpm.SOMRPMModel, d *document) (path string, err error) {
	if _, err := m.FaithfulPalette(ctx); err != nil { // before others are kept waiting
		return "", err
	}
	stem := refitSuffix.ReplaceAllString(d.path, "")
	if d.path == e.opts.Path {
		stem = strings.TrimSuffix(d.path, filepath.Ext(d.path))
	}
	err = atomicfile.Exclusively(ctx, d.path, func() error {
		for n := 1; ; n++ {
			path = fmt.Sprint(stem, refitMark, n, ".npz")
			switch _, err := os.Lstat(path); {
			case errors.Is(err, fs.ErrNotExist):
				return m.Save(path)
			case err != nil:
				return err
			}
		}
	})
	return path, err
}
