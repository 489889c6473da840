package dumptest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// structures has a line a structure: its name, then its fields, each a word
// unless it has a type. A type that is a number is that many words, and one
// that is a structure's name is that structure in place. Apart from the ends of
// stack frames, the layouts are unlike any real VM's, so that a reader passes
// only if it takes them from the blob.
const structures = `
J9RAS eyecatcher=U64 bitpatterns=U64 version=U64 ddrData osname=4 pid tid vm crashInfo serviceLevel dumpTimeMillis=I64
J9RASCrashInfo gpInfo failingThreadID failingThread
J9RASdumpContext eventData javaVM eventFlags onThread
J9RASdumpEventData exceptionRef detailData detailLength
J9UTF8 length=U16 data=U8
J9RAMConstantPoolItem slot1 slot2
J9JavaVM jitConfig mainThread totalThreadCount callInReturnPC systemProperties gcExtensions monitorTables monitorTableCount compressedPointersShift contiguousIndexableHeaderSize jclConstantPool=32
J9Pool puddleList elementsPerPuddle elementSize
J9PoolPuddleList numElements nextPuddle
J9PoolPuddle nextPuddle firstElementAddress=J9SRP
J9VMSystemProperty value name
J9HashTable nodes listNodeSize=U32 numberOfNodes=U32 tableSize=U32
J9I2JState pc literals a0 returnSP
J9VMEntryLocalStorage i2jState=J9I2JState oldEntryLocalStorage
J9JavaStack size end
J9VMThread linkNext linkPrevious sp pc literals arg0EA j2iFrame stackObject decompilationStack entryLocalStorage javaVM omrVMThread osThread publicFlags privateFlags inNative threadObject carrierThreadObject currentContinuation blockingEnterObject compressObjectReferences jitMethodToBeCompiled
J9VMContinuation i2jState=J9I2JState stackObject j2iFrame arg0EA literals pc sp oldEntryLocalStorage decompilationStack objectWaitMonitor
OMR_VMThread vmState threadName _gcOmrVMThreadExtensions _trace.uteThread
J9Thread flags tid
UtThreadData name trcBuf
UtTraceRecord sequence=U64 nextEntry=I32
UtTraceBuffer next record=UtTraceRecord
J9Class romClass eyecatcher ramMethods lockOffset superclasses classDepthAndFlags arrayClass initializeStatus
J9ArrayClass head=J9Class leafComponentType arity
J9ConstantPool romConstantPool ramClass
J9Method constantPool extra bytecodes
J9ROMClass className=J9SRP romSize=U32 optionalInfo=J9SRP optionalFlags=U32 romMethodCount=U32 romFields=J9SRP romFieldCount=U32
J9ROMNameAndSignature signature=J9SRP name=J9SRP
J9ROMMethod modifiers=U32 nameAndSignature=J9ROMNameAndSignature tempCount=U16 bytecodeSizeLow=U16 argCount=U8 bytecodeSizeHigh=U8
J9ROMFieldShape modifiers=U32 nameAndSignature=J9ROMNameAndSignature
J9ExceptionInfo throwCount=U16 catchCount=U16
J9ExceptionHandler exceptionClassIndex=U32 handlerPC=U32 startPC=U32 endPC=U32
J9MethodDebugInfo srpToVarInfo=J9SRP lineNumberCount=U32 varInfoCount=U32
J9LineNumber location=U16 lineNumber=U16
J9SFStackFrame savedCP savedPC savedA0
J9SFSpecialFrame specialFrameFlags savedCP savedPC savedA0
J9SFMethodFrame spare method specialFrameFlags savedCP savedPC savedA0
J9SFMethodTypeFrame methodType argStackSlots descriptionIntCount specialFrameFlags savedCP savedPC savedA0
J9SFJNICallInFrame specialFrameFlags exitAddress savedCP savedPC savedA0
J9SFJITResolveFrame specialFrameFlags returnAddress parmCount taggedRegularReturnSP
J9SFJ2IFrame previousJ2iFrame i2jState=J9I2JState specialFrameFlags returnAddress taggedReturnSP
J9JITConfig i2jReturnTable translationArtifacts
J9AVLTree flags rootNode
J9AVLTreeNode rightChild leftChild
J9JITHashTable parentAVLTreeNode=J9AVLTreeNode start end buckets
J9JITExceptionTable startPC endWarmPC startColdPC endPC ramMethod totalFrameSize gcStackAtlas inlinedCalls flags slots=I16
J9JITStackAtlas internalPointerMap numberOfMapBytes=U16 numberOfMaps=U16
J9JITDecompilationInfo pcAddress pc next
TR_ByteCodeInfo _doNotProfile=U32:1 _isSameReceiver=U32:1 _callerIndex=I32:13 _byteCodeIndex=I32:17
TR_InlinedCallSite _methodInfo _byteCodeInfo=TR_ByteCodeInfo
J9ObjectMonitor alternateLockword monitor ownerContinuation
J9ThreadAbstractMonitor userData owner
MM_GCExtensions continuationObjectLists accessBarrier
MM_ObjectAccessBarrier spare _continuationLinkOffset
MM_ContinuationObjectList _nextList _priorHead _head
MM_ContinuationObjectBuffer _tail _head
GC_Environment spare _continuationObjectBuffer
MM_EnvironmentDelegate spare _gcEnv=GC_Environment
MM_EnvironmentBase spare _delegate=MM_EnvironmentDelegate
`

