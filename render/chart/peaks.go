package chart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/somrpm/somrpm/hyperspectral/peaks"
	"github.com/somrpm/somrpm/internal/colours"
)

// Peaks charts each cube's mean spectrum in stretches, with the picked peaks shaded.
// Heights are drawn by their square roots, so that small peaks show beside large ones.
func Peaks(picked *peaks.Picked) (*Figure, error) {
	const stretches, mostProfiles = 4, 4
	if picked == nil || len(picked.Peaks) == 0 || len(picked.Profiles) == 0 {
		return nil, errors.New("there are no peaks to chart")
	}
	profiles := picked.Profiles[:min(len(picked.Profiles), mostProfiles)]
	var whole axis
	for _, profile := range profiles {
		whole.include(profile.Axis...)
	}
	plots := make([]*plot, stretches)
	for i := range plots {
		length := (whole.hi - whole.lo) / stretches
		plots[i] = peaksBetween(picked, profiles, whole.lo+float64(i)*length, whole.lo+float64(i+1)*length)
	}
	plots[0].title = fmt.Sprint(len(picked.Peaks), " peaks, shaded")
	if slices.ContainsFunc(picked.Peaks, func(peak peaks.Peak) bool { return peak.Rare }) {
		plots[0].title += "; yellow where only a few pixels have them"
	}
	plots[stretches-1].x.title = cmp.Or(profiles[0].LabelKind, "Channel label")
	if len(profiles) > 1 {
		for _, profile := range profiles {
			plots[0].legend = append(plots[0].legend, profile.Name)
		}
	}
	return stack(300, plots...), nil
}

func peaksBetween(picked *peaks.Picked, profiles []*peaks.Profile, from, to float64) *plot {
	p := &plot{y: axis{title: "√ mean intensity"}}
	p.x.include(from, to)
	p.y.include(0)
	p.marks = append(p.marks, func(f frame) {
		for _, peak := range picked.Peaks {
			if peak.Centre < from || peak.Centre > to {
				continue
			}
			shade := tint(ink, 0.12)
			if peak.Rare {
				shade = tint(colours.Series(7), 0.5)
			}
			left, _ := f.at(max(peak.Low, from), 0)
			right, _ := f.at(min(peak.High, to), 0)
			f.fill(box{left - 1, f.top, right + 1, f.bottom}, shade)
		}
	})
	for i, profile := range profiles {
		first, end := sort.SearchFloat64s(profile.Axis, from), sort.SearchFloat64s(profile.Axis, to)
		roots := make([]float64, end-first)
		for j, mean := range profile.Mean[first:end] {
			roots[j] = math.Copysign(math.Sqrt(math.Abs(mean)), mean)
		}
		p.fineCurve(profile.Axis[first:end], roots, colours.Series(i))
	}
	return p
}
