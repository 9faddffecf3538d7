package main

// These mirror package kernel's.
const (
	chains     = 4
	patchShift = 6
	patchBytes = 1 << patchShift

	runBytes, valuesAt, spanBytes = 24, 8, 8
)

const sweepSparseParams = "scores, bests, bias, weights *float32, runs *run, spans *span, picked *int32, count int"

// sweepSparse keeps a patch of scores in registers, once for each chain. Loads
// are what limits it, so it fetches a run's channels in one, and its values in another.
func sweepSparse(m machine, args []reg) {
	scores, bests, bias, weights, spans, picked, count := args[0], args[1], args[2], args[3], args[5], args[6], args[7]
	const channels, cursor, left, row reg = 4, 8, 9, 10
	size := m.vectorBytes()
	vectors := patchBytes / size
	sum := func(chain, i int) vec { return vec(chain*vectors + i) }
	values, factor := sum(chains, 0), sum(chains, 1)

	loop(m, "row", count, func() {
		m.set(left, spanBytes)
		m.rowAddress(row, spans, left, picked.at(0))
		m.argument(channels, slot(sweepSparseParams, "runs"))
		m.set(left, runBytes)
		m.rowAddress(cursor, channels, left, row.at(0))
		m.loadInt32(left, row.at(4))
		startSums(m, sum(0, 0), chains, bias)
		loop(m, "run", left, func() {
			m.loadInt64(channels, cursor.at(0))
			m.broadcastFour32(values, cursor.at(valuesAt))
			for chain := range chains {
				m.takeUint16(row, channels, patchShift)
				m.spread32(factor, values, chain)
				for i := range vectors {
					m.fmaIndexed32(sum(chain, i), factor, weights.at(i*size), row)
				}
			}
			m.advance(cursor, runBytes)
		})

		comment(m, "Add up the chains.")
		addUpSums(m, sum(0, 0), chains)
		storeScores(m, sum(0, 0), factor, scores, bests)
		m.advance(picked, 4)
	})
}

// startSums sets up some partial sums of a patch in consecutive registers: the first is the bias, and the rest zero.
func startSums(m machine, first vec, parts int, bias reg) {
	vectors := patchBytes / m.vectorBytes()
	for i := range vectors {
		m.load(first+vec(i), bias.at(i*m.vectorBytes()))
		for part := 1; part < parts; part++ {
			m.zero(first + vec(part*vectors+i))
		}
	}
}

// addUpSums leaves the total of those partial sums in the first.
func addUpSums(m machine, first vec, parts int) {
	vectors := patchBytes / m.vectorBytes()
	for i := range vectors {
		total := first + vec(i)
		for part := 1; part < parts; part++ {
			m.do(add32, total, total, first+vec(part*vectors+i))
		}
	}
}

// storeScores stores a patch from consecutive registers, which it overwrites, and its best. It advances both pointers.
func storeScores(m machine, first, spare vec, scores, bests reg) {
	for i := range vec(patchBytes / m.vectorBytes()) {
		m.store(first+i, scores.at(int(i)*m.vectorBytes()))
		if i > 0 {
			m.do(max32, first, first, first+i)
		}
	}
	m.storeGreatest32(first, spare, bests.at(0))
	m.advance(scores, patchBytes)
	m.advance(bests, 4)
}

const sweepDenseParams = "scores, bests *float32, picked *int32, count int, bias, weights, values *float32, " +
	"stride, channels int"

// sweepDense handles count groups of rows, one row for each chain, so that each load of weights serves them all.
func sweepDense(m machine, args []reg) {
	scores, bests, picked, count := args[0], args[1], args[2], args[3]
	const cursor, left, firstRow reg = 4, 5, 6
	fetch := func(dst reg, name string) { m.argument(dst, slot(sweepDenseParams, name)) }
	size := m.vectorBytes()
	vectors := patchBytes / size
	// A patch in one register leaves too few sums to hide an addition's delay, so channels then take turns at two.
	turns := max(2/vectors, 1)
	sum := func(row reg, turn, i int) vec { return vec((int(row)*turns+turn)*vectors + i) }
	loaded := sum(chains, 0, 0)
	factor := loaded + vec(vectors)

	loop(m, "group", count, func() {
		fetch(cursor, "values")
		fetch(left, "stride")
		for row := range reg(chains) {
			m.rowAddress(firstRow+row, cursor, left, picked.at(4*int(row)))
		}
		fetch(cursor, "bias")
		for row := range reg(chains) {
			startSums(m, sum(row, 0, 0), turns, cursor)
		}
		fetch(cursor, "weights")
		fetch(left, "channels")
		loop(m, "channel", left, func() {
			for c := range unrolled {
				for i := range vectors {
					m.load(loaded+vec(i), cursor.at(c*patchBytes+i*size))
				}
				for row := range reg(chains) {
					m.broadcast32(factor, (firstRow + row).at(4*c))
					for i := range vectors {
						m.fma32(sum(row, c%turns, i), loaded+vec(i), factor)
					}
				}
			}
			for row := range reg(chains) {
				m.advance(firstRow+row, 4*unrolled)
			}
			m.advance(cursor, unrolled*patchBytes)
			m.advance(left, 1-unrolled)
		})
		for row := range reg(chains) {
			addUpSums(m, sum(row, 0, 0), turns)
			storeScores(m, sum(row, 0, 0), factor, scores, bests)
		}
		m.advance(picked, 4*chains)
	})
}
