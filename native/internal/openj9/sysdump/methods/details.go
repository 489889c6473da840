package methods

import (
	"encoding/binary"
	"fmt"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/jvm/bytecode"
	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
)

// maxLineTableBytes is above the largest table that a class file can lead to.
const maxLineTableBytes = 1 << 20

// A detailLayout finds the optional parts that follow a ROM method's code. Each
// is there only if a bit of the modifiers says so.
type detailLayout struct {
	hasExtended, hasGeneric, hasHandlers, hasDebugInfo uint64
	// The attributes that lie between the handlers and the debug information, by their bits.
	attributes, extendedAttributes []uint64

	catchCount, throwCount     blob.Field
	start, end, target, caught blob.Field
	tableSize, handlerSize     j9vm.Address

	compressedLines               bool
	lineCount                     blob.Field
	debugInfoSize, lineRecordSize j9vm.Address
}

func newDetailLayout(l *blob.Layout) detailLayout {
	table, handler, debugInfo := l.Struct("J9ExceptionInfo"), l.Struct("J9ExceptionHandler"), l.Struct("J9MethodDebugInfo")
	d := detailLayout{
		hasExtended:  l.Optional("J9AccMethodHasExtendedModifiers"),
		hasGeneric:   l.Constant("J9AccMethodHasGenericSignature"),
		hasHandlers:  l.Constant("J9AccMethodHasExceptionInfo"),
		hasDebugInfo: l.Constant("J9AccMethodHasDebugInfo"),
		attributes: []uint64{
			l.Constant("J9AccMethodHasMethodAnnotations"),
			l.Constant("J9AccMethodHasParameterAnnotations"),
			l.Constant("J9AccMethodHasDefaultAnnotation"),
		},
		extendedAttributes: []uint64{
			l.Optional("CFR_METHOD_EXT_HAS_METHOD_TYPE_ANNOTATIONS"),
			l.Optional("CFR_METHOD_EXT_HAS_CODE_TYPE_ANNOTATIONS"),
		},
		catchCount: table.Field("catchCount"), throwCount: table.Field("throwCount"), tableSize: table.Size(),
		start: handler.Field("startPC"), end: handler.Field("endPC"), target: handler.Field("handlerPC"),
		caught: handler.Field("exceptionClassIndex"), handlerSize: handler.Size(),

		compressedLines: l.Optional("VM_LINE_NUMBER_TABLE_VERSION") >= 1,
	}
	if !d.compressedLines {
		d.lineCount, d.debugInfoSize, d.lineRecordSize = debugInfo.Field("lineNumberCount"), debugInfo.Size(), l.Struct("J9LineNumber").Size()
	}
	return d
}

// read fills in a method's lines and finally blocks. Damage here is a problem
// of the dump; the frame and the walk stand.
func (d *detailLayout) read(vm *j9vm.VM, m *Method) {
	at := m.Code + (m.CodeSize+3)&^3
	var extended uint64
	if m.modifiers&d.hasExtended != 0 {
		extended = vm.Uint(at, 4)
		at += 4
	}
	if m.modifiers&d.hasGeneric != 0 {
		at += 4
	}
	if m.modifiers&d.hasHandlers != 0 {
		at = d.readFinally(vm, m, at)
	}
	if !vm.Report("the code of "+m.Name()) || m.modifiers&d.hasDebugInfo == 0 {
		return
	}
	for _, bit := range d.attributes {
		if m.modifiers&bit != 0 {
			at = vm.SkipAttribute(at)
		}
	}
	for _, bit := range d.extendedAttributes {
		if extended&bit != 0 {
			at = vm.SkipAttribute(at)
		}
	}
	// An even first word points to a record kept elsewhere, as in the shared class cache.
	if vm.Uint(at, 4)&1 == 0 {
		at = vm.Relative(at)
	}
	lines, err := d.readLines(vm, at)
	what := "the line table of " + m.Name()
	if !vm.Report(what) {
		return
	}
	if err != nil {
		vm.Problem("%s, at %v, cannot be read: %v", what, at, err)
	}
	m.lines = lines
}

// readFinally reads the exception table at an address, and returns the address after it.
func (d *detailLayout) readFinally(vm *j9vm.VM, m *Method, at j9vm.Address) j9vm.Address {
	handlers := make([]bytecode.Handler, uint16(vm.Get(at, d.catchCount)))
	thrownNames := 4 * vm.Follow(at, d.throwCount)
	at += d.tableSize
	catchesAll := false
	for i := range handlers {
		handlers[i] = bytecode.Handler{
			Start: int(vm.Get(at, d.start)), End: int(vm.Get(at, d.end)), Target: int(vm.Get(at, d.target)),
			CatchAll: vm.Get(at, d.caught) == 0,
		}
		catchesAll = catchesAll || handlers[i].CatchAll
		at += d.handlerSize
	}
	if catchesAll {
		dialect := bytecode.ROMLittleEndian
		if vm.Order == binary.BigEndian {
			dialect = bytecode.ROMBigEndian
		}
		if code := vm.Bytes(m.Code, int(m.CodeSize)); !vm.Failed() {
			if m.finally = bytecode.FinallyRanges(code, handlers, dialect); m.finally.Partial {
				vm.Problem("the finally blocks of %s are too intricate to find them all", m.Name())
			}
		}
	}
	return at + thrownNames
}

func (d *detailLayout) readLines(vm *j9vm.VM, at j9vm.Address) (native.LineTable, error) {
	if at == 0 {
		return native.LineTable{}, nil
	}
	parse, size := native.ParseLineTableV0, int(d.debugInfoSize+vm.Follow(at, d.lineCount)*d.lineRecordSize)
	if d.compressedLines {
		// A record with the short header may be the last thing in its mapping.
		var err error
		if size, err = native.LineTableLength(vm.Bytes(at, 12), vm.Order); err != nil {
			size, err = native.LineTableLength(vm.Bytes(at, 16), vm.Order)
		}
		if err != nil {
			return native.LineTable{}, err
		}
		parse = native.ParseLineTable
	}
	if size > maxLineTableBytes {
		return native.LineTable{}, fmt.Errorf("it claims %d bytes", size)
	}
	return parse(vm.Bytes(at, size), vm.Order)
}