const constants = `
J9SF_FRAME_TYPE_END_OF_STACK=0 J9SF_FRAME_TYPE_GENERIC_SPECIAL=1 J9SF_FRAME_TYPE_METHOD=2 J9SF_FRAME_TYPE_NATIVE_METHOD=3
J9SF_FRAME_TYPE_JIT_RESOLVE=5 J9SF_FRAME_TYPE_JIT_JNI_CALLOUT=6 J9SF_FRAME_TYPE_JNI_NATIVE_METHOD=7 J9SF_FRAME_TYPE_METHODTYPE=8
J9SF_MAX_SPECIAL_FRAME_TYPE=16 J9SF_A0_INVISIBLE_TAG=2 J9SF_A0_REPORT_FRAME_POP_TAG=1
J9_STACK_FLAGS_JIT_RESOLVE_FRAME=0x100 J9_STACK_FLAGS_JIT_CALL_IN_FRAME=0x200 J9_STACK_FLAGS_JIT_JNI_CALL_OUT_FRAME=0x400
J9_STACK_FLAGS_JIT_NATIVE_TRANSITION=0x800 J9_STACK_FLAGS_JIT_TRANSITION_TO_INTERPRETER_MASK=0xf00 J9_STACK_FLAGS_JIT_FRAME_SUB_TYPE_MASK=0x1f
J9_STACK_FLAGS_JIT_GENERIC_RESOLVE=0 J9_STACK_FLAGS_JIT_STATIC_METHOD_RESOLVE=1 J9_STACK_FLAGS_JIT_SPECIAL_METHOD_RESOLVE=2
J9_STACK_FLAGS_JIT_DATA_RESOLVE=3 J9_STACK_FLAGS_JIT_LOOKUP_RESOLVE=4 J9_STACK_FLAGS_JIT_VIRTUAL_METHOD_RESOLVE=5
J9_STACK_FLAGS_JIT_INTERFACE_METHOD_RESOLVE=6 J9_STACK_FLAGS_JIT_STACK_OVERFLOW_RESOLVE_FRAME=7 J9_STACK_FLAGS_JIT_RECOMPILATION_RESOLVE=9
J9_STACK_FLAGS_JIT_MONITOR_ENTER_RESOLVE=10 J9_STACK_FLAGS_JIT_INDUCE_OSR_RESOLVE=14
J9_STACK_FLAGS_JIT_FAILED_METHOD_MONITOR_ENTER_RESOLVE=16 J9_STACK_FLAGS_JIT_EXCEPTION_CATCH_RESOLVE=17
J9SW_JIT_RETURN_TABLE_SIZE=2 J9SW_ARGUMENT_REGISTER_COUNT=4 AVL_BALANCEMASK=3
JIT_METADATA_GC_MAP_32_BIT_OFFSETS=2 INTERNAL_PTR_REG_MASK=0x80000000
J9_STARTPC_STATUS=15 J9_ROMCLASS_OPTINFO_SOURCE_FILE_NAME=1 J9_REQUIRED_CLASS_ALIGNMENT=256 J9AccClassDepthMask=0xffff OMR_FORWARDED_TAG=4
J9AccNative=1 J9AccSynchronized=2 J9AccMethodObjectConstructor=4 J9AccEmptyMethod=8 J9AccMethodFrameIteratorSkip=0x10
J9AccMethodHasExtendedModifiers=0x20 J9AccMethodHasGenericSignature=0x40 J9AccMethodHasExceptionInfo=0x80 J9AccMethodHasDebugInfo=0x100
J9AccMethodHasMethodAnnotations=0x200 J9AccMethodHasParameterAnnotations=0x400 J9AccMethodHasDefaultAnnotation=0x800
CFR_METHOD_EXT_HAS_METHOD_TYPE_ANNOTATIONS=1 CFR_METHOD_EXT_HAS_CODE_TYPE_ANNOTATIONS=2 VM_LINE_NUMBER_TABLE_VERSION=1
J9FieldFlagConstant=1 J9FieldSizeDouble=2 J9FieldFlagHasGenericSignature=4 J9FieldFlagHasFieldAnnotations=8
J9_PUBLIC_FLAGS_THREAD_BLOCKED=1 J9_PUBLIC_FLAGS_THREAD_WAITING=2 J9_PUBLIC_FLAGS_THREAD_PARKED=4 J9_PUBLIC_FLAGS_THREAD_SLEEPING=8
J9_PUBLIC_FLAGS_THREAD_TIMED=0x10 J9_PUBLIC_FLAGS_VM_ACCESS=0x20 J9_PRIVATE_FLAGS_OUT_OF_MEMORY=1 J9THREAD_FLAG_BLOCKED=1
J9VMSTATE_MAJOR=0xffff0000 J9VMSTATE_GC=0x20000 J9VMSTATE_JIT=0x50000
OBJECT_HEADER_LOCK_BITS_MASK=0xff OBJECT_HEADER_LOCK_INFLATED=1 OBJECT_HEADER_LOCK_RESERVED=4 OBJECT_HEADER_LOCK_RECURSION_MASK=0xf0
J9RAS_DUMP_ON_GP_FAULT=0x2000 J9RAS_DUMP_ON_USER_SIGNAL=0x4000 J9RAS_DUMP_ON_ABORT_SIGNAL=0x20000
J9RAS_DUMP_ON_EXCEPTION_SYSTHROW=0x40000 J9RAS_DUMP_ON_TRACE_ASSERT=0x80000
`

