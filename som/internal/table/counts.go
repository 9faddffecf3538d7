package table

import "slices"

// counts is a sparse block of small whole numbers, in about a byte each. A code holds a step along the channels,
// from before the first, and a count to add there. A longer step or a larger count takes several codes.
type counts struct {
	starts  []int32
	codes   []uint8
	values  int
	longest float64 // the greatest squared length of a row
}

const (
	countBits   = 3
	mostCount   = 1<<countBits - 1
	longestStep = 1<<(8-countBits) - 1
)

var countOf = [mostCount + 1]float64{0, 1, 2, 3, 4, 5, 6, 7}

// encodeCounts turns the gathered values, which must be whole and positive, into codes. It gives up past some number.
func (p *packer) encodeCounts(most int) bool {
	codes, starts := p.codes[:0], p.codeStarts[:0]
	starts = append(starts, 0)
	for i := 1; i < len(p.starts) && len(codes) <= most; i++ {
		channel := int32(-1)
		for at := p.starts[i-1]; at < p.starts[i]; at++ {
			step, count := p.index[at]-channel, int32(p.values[at])
			for ; step > longestStep; step -= longestStep {
				codes = append(codes, longestStep<<countBits)
			}
			for ; count > 0; step, count = 0, count-mostCount {
				codes = append(codes, uint8(step<<countBits|min(count, mostCount)))
			}
			channel = p.index[at]
		}
		starts = append(starts, int32(len(codes)))
	}
	p.codes, p.codeStarts = codes, starts
	return len(codes) <= most
}

func buildCounts(p *packer, afford afforder) block {
	if !afford(allocation[int32](len(p.codeStarts)) + allocation[uint8](len(p.codes))) {
		return nil
	}
	return &counts{slices.Clone(p.codeStarts), slices.Clone(p.codes), len(p.values), p.longest}
}

func (b *counts) len() int           { return b.values }
func (b *counts) span(i int) []int32 { return b.starts[i : i+2] }
func (b *counts) own(i int) []uint8  { return b.codes[b.starts[i]:b.starts[i+1]] }

func (b *counts) prefetch(c *Cursor, i int) { c.table.Level.Prefetch(b.own(i)) }

func (b *counts) row(c *Cursor, i int) Row {
	index, values := c.index, c.values[:len(c.index)]
	var channel, last, sum int32 = -1, -1, 0
	for _, code := range b.own(i) {
		// Which codes stay in their channel is unpredictable, so this masks instead of branching.
		step := int32(code >> countBits)
		stays := (step - 1) >> 31
		channel, last, sum = channel+step, last+1+stays, sum&stays+int32(code&mostCount)
		index[last], values[last] = channel, float64(sum)
	}
	return Row{index[:last+1], values[:last+1]}
}

func (b *counts) contrast(i int, _, first, second []float64) (product, longest float64) {
	var sum, other float64 // they take turns, so that neither waits for the other
	channel, second := -1, second[:len(first)]
	for _, code := range b.own(i) {
		channel += int(code >> countBits)
		sum, other = other, sum+countOf[code&mostCount]*(first[channel]-second[channel])
	}
	return sum + other, b.longest
}
