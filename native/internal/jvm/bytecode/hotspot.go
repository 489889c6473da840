package bytecode

const (
	opGetField opcode = 180
	opAload0   opcode = 42
)

// beforeRewriting returns the opcode that one of HotSpot's own stands for. The VM
// rewrites some instructions only as it runs them, so copies of a finally block
// differ. A fused opcode replaces just the first byte, so lengths stay; and
// operands become other indexes, but the same in each copy.
func beforeRewriting(op opcode) opcode {
	switch {
	case op >= 203 && op <= 210, op == 234:
		return opGetField
	case op >= 211 && op <= 219, op == 235:
		return opPutField
	case op >= 220 && op <= 223, op == 236:
		return opAload0
	case op >= 224 && op <= 226, op == 237:
		return opIload
	case op == 227, op == 233:
		return opInvokeVirtual
	case op == 228, op == 229:
		return opLookupSwitch
	case op == 230:
		return opLdc
	case op == 231:
		return opLdcW
	case op == 232:
		return opReturn
	}
	return op
}
