package main

import "fmt"

// neon emits Advanced SIMD for arm64. Go's assembler lacks most of its
// floating-point instructions, so those are written as encoded words.
type neon struct {
	listing
	laneBitsLoaded bool
}

const (
	neonLaneBits vec = 30 // holds 1, 2, 4, 8 once maskAtLeast32 has run
	neonScratch  vec = 31 // stands in for a memory operand
	neonSpare    reg = 11 // and for an address or an integer on its way
)

type encoding struct {
	name string
	bits uint32
}

var neonOps = map[op]encoding{
	add: {"FADD.2D", 0x4e60d400}, sub: {"FSUB.2D", 0x4ee0d400},
	mul: {"FMUL.2D", 0x6e60dc00}, div: {"FDIV.2D", 0x6e60fc00},
	minimum: {"FMIN.2D", 0x4ee0f400}, maximum: {"FMAX.2D", 0x4e60f400},
	add32: {"FADD.4S", 0x4e20d400}, sub32: {"FSUB.4S", 0x4ea0d400},
	min32: {"FMIN.4S", 0x4ea0f400}, max32: {"FMAX.4S", 0x4e20f400},
	addBits: {"ADD.2D", 0x4ee08400}, andBits: {"AND.16B", 0x4e201c00}, orBits: {"ORR.16B", 0x4ea01c00},
}

func (m *neon) suffix() string   { return "NEON" }
func (m *neon) vectorBytes() int { return 16 }
func (m *neon) strip() int       { return 4 }

func (m *neon) word(e encoding, dst, a, b vec) {
	m.emit("\tWORD $%#08x // %s V%d, V%d, V%d", e.bits|uint32(b<<16|a<<5|dst), e.name, dst, a, b)
}

func address(a mem) string { return fmt.Sprintf("%d(R%d)", a.offset, a.base) }

func (m *neon) argument(dst reg, slot string) { m.emit("\tMOVD %s, R%d", slot, dst) }
func (m *neon) move(dst, src reg)             { m.emit("\tMOVD R%d, R%d", src, dst) }
func (m *neon) set(dst reg, value int)        { m.emit("\tMOVD $%d, R%d", value, dst) }
func (m *neon) loadInt32(dst reg, from mem)   { m.emit("\tMOVW %s, R%d", address(from), dst) }
func (m *neon) loadInt64(dst reg, from mem)   { m.emit("\tMOVD %s, R%d", address(from), dst) }
func (m *neon) advance(r reg, by int)         { m.emit("\tADD $%d, R%d", by, r) }
func (m *neon) advanceBy(r, by reg)           { m.emit("\tADD R%d, R%d", by, r) }
func (m *neon) storeMask(src reg, to mem)     { m.emit("\tMOVW R%d, %s", src, address(to)) }
func (m *neon) prefetch(from mem)             { m.emit("\tPRFM %s, PLDL1KEEP", address(from)) }
func (m *neon) zero(dst vec)                  { m.emit("\tVEOR V%[1]d.B16, V%[1]d.B16, V%[1]d.B16", dst) }
func (m *neon) load(dst vec, from mem)        { m.emit("\tFMOVQ %s, F%d", address(from), dst) }
func (m *neon) store(src vec, to mem)         { m.emit("\tFMOVQ F%d, %s", src, address(to)) }
func (m *neon) fma32(sum, a, b vec)           { m.emit("\tVFMLA V%d.S4, V%d.S4, V%d.S4", a, b, sum) }

func (m *neon) ret() {
	m.emit("\tRET")
	m.laneBitsLoaded = false
}

func (m *neon) rowAddress(dst, base, stride reg, index mem) {
	m.loadInt32(dst, index)
	m.emit("\tMADD R%d, R%d, R%d, R%d", stride, base, dst, dst)
}

func (m *neon) repeat(counter reg, label string) {
	m.emit("\tSUBS $1, R%d", counter)
	m.emit("\tBNE %s", label)
}

