// Package bytecode finds the finally blocks in a Java method's code, whether
// that comes from a class file, an OpenJ9 ROM method or HotSpot's memory.
//
// decode.go turns bytes into instructions, method.go indexes their jumps and
// variables, and finally.go recognises what compilers make of a finally block.
// resources.go tells try-with-resources from that, and coroutine.go first undoes
// what Kotlin does to a suspend function.
package bytecode

import "encoding/binary"

// A Dialect is a way to encode a method's code.
type Dialect uint8

// The dialects. ROM code has opcodes of its own, and operands in the VM's byte order.
const (
	ClassFile Dialect = iota
	ROMLittleEndian
	ROMBigEndian
	// HotSpot is a class file's code as that VM has rewritten it.
	HotSpot
)

func (d Dialect) isROM() bool { return d == ROMLittleEndian || d == ROMBigEndian }

// An opcode is the class-file format's. Decoding maps the short, wide and ROM
// forms of an operation to one.
type opcode uint8

const (
	opNop             opcode = 0
	opBipush          opcode = 16
	opSipush          opcode = 17
	opLdc             opcode = 18
	opLdcW            opcode = 19
	opLdc2W           opcode = 20
	opIload           opcode = 21
	opAload           opcode = 25
	opIload0          opcode = 26
	opAload3          opcode = 45
	opIaload          opcode = 46
	opSaload          opcode = 53
	opIstore          opcode = 54
	opAstore          opcode = 58
	opIstore0         opcode = 59
	opAstore3         opcode = 78
	opIastore         opcode = 79
	opSastore         opcode = 86
	opPop             opcode = 87
	opDup             opcode = 89
	opIdiv            opcode = 108
	opLrem            opcode = 113
	opIinc            opcode = 132
	opIfeq            opcode = 153
	opIfAcmpeq        opcode = 165
	opIfAcmpne        opcode = 166
	opGoto            opcode = 167
	opJsr             opcode = 168
	opRet             opcode = 169
	opTableSwitch     opcode = 170
	opLookupSwitch    opcode = 171
	opIreturn         opcode = 172
	opReturn          opcode = 177
	opGetStatic       opcode = 178
	opPutField        opcode = 181
	opInvokeVirtual   opcode = 182
	opInvokeStatic    opcode = 184
	opInvokeInterface opcode = 185
	opInvokeDynamic   opcode = 186
	opNew             opcode = 187
	opNewArray        opcode = 188
	opANewArray       opcode = 189
	opThrow           opcode = 191
	opCheckCast       opcode = 192
	opInstanceOf      opcode = 193
	opMonitorExit     opcode = 195
	opWide            opcode = 196
	opMultiArray      opcode = 197
	opIfNull          opcode = 198
	opIfNonNull       opcode = 199
	opGotoW           opcode = 200
	opJsrW            opcode = 201

	romIincW             opcode = 213
	romAload0GetField    opcode = 215
	romNewDup            opcode = 216
	romIloadW            opcode = 217
	romAloadW            opcode = 221
	romIstoreW           opcode = 222
	romAstoreW           opcode = 226
	romReturnConstructor opcode = 228
	romReturnGeneric     opcode = 229
	romInvokeInterface   opcode = 231
	romInvokeHandle      opcode = 232
	romInvokeGeneric     opcode = 233
	romInvokeStaticSplit opcode = 234
	romInvokeSpecSplit   opcode = 235
	romReturnC           opcode = 236
	romReturnZ           opcode = 239
	romLdcDouble         opcode = 249
)

// An Instruction is one decoded operation.
type Instruction struct {
	PC int
	op opcode
	// Operand is a constant or an index into the constant pool. Call sites and
	// switch tables have none, as they differ between copies of the same source.
	Operand int
	// local is the variable that the instruction reads or writes, or -1.
	local   int
	targets []int
}

// IsCall says whether the instruction calls a method named in the constant pool.
func (in *Instruction) IsCall() bool { return in.op >= opInvokeVirtual && in.op <= opInvokeInterface }

// CanThrow says whether the instruction can throw, call or block. Frames are seldom seen at any other.
func (in *Instruction) CanThrow() bool {
	op := in.op
	return op >= opGetStatic && op <= opMultiArray || op >= opIaload && op <= opSaload ||
		op >= opIastore && op <= opSastore || op >= opIdiv && op <= opLrem
}

// HoldsFrameAt says whether a frame at pc is in this instruction. OpenJ9
// reports a call through an interface two bytes in.
func (in *Instruction) HoldsFrameAt(pc int) bool {
	return pc == in.PC || pc == in.PC+2 && in.op == opInvokeInterface
}

// endsFlow says that control never goes on to the next instruction.
func (in *Instruction) endsFlow() bool {
	return in.op == opGoto || in.op >= opRet && in.op <= opReturn || in.op == opThrow
}

