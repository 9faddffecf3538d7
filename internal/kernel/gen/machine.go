package main

import (
	"bytes"
	"fmt"
)

type (
	reg int // a general register, 0 to 10; arguments arrive in the first ones
	vec int // a vector register
	mem struct {
		base   reg
		offset int // in bytes
	}
	operand any // a vec or a mem
)

func (r reg) at(offset int) mem { return mem{r, offset} }

// An op is a lane-wise operation on float64s, or on float32s or uint64s where its name says so.
type op int

const (
	add op = iota
	sub
	mul
	div
	minimum
	maximum
	add32
	sub32
	min32
	max32
	addBits
	andBits
	orBits
)

// An element is a type that is narrower than float64, by its bytes.
type element int

const uint8s, uint16s, float32s element = 1, 2, 4

// A machine emits the instructions of one vector extension.
type machine interface {
	emit(format string, args ...any)
	text() []byte
	suffix() string
	vectorBytes() int
	strip() int // how many vectors of samples fit in a register tile

	argument(dst reg, slot string)
	move(dst, src reg)
	set(dst reg, value int)
	loadInt32(dst reg, from mem)
	loadInt64(dst reg, from mem)
	// takeUint16 shifts the lowest 16 bits out of src, and puts them into dst, shifted left.
	takeUint16(dst, src reg, leftBy int)
	advance(r reg, by int)
	advanceBy(r, by reg)
	// rowAddress sets dst to base + stride × the int32 at index.
	rowAddress(dst, base, stride reg, index mem)
	prefetch(from mem)
	storeMask(src reg, to mem)
	// storeGreatest32 stores the greatest float32 in src. It may overwrite src and spare.
	storeGreatest32(src, spare vec, to mem)
	// repeat decrements counter and jumps to label unless it is then zero.
	repeat(counter reg, label string)
	jump(label string)
	jumpIfBelow(r reg, limit int, label string)
	ret()

	zero(dst vec)
	load(dst vec, from mem)
	loadWidened(dst vec, from mem, narrow element)
	store(src vec, to mem)
	broadcast(dst vec, from mem)
	broadcast32(dst vec, from mem)
	// broadcastFour32 repeats four float32s all along dst, and spread32 then repeats one of those.
	broadcastFour32(dst vec, from mem)
	spread32(dst, src vec, lane int)
	do(o op, dst, a vec, b operand)
	shift(dst, src vec, leftBy int)
	fma32(sum, a, b vec)
	// fmaIndexed32 is fma32 with the vector that lies index bytes beyond b.
	fmaIndexed32(sum, a vec, b mem, index reg)
	// maskAtLeast32 sets a bit of mask, from position on, for each lane where a ≥ b. It may overwrite a and spare.
	maskAtLeast32(mask, spare reg, position int, a, b vec)
}

// listing collects lines of assembly.
type listing struct{ buffer bytes.Buffer }

func (l *listing) emit(format string, args ...any) { fmt.Fprintf(&l.buffer, format+"\n", args...) }
func (l *listing) text() []byte                    { return l.buffer.Bytes() }
func (l *listing) jump(label string)               { l.emit("\tJMP %s", label) }

// loop runs body counter times, and at least once.
func loop(m machine, label string, counter reg, body func()) {
	m.emit("\n%s:", label)
	body()
	m.repeat(counter, label)
}

func comment(m machine, text string) { m.emit("\n\t// %s", text) }
