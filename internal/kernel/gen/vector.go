package main

import "fmt"

const groupBytes = 16 * 8 // the partial sums of a distance

// distance handles count groups of 16 values.
func distance(m machine, args []reg) {
	partial, x, y, count := args[0], args[1], args[2], args[3]
	size := m.vectorBytes()
	vectors := groupBytes / size
	difference := vec(vectors)

	for i := range vectors {
		m.zero(vec(i))
	}
	loop(m, "group", count, func() {
		for i := range vectors {
			m.load(difference, x.at(i*size))
			m.do(sub, difference, difference, y.at(i*size))
			m.do(mul, difference, difference, difference)
			m.do(add, vec(i), vec(i), difference)
		}
		m.advance(x, groupBytes)
		m.advance(y, groupBytes)
	})
	for i := range vectors {
		m.store(vec(i), partial.at(i*size))
	}
}

// combine takes stride and width in bytes, width a multiple of 64. It holds
// as wide a strip of dst in registers as it can while it runs down the rows.
func combine(m machine, args []reg) {
	dst, coef, index, rows, stride, terms, width := args[0], args[1], args[2], args[3], args[4], args[5], args[6]
	const nextCoef, nextIndex, left, row reg = 7, 8, 9, 10
	const factor, product vec = 8, 9
	size := m.vectorBytes()

	for vectors := 8; vectors*size >= 64; vectors /= 2 {
		label := fmt.Sprintf("strip%d", vectors)
		m.emit("\n%s:", label)
		m.jumpIfBelow(width, vectors*size, label+"done")
		for i := range vectors {
			m.load(vec(i), dst.at(i*size))
		}
		m.move(nextCoef, coef)
		m.move(nextIndex, index)
		m.move(left, terms)
		loop(m, label+"term", left, func() {
			m.rowAddress(row, rows, stride, nextIndex.at(0))
			m.broadcast(factor, nextCoef.at(0))
			for i := range vectors {
				m.do(mul, product, factor, row.at(i*size))
				m.do(add, vec(i), vec(i), product)
			}
			m.advance(nextIndex, 4)
			m.advance(nextCoef, 8)
		})
		for i := range vectors {
			m.store(vec(i), dst.at(i*size))
		}
		m.advance(dst, vectors*size)
		m.advance(rows, vectors*size)
		m.advance(width, -vectors*size)
		m.jump(label)
		m.emit("\n%sdone:", label)
	}
}

const multiplyParams = "dst, b *float64, width, bStride int, a *float64, aStride, dstStride, terms, before int"

// multiply makes four rows of a × b at once, so that each load of b serves four times. It adds them
// to dst if any terms came before, and else replaces it. It takes strides and width in bytes, width a multiple of 64.
func multiply(m machine, args []reg) {
	const rows = 4
	dst, b, width, bStride := args[0], args[1], args[2], args[3]
	const cursor, left, stride, firstRow reg = 4, 5, 6, 7
	fetch := func(dst reg, name string) { m.argument(dst, slot(multiplyParams, name)) }
	size := m.vectorBytes()
	for vectors := max(m.strip(), 64/size); vectors*size >= 64; vectors /= 2 {
		sum := func(row reg, i int) vec { return vec(int(row)*vectors + i) }
		loaded := vec(rows * vectors)
		factor, product := loaded+vec(vectors), loaded+vec(vectors)+1
		eachSum := func(move func(vec, mem)) {
			m.move(cursor, dst)
			fetch(stride, "dstStride")
			for row := range reg(rows) {
				for i := range vectors {
					move(sum(row, i), cursor.at(i*size))
				}
				m.advanceBy(cursor, stride)
			}
		}

		label := fmt.Sprintf("strip%d", vectors)
		m.emit("\n%s:", label)
		m.jumpIfBelow(width, vectors*size, label+"done")
		for i := range rows * vectors {
			m.zero(vec(i))
		}
		fetch(left, "before")
		m.jumpIfBelow(left, 1, label+"ready")
		eachSum(m.load)
		m.emit("\n%sready:", label)
		fetch(firstRow, "a")
		fetch(stride, "aStride")
		for row := firstRow + 1; row < firstRow+rows; row++ {
			m.move(row, row-1)
			m.advanceBy(row, stride)
		}
		m.move(cursor, b)
		fetch(left, "terms")
		loop(m, label+"term", left, func() {
			for i := range vectors {
				m.load(loaded+vec(i), cursor.at(i*size))
			}
			for row := range reg(rows) {
				m.broadcast(factor, (firstRow + row).at(0))
				m.advance(firstRow+row, 8)
				for i := range vectors {
					m.do(mul, product, factor, loaded+vec(i))
					m.do(add, sum(row, i), sum(row, i), product)
				}
			}
			m.advanceBy(cursor, bStride)
		})
		eachSum(m.store)
		m.advance(dst, vectors*size)
		m.advance(b, vectors*size)
		m.advance(width, -vectors*size)
		m.jump(label)
		m.emit("\n%sdone:", label)
	}
}

// approach keeps a panel's rates and sums in registers, and takes one channel at a time.
func approach(m machine, args []reg) {
	squares, w, x, next, rates, count := args[0], args[1], args[2], args[3], args[4], args[5]
	size := m.vectorBytes()
	vectors := groupBytes / size
	sum, rate := func(i int) vec { return vec(i) }, func(i int) vec { return vec(vectors + i) }
	goal, later, own, step := vec(2*vectors), vec(2*vectors+1), vec(2*vectors+2), vec(2*vectors+3)

	for i := range vectors {
		m.zero(sum(i))
		m.load(rate(i), rates.at(i*size))
	}
	loop(m, "channel", count, func() {
		m.broadcast(goal, x.at(0))
		m.broadcast(later, next.at(0))
		for i := range vectors {
			m.load(own, w.at(i*size))
			m.do(sub, step, goal, own)
			m.do(mul, step, step, rate(i))
			m.do(add, own, own, step)
			m.store(own, w.at(i*size))
			m.do(sub, step, own, later)
			m.do(mul, step, step, step)
			m.do(add, sum(i), sum(i), step)
		}
		m.advance(w, groupBytes)
		m.advance(x, 8)
		m.advance(next, 8)
	})
	for i := range vectors {
		m.store(sum(i), squares.at(i*size))
	}
}

const widenParams = "dst *float64, src unsafe.Pointer, count int"

// widen handles count groups of 8 values.
func widen(from element) func(m machine, args []reg) {
	return func(m machine, args []reg) {
		dst, src, count := args[0], args[1], args[2]
		loop(m, "group", count, func() {
			for offset := 0; offset < 64; offset += m.vectorBytes() {
				m.loadWidened(0, src.at(offset/8*int(from)), from)
				m.store(0, dst.at(offset))
			}
			m.advance(src, 8*int(from))
			m.advance(dst, 64)
		})
	}
}

func prefetch(m machine, args []reg) {
	start, lines := args[0], args[1]
	loop(m, "line", lines, func() {
		m.prefetch(start.at(0))
		m.advance(start, 64)
	})
}
