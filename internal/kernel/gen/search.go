package main

// These mirror package kernel's.
const (
	blockBytes = 32 * 4 // one float32 for each of Lanes samples
	tileRows   = 6
	unrolled   = 4 // dims is a multiple of it

	// The places in a bank's row, in bytes.
	slopeAt, constantAt, biasAt, coordinatesAt = 0, 4, 8, 12
)

const scoreParams = "lower *float32, index *int32, count int, best, block, rows *float32, stride, dims int"

// score handles a strip of samples, against count tiles of the rows that index picks.
func score(m machine, args []reg) {
	// The other parameters are fetched as they are needed, since the rows take all the registers.
	lower, index, count := args[0], args[1], args[2]
	const cursor, left, firstRow reg = 3, 4, 5
	fetch := func(dst reg, name string) { m.argument(dst, slot(scoreParams, name)) }
	size, strip := m.vectorBytes(), m.strip()
	sum := func(row reg, i int) vec { return vec(int(row)*strip + i) }
	x := vec(tileRows * strip)
	factor := x + vec(strip)

	loop(m, "tile", count, func() {
		fetch(cursor, "rows")
		fetch(left, "stride")
		for row := range reg(tileRows) {
			m.rowAddress(firstRow+row, cursor, left, index.at(4*int(row)))
			for i := range strip {
				m.broadcast32(sum(row, i), (firstRow + row).at(biasAt))
			}
		}
		fetch(cursor, "block")
		fetch(left, "dims")
		m.emit("\ndimensions:")
		for c := range unrolled {
			for i := range strip {
				m.load(x+vec(i), cursor.at(c*blockBytes+i*size))
			}
			for row := range reg(tileRows) {
				m.broadcast32(factor, (firstRow + row).at(coordinatesAt+4*c))
				for i := range strip {
					m.fma32(sum(row, i), x+vec(i), factor)
				}
			}
		}
		for row := range reg(tileRows) {
			m.advance(firstRow+row, 4*unrolled)
		}
		m.advance(cursor, unrolled*blockBytes)
		m.advance(left, 1-unrolled)
		m.repeat(left, "dimensions")

		comment(m, "Store the tile, and keep each sample's best two.")
		best, first, second := cursor, x, x+1
		fetch(best, "best")
		for i := range strip {
			m.load(first, best.at(i*size))
			m.load(second, best.at(blockBytes+i*size))
			for row := range reg(tileRows) {
				m.store(sum(row, i), lower.at(int(row)*blockBytes+i*size))
				m.do(min32, factor, first, sum(row, i))
				m.do(max32, first, first, sum(row, i))
				m.do(max32, second, second, factor)
			}
			m.store(first, best.at(i*size))
			m.store(second, best.at(blockBytes+i*size))
		}
		m.advance(lower, tileRows*blockBytes)
		m.advance(index, 4*tileRows)
	})
}

const shortlistParams = "standings *Standing, lower *float32, index *int32, rows *float32, stride, count int, " +
	"residual, floor *float32"

func shortlist(m machine, args []reg) {
	standings, lower, index, rows, stride, count := args[0], args[1], args[2], args[3], args[4], args[5]
	residual, floor := args[6], args[7]
	const row, mask, spare reg = 8, 9, 10
	const slope, constant, lead, greatest, zero, held vec = 0, 1, 2, 3, 4, 5
	size := m.vectorBytes()
	vectors := blockBytes / size

	m.zero(zero)
	for i := range vectors {
		m.load(held+vec(2*i), residual.at(i*size))
		m.load(held+vec(2*i+1), floor.at(i*size))
	}
	loop(m, "neuron", count, func() {
		m.rowAddress(row, rows, stride, index.at(0))
		m.broadcast32(slope, row.at(slopeAt))
		m.broadcast32(constant, row.at(constantAt))
		for i := range vectors {
			m.do(add32, lead, constant, lower.at(i*size))
			m.fma32(lead, slope, held+vec(2*i))
			m.do(sub32, lead, lead, held+vec(2*i+1))
			if i == 0 {
				m.do(max32, greatest, lead, lead)
			} else {
				m.do(max32, greatest, greatest, lead)
			}
			m.maskAtLeast32(mask, spare, i*size/4, lead, zero)
		}
		m.storeMask(mask, standings.at(0))
		m.storeGreatest32(greatest, lead, standings.at(4))
		m.advance(standings, 8)
		m.advance(index, 4)
		m.advance(lower, blockBytes)
	})
}

// raise handles count groups of 32 leads. stride is the bytes between two groups' rises.
func raise(m machine, args []reg) {
	masks, leads, rises, fall, stride, count := args[0], args[1], args[2], args[3], args[4], args[5]
	const mask, spare reg = 6, 7
	const shared, lead, zero vec = 0, 1, 2
	size := m.vectorBytes()

	m.zero(zero)
	m.broadcast32(shared, fall.at(0))
	loop(m, "group", count, func() {
		for offset := 0; offset < blockBytes; offset += size {
			m.do(add32, lead, shared, rises.at(offset))
			m.do(add32, lead, lead, leads.at(offset))
			m.store(lead, leads.at(offset))
			m.maskAtLeast32(mask, spare, offset/4, lead, zero)
		}
		m.storeMask(mask, masks.at(0))
		m.advance(masks, 4)
		m.advance(leads, blockBytes)
		m.advanceBy(rises, stride)
	})
}

func duel(m machine, args []reg) {
	wins, first, second, residual, margins, terms := args[0], args[1], args[2], args[3], args[4], args[5]
	const firstWins, secondWins, spare reg = 6, 7, 8
	const tilt, apart, margin, r, gap, doubt, loss vec = 0, 1, 2, 3, 4, 5, 6
	for i, term := range []vec{tilt, apart, margin} {
		m.broadcast32(term, terms.at(4*i))
	}
	for offset := 0; offset < blockBytes; offset += m.vectorBytes() {
		m.load(r, residual.at(offset))
		m.load(gap, first.at(offset))
		m.do(sub32, gap, gap, second.at(offset))
		m.fma32(gap, r, tilt)
		m.do(add32, doubt, margin, margins.at(offset))
		m.fma32(doubt, r, apart)
		m.zero(loss)
		m.do(sub32, loss, loss, gap)
		m.maskAtLeast32(firstWins, spare, offset/4, gap, doubt)
		m.maskAtLeast32(secondWins, spare, offset/4, loss, doubt)
	}
	m.storeMask(firstWins, wins.at(0))
	m.storeMask(secondWins, wins.at(4))
}
