package peaks

import (
	"cmp"
	"math"
	"slices"
)

// withBroader adds to the summits of the usual width those that are several times wider, as heavy ions' are.
// A narrow search takes most of such a peak for baseline, so what it found of one is replaced.
func (t trace) withBroader(found []summit, usual float64, isPeak func(summit) bool) []summit {
	const growth, rounds = 3, 3
	// A summit is part of a broader one unless it rises above that by this share of the latter's height.
	const rise = 0.25
	fine, _ := smoothed(t.values, smoothingFor(usual))
	width := usual
	for range rounds {
		if width *= growth; 2*widthsPerBlock*width > float64(len(t.values)) {
			break
		}
		coarse, _ := smoothed(t.values, smoothingFor(width))
		for _, broad := range t.summits(width) {
			overlaps := func(s summit) bool { return s.last >= broad.first && s.first <= broad.last }
			isApart := func(s summit) bool {
				isAtTop := math.Abs(s.centre-broad.centre) < broad.width/2
				return overlaps(s) && (!isAtTop || fine[s.top]-coarse[s.top] > rise*broad.height)
			}
			isWhole := broad.first > 0 && broad.last < len(t.values)-1
			if broad.width > width/2 && isWhole && isPeak(broad) && !slices.ContainsFunc(found, isApart) {
				found = append(slices.DeleteFunc(found, overlaps), broad)
			}
		}
	}
	slices.SortFunc(found, func(a, b summit) int { return cmp.Compare(a.top, b.top) })
	return found
}

// isSharpEnough tells a broad peak from a hump of the baseline, by its width against its place on the axis.
func (p *Profile) isSharpEnough(s summit) bool {
	const leastResolution = 20
	return leastResolution*(p.at(s.centre+s.width/2)-p.at(s.centre-s.width/2)) < p.at(s.centre)
}