// Decode returns the instructions up to the first that is unknown or cut short,
// leaving out nops, and the offset at which it stopped.
func Decode(code []byte, dialect Dialect) (instructions []Instruction, end int) {
	d := decoder{code: code, order: binary.BigEndian, rom: dialect.isROM()}
	if dialect == ROMLittleEndian {
		d.order = binary.LittleEndian
	}
	for d.at < len(code) {
		in := Instruction{PC: d.at, local: -1}
		in.op = opcode(d.u8())
		if dialect == HotSpot {
			in.op = beforeRewriting(in.op)
		}
		if d.rom && in.op > opJsrW {
			d.romOperands(&in)
		} else {
			d.operands(&in)
		}
		if d.failed {
			return instructions, in.PC
		}
		if in.op != opNop {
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

func usesLocal(op opcode) bool {
	return op >= opIload && op <= opAload || op >= opIstore && op <= opAstore || op == opRet
}

func (d *decoder) operands(in *Instruction) {
	switch op := in.op; {
	case usesLocal(op):
		in.local = d.u8()
	case op >= opIload0 && op <= opAload3:
		in.op, in.local = opIload+(op-opIload0)/4, int(op-opIload0)%4
	case op >= opIstore0 && op <= opAstore3:
		in.op, in.local = opIstore+(op-opIstore0)/4, int(op-opIstore0)%4
	case op == opIinc:
		in.local, in.Operand = d.u8(), int(int8(d.u8()))
	case op == opWide:
		in.op, in.local = opcode(d.u8()), d.u16()
		if in.op == opIinc {
			in.Operand = int(int16(d.u16()))
		} else if !usesLocal(in.op) {
			d.failed = true
		}
	case op == opBipush, op == opLdc, op == opNewArray:
		in.Operand = d.u8()
	case op == opLdcW:
		in.op, in.Operand = opLdc, d.u16()
	case op == opSipush, op == opLdc2W, op >= opGetStatic && op <= opInvokeStatic,
		op == opNew, op == opANewArray, op == opCheckCast, op == opInstanceOf:
		in.Operand = d.u16()
	case op == opInvokeInterface:
		in.Operand = d.u16()
		if !d.rom {
			d.take(2)
		}
	case op == opInvokeDynamic:
		d.take(4)
	case op == opMultiArray:
		in.Operand = d.u16()
		d.take(1)
	case op >= opIfeq && op <= opJsr, op == opIfNull, op == opIfNonNull:
		in.targets = []int{in.PC + int(int16(d.u16()))}
	case op == opGotoW, op == opJsrW:
		in.op, in.targets = opGoto+(op-opGotoW), []int{in.PC + d.i32()}
	case op == opTableSwitch, op == opLookupSwitch:
		d.switchTargets(in)
	case op >= opIreturn && op <= opReturn:
		in.op = opReturn
	case op > opJsrW:
		d.failed = true
	}
}

func (d *decoder) switchTargets(in *Instruction) {
	d.take(-d.at & 3)
	in.targets = []int{in.PC + d.i32()}
	cases := d.i32()
	if in.op == opTableSwitch {
		cases = d.i32() - cases + 1
	}
	for ; cases > 0 && !d.failed; cases-- {
		if in.op == opLookupSwitch {
			d.take(4)
		}
		in.targets = append(in.targets, in.PC+d.i32())
	}
}

// romOperands reads the opcodes that only ROM code has. The VM pads them with
// nops to the length of the instruction that they replace.
func (d *decoder) romOperands(in *Instruction) {
	switch op := in.op; {
	case op == romIincW:
		in.op, in.local, in.Operand = opIinc, d.u16(), int(int16(d.u16()))
	case op == romAload0GetField:
		in.op, in.local = opAload, 0
	case op == romNewDup:
		in.op, in.Operand = opNew, d.u16()
	case op >= romIloadW && op <= romAloadW:
		in.op, in.local = opIload+(op-romIloadW), d.u16()
	case op >= romIstoreW && op <= romAstoreW:
		in.op, in.local = opIstore+(op-romIstoreW), d.u16()
	case op == romReturnConstructor, op == romReturnGeneric, op >= romReturnC && op <= romReturnZ:
		in.op = opReturn
	case op == romInvokeInterface:
		d.take(2)
		in.op, in.Operand = opInvokeInterface, d.u16()
	case op == romInvokeHandle, op == romInvokeGeneric:
		// Each call site has an index of its own.
		in.op = opInvokeDynamic
		d.take(2)
	case op == romInvokeStaticSplit, op == romInvokeSpecSplit, op == romLdcDouble:
		in.Operand = d.u16()
	default:
		d.failed = true
	}
}