// javaFields are the Java fields that the VM knows. Each has its own place in every object.
const javaFields = `JAVALANGSTRING_VALUE JAVALANGSTRING_CODER JAVALANGCLASS_VMREF JAVALANGTHREAD_NAME JAVALANGTHREAD_PARKBLOCKER
JAVALANGTHROWABLE_DETAILMESSAGE JAVALANGVIRTUALTHREAD_STATE JAVALANGVIRTUALTHREAD_CONT JDKINTERNALVMCONTINUATION_VMREF
JDKINTERNALVMCONTINUATION_VTHREAD JAVAUTILCONCURRENTLOCKSABSTRACTOWNABLESYNCHRONIZER_EXCLUSIVEOWNERTHREAD
JAVALANGJ9VMINTERNALSCLASSINITIALIZATIONLOCK_THECLASS`

type field struct {
	name, cType  string
	offset, size uint64
}

type structure struct {
	fields      []field
	size, align uint64
}

func (d *Dump) layOut() {
	for line := range strings.Lines(strings.TrimSpace(structures)) {
		words := strings.Fields(line)
		if words[0] == "J9JavaVM" && d.options.Strings != Java11 {
			words = append(words, "strCompEnabled")
		}
		s := structure{align: 1}
		for _, word := range words[1:] {
			name, cType, _ := strings.Cut(word, "=")
			f, align := d.newField(name, cType)
			if f.offset = roundUp(s.size, align); strings.Contains(cType, ":") {
				f.offset = 0
			}
			s.fields, s.size, s.align = append(s.fields, f), f.offset+f.size, max(s.align, align)
		}
		s.size = roundUp(s.size, s.align)
		d.structures[words[0]] = s
	}
	for word := range strings.FieldsSeq(constants) {
		name, digits, _ := strings.Cut(word, "=")
		d.constants[name], _ = strconv.ParseUint(digits, 0, 64)
	}
	for i, name := range d.javaFields() {
		d.constants["J9VMCONSTANTPOOL_"+name] = uint64(i)
	}
}

