// Package bytecode finds the finally blocks in a Java method's code, whether
// that comes from a class file or from an OpenJ9 ROM method.
package bytecode

import "encoding/binary"

// A Dialect is a way to encode a method's code.
type Dialect uint8

// The dialects. ROM code has opcodes of its own, and operands in the VM's byte order.
const (
	ClassFile Dialect = iota
	ROMLittleEndian
	ROMBigEndian
)

// An Op is an opcode of the class-file format. Decoding maps the short, wide
// and ROM forms of an operation to one Op.
type Op uint8

// The operations that callers tell apart.
const (
	InvokeVirtual   Op = 182
	InvokeInterface Op = 185
	InvokeDynamic   Op = 186
	Throw           Op = 191
	MonitorEnter    Op = 194
)

const (
	opNop          Op = 0
	opBipush       Op = 16
	opSipush       Op = 17
	opLdc          Op = 18
	opLdcW         Op = 19
	opLdc2W        Op = 20
	opIload        Op = 21
	opAload        Op = 25
	opIload0       Op = 26
	opAload3       Op = 45
	opIstore       Op = 54
	opAstore       Op = 58
	opIstore0      Op = 59
	opAstore3      Op = 78
	opPop          Op = 87
	opIinc         Op = 132
	opIfeq         Op = 153
	opIfAcmpne     Op = 166
	opGoto         Op = 167
	opJsr          Op = 168
	opRet          Op = 169
	opTableSwitch  Op = 170
	opLookupSwitch Op = 171
	opIreturn      Op = 172
	opReturn       Op = 177
	opGetStatic    Op = 178
	opInvokeStatic Op = 184
	opNew          Op = 187
	opNewArray     Op = 188
	opANewArray    Op = 189
	opCheckCast    Op = 192
	opInstanceOf   Op = 193
	opMonitorExit  Op = 195
	opWide         Op = 196
	opMultiArray   Op = 197
	opIfNull       Op = 198
	opIfNonNull    Op = 199
	opGotoW        Op = 200
	opJsrW         Op = 201

	romIincW             Op = 213
	romAload0GetField    Op = 215
	romNewDup            Op = 216
	romIloadW            Op = 217
	romAloadW            Op = 221
	romIstoreW           Op = 222
	romAstoreW           Op = 226
	romReturnConstructor Op = 228
	romReturnGeneric     Op = 229
	romInvokeInterface   Op = 231
	romInvokeHandle      Op = 232
	romInvokeGeneric     Op = 233
	romInvokeStaticSplit Op = 234
	romInvokeSpecSplit   Op = 235
	romReturnC           Op = 236
	romReturnZ           Op = 239
	romLdcDouble         Op = 249
)

// An Instruction is one decoded operation.
type Instruction struct {
	PC int
	Op Op
	// Operand is a constant or an index into the constant pool. Call sites and
	// switch tables have none, as they differ between copies of the same source.
	Operand int
	// local is the variable that the instruction reads or writes, or -1.
	local   int
	targets []int
}

// IsCall says whether the instruction calls a method named in the constant pool.
func (in *Instruction) IsCall() bool { return in.Op >= InvokeVirtual && in.Op <= InvokeInterface }

// endsFlow says that control never goes on to the next instruction.
func (in *Instruction) endsFlow() bool {
	return in.Op == opGoto || in.Op >= opRet && in.Op <= opReturn || in.Op == Throw
}

// Decode returns the instructions up to the first that is unknown or cut short,
// leaving out nops, and the offset at which it stopped.
func Decode(code []byte, dialect Dialect) (instructions []Instruction, end int) {
	d := decoder{code: code, order: binary.BigEndian, rom: dialect != ClassFile}
	if dialect == ROMLittleEndian {
		d.order = binary.LittleEndian
	}
	for d.at < len(code) {
		in := Instruction{PC: d.at, Op: Op(d.u8()), local: -1}
		if d.rom && in.Op > opJsrW {
			d.romOperands(&in)
		} else {
			d.operands(&in)
		}
		if d.failed {
			return instructions, in.PC
		}
		if in.Op != opNop {
			instructions = append(instructions, in)
		}
	}
	return instructions, len(code)
}

type decoder struct {
	code   []byte
	order  binary.ByteOrder
	rom    bool
	at     int
	failed bool
}

