package study

import (
	"context"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/ions"
	"github.com/somrpm/somrpm/internal/steplist"
)

// A Likeness is how far a channel's image follows that of an ion.
type Likeness struct {
	Channel int    `json:"channel"`
	Label   string `json:"label"`
	// Correlation is Pearson's, over the unmasked pixels of all the images. Noise lowers it.
	Correlation float64 `json:"correlation"`
	// BeyondChance is set if it is higher than independent noise would give in any of the channels.
	BeyondChance bool `json:"beyond_chance"`
}

// Like lists the other channels by how far their images look like an ion's, the most alike first, in one read of
// the model's own cubes. The ion is a label, a sum such as "23+39" or a window such as "20..30". With "normalised"
// before it, the images are compared after the model's normalisation. Channels that never vary are left out.
func Like(ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes, ion string) ([]Likeness, error) {
	bound, err := m.Bind(ctx, cubes...)
	if err != nil {
		return nil, err
	}
	info := bound.Cubes()[0].Info()
	formula, err := ions.Parse(info, ion)
	if err != nil {
		return nil, err
	}
	matches, err := ions.Like(ctx, bound.Cubes(), steplist.Normalisation(m.Steps()), formula)
	var all []Likeness
	for _, match := range matches {
		all = append(all, Likeness{match.Channel, info.Label(match.Channel), match.Correlation, match.IsBeyondChance})
	}
	return all, err
}