func (m *neon) jumpIfBelow(r reg, limit int, label string) {
	m.emit("\tCMP $%d, R%d", limit, r)
	m.emit("\tBLT %s", label)
}

func (m *neon) loadWidened(dst vec, from mem, narrow element) {
	if narrow == float32s {
		m.emit("\tFMOVD %s, F%d", address(from), dst)
		m.emit("\tWORD $%#08x // FCVTL V%[2]d.2D, V%[2]d.2S", 0x0e617800|uint32(dst<<5|dst), dst)
		return
	}
	for lane := range 2 {
		move := map[element]string{uint8s: "MOVBU", uint16s: "MOVHU"}[narrow]
		m.emit("\t%s %s, R%d", move, address(from.base.at(from.offset+lane*int(narrow))), neonSpare)
		m.emit("\tVMOV R%d, V%d.D[%d]", neonSpare, dst, lane)
	}
	m.emit("\tWORD $%#08x // UCVTF V%[2]d.2D, V%[2]d.2D", 0x6e61d800|uint32(dst<<5|dst), dst)
}

func (m *neon) broadcast(dst vec, from mem) {
	m.emit("\tFMOVD %s, F%d", address(from), dst)
	m.emit("\tVDUP V%[1]d.D[0], V%[1]d.D2", dst)
}

func (m *neon) broadcast32(dst vec, from mem) {
	m.emit("\tFMOVS %s, F%d", address(from), dst)
	m.emit("\tVDUP V%[1]d.S[0], V%[1]d.S4", dst)
}

func (m *neon) do(o op, dst, a vec, b operand) {
	second, inRegister := b.(vec)
	if !inRegister {
		second = neonScratch
		m.load(second, b.(mem))
	}
	m.word(neonOps[o], dst, a, second)
}

func (m *neon) shift(dst, src vec, leftBy int) {
	if leftBy < 0 {
		m.emit("\tVUSHR $%d, V%d.D2, V%d.D2", -leftBy, src, dst)
		return
	}
	m.emit("\tVSHL $%d, V%d.D2, V%d.D2", leftBy, src, dst)
}

func (m *neon) storeGreatest32(src, _ vec, to mem) {
	m.emit("\tWORD $%#08x // FMAXV S%[2]d, V%[2]d.4S", 0x6e30f800|uint32(src<<5|src), src)
	m.emit("\tFMOVS F%d, %s", src, address(to))
}

func (m *neon) maskAtLeast32(mask, spare reg, position int, a, b vec) {
	if !m.laneBitsLoaded {
		m.emit("\tVMOVQ $0x200000001, $0x800000004, V%d", neonLaneBits)
		m.laneBitsLoaded = true
	}
	m.word(encoding{"FCMGE.4S", 0x6e20e400}, a, a, b)
	m.do(andBits, a, a, neonLaneBits)
	m.emit("\tVADDV V%[1]d.S4, V%[1]d", a)
	m.emit("\tVMOV V%d.S[0], R%d", a, spare)
	if position == 0 {
		m.move(mask, spare)
		return
	}
	m.emit("\tORR R%d<<%d, R%d", spare, position, mask)
}

func (m *neon) fmaIndexed32(sum, a vec, b mem, index reg) {
	m.emit("\tADD R%d, R%d, R%d", index, b.base, neonSpare)
	m.load(neonScratch, neonSpare.at(b.offset))
	m.fma32(sum, a, neonScratch)
}

func (m *neon) takeUint16(dst, src reg, leftBy int) {
	m.emit("\tUBFIZ $%d, R%d, $16, R%d", leftBy, src, dst)
	m.emit("\tLSR $16, R%d", src)
}

func (m *neon) broadcastFour32(dst vec, from mem) { m.load(dst, from) }

func (m *neon) spread32(dst, src vec, lane int) { m.emit("\tVDUP V%d.S[%d], V%d.S4", src, lane, dst) }
