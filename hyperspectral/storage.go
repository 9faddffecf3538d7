package hyperspectral

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A storage is the values that a cube and its views share, with what has been learnt by reading them.
type storage struct {
	tabular.Derived

	turn  parallel.Turn
	memos map[memoKind][]memo // the latest last
}

func newStorage(source Source) *storage {
	return &storage{Derived: tabular.Derived{Source: source}, turn: parallel.NewTurn(), memos: map[memoKind][]memo{}}
}

// A memoKind is a kind of result, and how many of those to keep.
type memoKind struct {
	name string
	most int
}

var (
	surveyMemo     = memoKind{"survey", 16}
	screeningMemo  = memoKind{"screening", 4}
	denoisingMemo  = memoKind{"denoising", 1}
	levelsMemo     = memoKind{"levels", 4}
	magnitudesMemo = memoKind{"magnitudes", 4}
	floorMemo      = memoKind{"floor", 4}
)

type memo struct {
	key   string
	value any
}

// keyOf identifies what a result was computed from.
func keyOf(mask *Mask, settings ...any) string {
	digest := sha256.New()
	if mask != nil {
		digest.Write(mask.bits)
	}
	fmt.Fprintln(digest, settings...)
	return string(digest.Sum(nil))
}

// recall returns a result that is known, or else computes it. It refuses a cube whose file has changed.
func (c *Cube) recall(ctx context.Context, kind memoKind, key string, compute func() (any, error)) (any, error) {
	s := c.stored
	if changed, _ := s.Changed(); changed {
		return nil, c.changed()
	}
	var value any
	err := s.inTurn(ctx, func() {
		if i := slices.IndexFunc(s.memos[kind], func(m memo) bool { return m.key == key }); i >= 0 {
			value = s.memos[kind][i].value
		}
	})
	if err != nil || value != nil {
		return value, err
	}
	if value, err = compute(); err != nil {
		return nil, err
	}
	return value, s.inTurn(ctx, func() {
		earlier := s.memos[kind]
		s.memos[kind] = slices.Concat(earlier[max(len(earlier)+1-kind.most, 0):], []memo{{key, value}})
	})
}

func (s *storage) inTurn(ctx context.Context, do func()) error {
	if err := s.turn.Take(ctx); err != nil {
		return err
	}
	defer s.turn.End()
	do()
	return nil
}