// take returns the next n bytes, at most 4; past the end they are zeros.
func (d *decoder) take(n int) []byte {
	if n > len(d.code)-d.at {
		d.failed = true
		return make([]byte, n)
	}
	d.at += n
	return d.code[d.at-n : d.at]
}

func (d *decoder) u8() int  { return int(d.take(1)[0]) }
func (d *decoder) u16() int { return int(d.order.Uint16(d.take(2))) }
func (d *decoder) i32() int { return int(int32(d.order.Uint32(d.take(4)))) }

func usesLocal(op Op) bool {
	return op >= opIload && op <= opAload || op >= opIstore && op <= opAstore || op == opRet
}

func (d *decoder) operands(in *Instruction) {
	switch op := in.Op; {
	case usesLocal(op):
		in.local = d.u8()
	case op >= opIload0 && op <= opAload3:
		in.Op, in.local = opIload+(op-opIload0)/4, int(op-opIload0)%4
	case op >= opIstore0 && op <= opAstore3:
		in.Op, in.local = opIstore+(op-opIstore0)/4, int(op-opIstore0)%4
	case op == opIinc:
		in.local, in.Operand = d.u8(), int(int8(d.u8()))
	case op == opWide:
		in.Op, in.local = Op(d.u8()), d.u16()
		if in.Op == opIinc {
			in.Operand = int(int16(d.u16()))
		} else if !usesLocal(in.Op) {
			d.failed = true
		}
	case op == opBipush, op == opLdc, op == opNewArray:
		in.Operand = d.u8()
	case op == opLdcW:
		in.Op, in.Operand = opLdc, d.u16()
	case op == opSipush, op == opLdc2W, op >= opGetStatic && op <= opInvokeStatic,
		op == opNew, op == opANewArray, op == opCheckCast, op == opInstanceOf:
		in.Operand = d.u16()
	case op == InvokeInterface:
		in.Operand = d.u16()
		if !d.rom {
			d.take(2)
		}
	case op == InvokeDynamic:
		d.take(4)
	case op == opMultiArray:
		in.Operand = d.u16()
		d.take(1)
	case op >= opIfeq && op <= opJsr, op == opIfNull, op == opIfNonNull:
		in.targets = []int{in.PC + int(int16(d.u16()))}
	case op == opGotoW, op == opJsrW:
		in.Op, in.targets = opGoto+(op-opGotoW), []int{in.PC + d.i32()}
	case op == opTableSwitch, op == opLookupSwitch:
		d.switchTargets(in)
	case op >= opIreturn && op <= opReturn:
		in.Op = opReturn
	case op > opJsrW:
		d.failed = true
	}
}

func (d *decoder) switchTargets(in *Instruction) {
	d.take(-d.at & 3)
	in.targets = []int{in.PC + d.i32()}
	cases := d.i32()
	if in.Op == opTableSwitch {
		cases = d.i32() - cases + 1
	}
	for ; cases > 0 && !d.failed; cases-- {
		if in.Op == opLookupSwitch {
			d.take(4)
		}
		in.targets = append(in.targets, in.PC+d.i32())
	}
}

// romOperands reads the opcodes that only ROM code has. The VM pads them with
// nops to the length of the instruction that they replace.
func (d *decoder) romOperands(in *Instruction) {
	switch op := in.Op; {
	case op == romIincW:
		in.Op, in.local, in.Operand = opIinc, d.u16(), int(int16(d.u16()))
	case op == romAload0GetField:
		in.Op, in.local = opAload, 0
	case op == romNewDup:
		in.Op, in.Operand = opNew, d.u16()
	case op >= romIloadW && op <= romAloadW:
		in.Op, in.local = opIload+(op-romIloadW), d.u16()
	case op >= romIstoreW && op <= romAstoreW:
		in.Op, in.local = opIstore+(op-romIstoreW), d.u16()
	case op == romReturnConstructor, op == romReturnGeneric, op >= romReturnC && op <= romReturnZ:
		in.Op = opReturn
	case op == romInvokeInterface:
		d.take(2)
		in.Op, in.Operand = InvokeInterface, d.u16()
	case op == romInvokeHandle, op == romInvokeGeneric:
		// Each call site has an index of its own.
		in.Op = InvokeDynamic
		d.take(2)
	case op == romInvokeStaticSplit, op == romInvokeSpecSplit, op == romLdcDouble:
		in.Operand = d.u16()
	default:
		d.failed = true
	}
}