func (d *Dump) newField(name, cType string) (f field, align uint64) {
	if inner, found := d.structures[cType]; found {
		return field{name: name, cType: "struct " + cType, size: inner.size}, inner.align
	}
	if words, err := strconv.ParseUint(cType, 10, 64); err == nil {
		return field{name: name, cType: "UDATA[]", size: words * d.word}, d.word
	}
	f = field{name: name, cType: cType, size: 4}
	if cType == "" {
		f.cType, f.size = "UDATA", d.word
	} else if bits, err := strconv.ParseUint(cType[1:], 10, 64); err == nil {
		f.size = bits / 8
	}
	return f, f.size
}

// blob encodes the schema as the VM's build does.
func (d *Dump) blob() []byte {
	var data, names []byte
	known := map[string]uint32{}
	number := func(n uint64) { data = d.order.AppendUint32(data, uint32(n)) }
	name := func(s string) {
		if _, found := known[s]; !found {
			known[s] = uint32(len(names))
			names = append(d.order.AppendUint16(names, uint16(len(s))), s...)
		}
		number(uint64(known[s]))
	}
	header := func(title string, size uint64, fields, constants int) {
		name(title)
		number(0xFFFFFFFF)
		number(size)
		number(uint64(fields))
		number(uint64(constants))
	}
	for _, title := range slices.Sorted(maps.Keys(d.structures)) {
		s := d.structures[title]
		header(title, s.size, len(s.fields), 0)
		for _, f := range s.fields {
			name(f.name)
			name(f.cType)
			number(f.offset)
		}
	}
	header("J9Consts", 0, 0, len(d.constants))
	for _, constant := range slices.Sorted(maps.Keys(d.constants)) {
		name(constant)
		data = d.order.AppendUint64(data, d.constants[constant])
	}

	bitOrder := byte(1)
	if d.options.BigEndian {
		bitOrder = 2
	}
	out := append(d.order.AppendUint32(nil, 1), 1, byte(d.word), bitOrder, 0)
	for _, n := range [...]int{len(data), len(names), len(d.structures) + 1} {
		out = d.order.AppendUint32(out, uint32(n))
	}
	return slices.Concat(out, data, names)
}

func roundUp(n, unit uint64) uint64 { return (n + unit - 1) / unit * unit }

func (d *Dump) javaFields() []string {
	if d.options.Strings != Java11 {
		return strings.Fields(strings.Replace(javaFields, "STRING_CODER", "STRING_COUNT", 1))
	}
	return strings.Fields(javaFields)
}
