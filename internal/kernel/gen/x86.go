package main

import "fmt"

// x86 emits AVX2 with FMA, or AVX-512.
type x86 struct {
	listing
	name  string
	width int
}

// R14 and R15 are left alone: the runtime and the dynamic linker use them.
var x86Registers = []string{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12"}

var x86Ops = map[op]string{
	add: "VADDPD", sub: "VSUBPD", mul: "VMULPD", div: "VDIVPD", minimum: "VMINPD", maximum: "VMAXPD",
	add32: "VADDPS", sub32: "VSUBPS", min32: "VMINPS", max32: "VMAXPS",
	addBits: "VPADDQ", andBits: "VANDPD", orBits: "VORPD",
}

func (m *x86) suffix() string   { return m.name }
func (m *x86) vectorBytes() int { return m.width }
func (m *x86) strip() int       { return 2 }
func (m *x86) is512() bool      { return m.width == 64 }

func (m *x86) instruction(name string, operands ...any) {
	line, separator := "\t"+name, " "
	for _, o := range operands {
		switch o := o.(type) {
		case reg:
			line += separator + x86Registers[o]
		case mem:
			line += fmt.Sprintf("%s%d(%s)", separator, o.offset, x86Registers[o.base])
		case vec:
			line += fmt.Sprintf("%s%c%d", separator, "YZ"[m.width/64], o)
		case int:
			line += fmt.Sprintf("%s$%d", separator, o)
		case string:
			line += separator + o
		}
		separator = ", "
	}
	m.emit("%s", line)
}

func (m *x86) argument(dst reg, slot string) { m.instruction("MOVQ", slot, dst) }
func (m *x86) move(dst, src reg)             { m.instruction("MOVQ", src, dst) }
func (m *x86) set(dst reg, value int)        { m.instruction("MOVQ", value, dst) }
func (m *x86) loadInt32(dst reg, from mem)   { m.instruction("MOVLQSX", from, dst) }
func (m *x86) loadInt64(dst reg, from mem)   { m.instruction("MOVQ", from, dst) }
func (m *x86) advance(r reg, by int)         { m.instruction("ADDQ", by, r) }
func (m *x86) advanceBy(r, by reg)           { m.instruction("ADDQ", by, r) }
func (m *x86) storeMask(src reg, to mem)     { m.instruction("MOVL", src, to) }
func (m *x86) prefetch(from mem)             { m.instruction("PREFETCHT0", from) }
func (m *x86) zero(dst vec)                  { m.instruction("VXORPD", dst, dst, dst) }
func (m *x86) load(dst vec, from mem)        { m.instruction("VMOVUPD", from, dst) }
func (m *x86) store(src vec, to mem)         { m.instruction("VMOVUPD", src, to) }
func (m *x86) broadcast(dst vec, from mem)   { m.instruction("VBROADCASTSD", from, dst) }
func (m *x86) broadcast32(dst vec, from mem) { m.instruction("VBROADCASTSS", from, dst) }
func (m *x86) fma32(sum, a, b vec)           { m.instruction("VFMADD231PS", a, b, sum) }

func (m *x86) do(o op, dst, a vec, b operand) { m.instruction(x86Ops[o], b, a, dst) }

func (m *x86) rowAddress(dst, base, stride reg, index mem) {
	m.loadInt32(dst, index)
	m.instruction("IMULQ", stride, dst)
	m.instruction("ADDQ", base, dst)
}

func (m *x86) repeat(counter reg, label string) {
	m.instruction("DECQ", counter)
	m.instruction("JNZ", label)
}

func (m *x86) jumpIfBelow(r reg, limit int, label string) {
	m.instruction("CMPQ", r, limit)
	m.instruction("JLT", label)
}

func (m *x86) ret() {
	m.instruction("VZEROUPPER")
	m.instruction("RET")
}

func (m *x86) shift(dst, src vec, leftBy int) {
	if leftBy < 0 {
		m.instruction("VPSRLQ", -leftBy, src, dst)
		return
	}
	m.instruction("VPSLLQ", leftBy, src, dst)
}

func (m *x86) storeGreatest32(src, spare vec, to mem) {
	named := func(width string, v vec) string { return fmt.Sprint(width, int(v)) }
	if m.is512() {
		m.instruction("VEXTRACTF64X4", 1, src, named("Y", spare))
		m.instruction("VMAXPS", named("Y", spare), named("Y", src), named("Y", src))
	}
	low, other := named("X", src), named("X", spare)
	m.instruction("VEXTRACTF128", 1, named("Y", src), other)
	m.instruction("VMAXPS", other, low, low)
	const swapHalves, swapPairs = 0x4e, 0xb1
	for _, order := range []int{swapHalves, swapPairs} {
		m.instruction("VPERMILPS", order, low, other)
		m.instruction("VMAXPS", other, low, low)
	}
	m.instruction("VMOVSS", low, to)
}

func (m *x86) maskAtLeast32(mask, spare reg, position int, a, b vec) {
	const atLeast = 0x1d
	if m.is512() {
		m.instruction("VCMPPS", atLeast, b, a, "K1")
		m.instruction("KMOVW", "K1", spare)
	} else {
		m.instruction("VCMPPS", atLeast, b, a, a)
		m.instruction("VMOVMSKPS", a, spare)
	}
	if position == 0 {
		m.move(mask, spare)
		return
	}
	m.instruction("SHLQ", position, spare)
	m.instruction("ORQ", spare, mask)
}

func (m *x86) fmaIndexed32(sum, a vec, b mem, index reg) {
	m.instruction("VFMADD231PS", fmt.Sprintf("%d(%s)(%s*1)", b.offset, x86Registers[b.base], x86Registers[index]), a, sum)
}

func (m *x86) takeUint16(dst, src reg, leftBy int) {
	m.instruction("MOVWLZX", src, dst)
	m.instruction("SHRQ", 16, src)
	m.instruction("SHLQ", leftBy, dst)
}

func (m *x86) broadcastFour32(dst vec, from mem) {
	if m.is512() {
		m.instruction("VBROADCASTF32X4", from, dst)
		return
	}
	m.instruction("VBROADCASTF128", from, dst)
}

func (m *x86) spread32(dst, src vec, lane int) {
	const everyField = 0b01010101
	m.instruction("VPERMILPS", lane*everyField, src, dst)
}

func (m *x86) loadWidened(dst vec, from mem, narrow element) {
	if narrow == float32s {
		m.instruction("VCVTPS2PD", from, dst)
		return
	}
	half := fmt.Sprintf("%c%d", "XY"[m.width/64], dst)
	m.instruction(map[element]string{uint8s: "VPMOVZXBD", uint16s: "VPMOVZXWD"}[narrow], from, half)
	m.instruction("VCVTDQ2PD", half, dst)
}
