package clrvm

// The releases that can be read.
const (
	OldestRelease = 8
	NewestRelease = 10
)

// none stands in the table for a field that a release lacks.
const none = ^Address(0)

// A layout holds the offsets and sizes of one release's structures, on Linux x86-64.
type layout struct {
	storeFirst, storeIndex, codeMapIndex, jitManagerIndex Address

	threadState, threadCooperative, threadRecord, threadID, threadOSID, threadNext Address
	threadObject, threadLastThrown, threadTracker, trackerThrown, trackerFault     Address
	threadStackBase, threadStackLimit, threadHijackedAddress, threadHijackedSlot   Address

	threadLocals, threadWait, waitKind, threadAwaitedWork, monitorOwner, monitorIndex Address

	recordNext, callSP, callReturn, callFP, thrownContext, faultContext, resumableContext Address
	framedBlock, blockSaved, blockReturn, blockSize, savedFP                              Address
	hijackReturn, hijackArguments, argumentsSaved, argumentsSize                          Address
	helperPC, helperSP, helperFP                                                          Address

	fragmentNext, fragmentBegin, fragmentEnd, fragmentSection              Address
	sectionBegin, sectionFlags, sectionManager, sectionModule, sectionHeap Address
	heapMapBase, heapMap                                                   Address
	headerOffsets, headerClauses, headerMethod, headerCount, headerEntries Address
	patchpointCount, patchpointSize                                        Address

	moduleReadyToRun, imageHeader, imageComposite, imageEntryPoints, hashBuckets Address
	moduleAssembly, assemblyImage, imageLayout, layoutBase, layoutSize           Address
	layoutFlags, moduleMethods, lookupCount, moduleEmitted, emittedData          Address

	methodToken, methodChunkIndex, methodFlags, methodDynamicName Address
	chunkSize, chunkType, chunkToken                              Address
	typeFlags2, typeRowShift, typeVirtuals, typeParent            Address
	typeModule, typeClass, classFields                            Address

	stringLength, stringText, arrayLength, arrayData                   Address
	exceptionMessage, exceptionInner, exceptionTrace, exceptionHResult Address
}

// A fact is one row of the table.
type fact struct {
	field *Address
	// described is "Type.Field" in the runtime's descriptor, which overrides the
	// table where a dump has one. The field "!" is a type's size.
	described string
	byRelease [NewestRelease - OldestRelease + 1]Address
}

// facts is every built-in offset. Those with no name are in no release's descriptor.
func (l *layout) facts() []fact {
	row := func(field *Address, described string, net8, net9, net10 Address) fact {
		return fact{field, described, [...]Address{net8, net9, net10}}
	}
	return []fact{
		// Places in g_dacTable. Patch releases add entries, though so far only after these.
		row(&l.codeMapIndex, "", 0, 0, 0),
		row(&l.jitManagerIndex, "", 4, 4, 4),
		row(&l.storeIndex, "", 16, 16, 15),

		row(&l.storeFirst, "ThreadStore.FirstThreadLink", 160, 160, 88),
		row(&l.threadState, "Thread.State", 8, 0, 0),
		row(&l.threadCooperative, "Thread.PreemptiveGCDisabled", 12, 4, 4),
		row(&l.threadRecord, "Thread.Frame", 16, 8, 8),
		row(&l.threadID, "Thread.Id", 32, 16, 16),
		row(&l.threadNext, "Thread.LinkNext", 232, 112, 112),
		row(&l.threadStackBase, "", 248, 120, 120),
		row(&l.threadStackLimit, "", 256, 128, 128),
		row(&l.threadHijackedAddress, "", 280, 152, 152),
		row(&l.threadHijackedSlot, "", 288, 160, 160),
		row(&l.threadOSID, "Thread.OSId", 424, 296, 296),
		row(&l.threadObject, "Thread.GCHandle", 432, 304, 304),
		row(&l.threadLastThrown, "Thread.LastThrownObject", 464, 336, 336),
		row(&l.threadTracker, "Thread.ExceptionTracker", 480, 352, 352),
		row(&l.trackerThrown, "ExceptionInfo.ThrownObject", 64, 8, 8),
		row(&l.trackerFault, "", 40, 16, 16),

		// A thread's wait hangs from its thread-local data or, with none, from the thread.
		row(&l.threadLocals, "Thread.ThreadLocalDataPtr", none, 928, 568),
		row(&l.threadWait, "", 1192, 40, 40),
		row(&l.waitKind, "", 16, 8, 8),
		row(&l.threadAwaitedWork, "", 80, 24, 24),
		row(&l.monitorOwner, "", 16, 16, 16),
		row(&l.monitorIndex, "", 28, 28, 28),

		row(&l.recordNext, "Frame.Next", 8, 8, 8),
		row(&l.callSP, "InlinedCallFrame.CallSiteSP", 32, 24, 24),
		row(&l.callReturn, "InlinedCallFrame.CallerReturnAddress", 40, 32, 32),
		row(&l.callFP, "InlinedCallFrame.CalleeSavedFP", 48, 40, 40),
		row(&l.thrownContext, "SoftwareExceptionFrame.TargetContext", none, none, 288),
		row(&l.faultContext, "FaultingExceptionFrame.TargetContext", 32, 32, 32),
		row(&l.resumableContext, "ResumableFrame.TargetContextPtr", 16, 16, 16),
		row(&l.framedBlock, "FramedMethodFrame.TransitionBlockPtr", 16, 16, 16),
		row(&l.blockSaved, "TransitionBlock.CalleeSavedRegisters", 48, 48, 48),
		row(&l.blockReturn, "TransitionBlock.ReturnAddress", 96, 96, 96),
		row(&l.blockSize, "TransitionBlock.!", 104, 104, 104),
		row(&l.savedFP, "CalleeSavedRegisters.Rbp", 40, 40, 40),
		row(&l.hijackReturn, "HijackFrame.ReturnAddress", 16, 16, 16),
		row(&l.hijackArguments, "HijackFrame.HijackArgsPtr", 32, 32, 32),
		row(&l.argumentsSaved, "HijackArgs.CalleeSavedRegisters", 16, 16, 24),
		row(&l.argumentsSize, "HijackArgs.!", 72, 72, 80),
		row(&l.helperFP, "", 104, 104, none),
		row(&l.helperPC, "", 216, 216, none),
		row(&l.helperSP, "", 224, 224, none),

		row(&l.fragmentNext, "RangeSectionFragment.Next", 0, 0, 0),
		row(&l.fragmentBegin, "RangeSectionFragment.RangeBegin", 8, 8, 8),
		row(&l.fragmentEnd, "RangeSectionFragment.RangeEndOpen", 16, 16, 16),
		row(&l.fragmentSection, "RangeSectionFragment.RangeSection", 24, 24, 24),
		row(&l.sectionBegin, "RangeSection.RangeBegin", 0, 0, 0),
		row(&l.sectionFlags, "RangeSection.Flags", 16, 16, 16),
		row(&l.sectionManager, "RangeSection.JitManager", 24, 24, 24),
		row(&l.sectionModule, "RangeSection.R2RModule", 32, 32, 32),
		row(&l.sectionHeap, "RangeSection.HeapList", 40, 40, 40),
		row(&l.heapMapBase, "CodeHeapListNode.MapBase", 32, 32, 32),
		row(&l.heapMap, "CodeHeapListNode.HeaderMap", 40, 40, 40),
		row(&l.headerOffsets, "", 0, 0, 0),
		row(&l.headerClauses, "", 8, 8, 8),
		row(&l.headerMethod, "RealCodeHeader.MethodDesc", 24, 24, 24),
		row(&l.headerCount, "RealCodeHeader.NumUnwindInfos", 32, 32, 32),
		row(&l.headerEntries, "RealCodeHeader.UnwindInfos", 36, 36, 36),
		row(&l.patchpointCount, "", 8, 8, 16),
		row(&l.patchpointSize, "", 32, 32, 40),

		row(&l.moduleReadyToRun, "Module.ReadyToRunInfo", 1152, 984, 704),
		row(&l.imageHeader, "ReadyToRunInfo.ReadyToRunHeader", 16, 16, 16),
		row(&l.imageComposite, "ReadyToRunInfo.CompositeInfo", 40, 40, 40),
		row(&l.imageEntryPoints, "ReadyToRunInfo.EntryPointToMethodDescMap", 432, 432, 360),
		row(&l.hashBuckets, "HashMap.Buckets", 16, 16, 16),
		row(&l.moduleAssembly, "Module.PEAssembly", 272, 280, 216),
		row(&l.assemblyImage, "PEAssembly.PEImage", 8, 8, 8),
		row(&l.imageLayout, "PEImage.LoadedImageLayout", 120, 120, 128),
		row(&l.layoutBase, "PEImageLayout.Base", 8, 8, 8),
		row(&l.layoutSize, "PEImageLayout.Size", 16, 16, 16),
		row(&l.layoutFlags, "PEImageLayout.Flags", 20, 20, 20),
		row(&l.moduleMethods, "Module.MethodDefToDescMap", 784, 656, 448),
		row(&l.lookupCount, "ModuleLookupMap.Count", 16, 16, 16),
		row(&l.moduleEmitted, "Module.DynamicMetadata", none, 1120, 840),
		row(&l.emittedData, "DynamicMetadata.Data", none, 4, 4),

		row(&l.methodToken, "MethodDesc.Flags3AndTokenRemainder", 0, 0, 0),
		row(&l.methodChunkIndex, "MethodDesc.ChunkIndex", 2, 2, 2),
		row(&l.methodFlags, "MethodDesc.Flags", 6, 6, 6),
		row(&l.methodDynamicName, "DynamicMethodDesc.MethodName", 24, 32, 32),
		row(&l.chunkSize, "MethodDescChunk.!", 24, 24, 24),
		row(&l.chunkType, "MethodDescChunk.MethodTable", 0, 0, 0),
		row(&l.chunkToken, "MethodDescChunk.FlagsAndTokenRange", 18, 18, 18),
		row(&l.typeFlags2, "MethodTable.MTFlags2", 8, 8, 8),
		row(&l.typeRowShift, "", 16, 8, 8),
		row(&l.typeVirtuals, "MethodTable.NumVirtuals", 12, 12, 12),
		row(&l.typeParent, "MethodTable.ParentMethodTable", 16, 16, 16),
		row(&l.typeModule, "MethodTable.Module", 24, 24, 24),
		row(&l.typeClass, "MethodTable.EEClassOrCanonMT", 40, 40, 40),
		row(&l.classFields, "EEClass.FieldDescList", 24, 24, 24),

		row(&l.stringLength, "String.m_StringLength", 8, 8, 8),
		row(&l.stringText, "String.m_FirstChar", 12, 12, 12),
		row(&l.arrayLength, "Array.m_NumComponents", 8, 8, 8),
		row(&l.arrayData, "Array.!", 16, 16, 16),
		row(&l.exceptionMessage, "Exception._message", 16, 16, 16),
		row(&l.exceptionInner, "Exception._innerException", 32, 32, 32),
		row(&l.exceptionTrace, "Exception._stackTrace", 48, 48, 48),
		row(&l.exceptionHResult, "Exception._HResult", 108, 108, 108),
	}
}

// A design is what sets a release's algorithms apart.
type design struct {
	// records names the kinds of transition record, in the runtime's order.
	records []string
	// firstRecordClass, unless 0, says that a record starts with a C++ class's address, not a
	// number, and how far past the JIT manager's class g_dacTable lists the first of them.
	firstRecordClass int
	// packedOffsets says that the map from machine code to IL is packed in bits, not in nibbles.
	packedOffsets bool
	// moduleSlot says that a generic type may keep its own module in an optional slot.
	moduleSlot bool
}

var designs = map[int]design{
	8: {firstRecordClass: 26, moduleSlot: true, records: []string{
		"DebuggerClassInitMarkFrame", "DebuggerSecurityCodeMarkFrame", "DebuggerExitFrame", threadBaseRecord,
		"FaultingExceptionFrame", "FuncEvalFrame", "HelperMethodFrame", "HelperMethodFrame_1OBJ", "HelperMethodFrame_2OBJ",
		"HelperMethodFrame_3OBJ", "HelperMethodFrame_PROTECTOBJ", "HijackFrame", "InlinedCallFrame", "MulticastFrame",
		"PInvokeCalliFrame", "PrestubMethodFrame", "ProtectByRefsFrame", "ProtectValueClassFrame", "ResumableFrame",
		"RedirectedThreadFrame", "StubDispatchFrame", "CallCountingHelperFrame", "ExternalMethodFrame", "DynamicHelperFrame",
		"ExceptionFilterFrame",
	}},
	9: {firstRecordClass: 26, records: []string{
		"DebuggerClassInitMarkFrame", "DebuggerSecurityCodeMarkFrame", "DebuggerExitFrame", threadBaseRecord,
		"FaultingExceptionFrame", "FuncEvalFrame", "HelperMethodFrame", "HelperMethodFrame_1OBJ", "HelperMethodFrame_2OBJ",
		"HelperMethodFrame_3OBJ", "HelperMethodFrame_PROTECTOBJ", "HijackFrame", "InlinedCallFrame",
		"PInvokeCalliFrame", "PrestubMethodFrame", "ProtectByRefsFrame", "ProtectValueClassFrame", "ResumableFrame",
		"RedirectedThreadFrame", "StubDispatchFrame", "CallCountingHelperFrame", "ExternalMethodFrame", "DynamicHelperFrame",
		"ExceptionFilterFrame",
	}},
	10: {packedOffsets: true, records: []string{
		"InlinedCallFrame", "ResumableFrame", "RedirectedThreadFrame", "FaultingExceptionFrame", "SoftwareExceptionFrame",
		"FuncEvalFrame", "PInvokeCalliFrame", "HijackFrame", "PrestubMethodFrame", "CallCountingHelperFrame",
		"StubDispatchFrame", "ExternalMethodFrame", "DynamicHelperFrame", "ProtectValueClassFrame",
		"DebuggerClassInitMarkFrame", "DebuggerExitFrame", threadBaseRecord, "ExceptionFilterFrame",
	}},
}

// threadBaseRecord is the oldest record of every thread that the runtime starts.
const threadBaseRecord = "DebuggerU2MCatchHandlerFrame"

// newLayout returns the table's column for a release, corrected by a descriptor, which may be nil.
func newLayout(release int, d *descriptor) *layout {
	l := &layout{}
	for _, f := range l.facts() {
		*f.field = f.byRelease[release-OldestRelease]
		if offset, ok := d.offset(f.described); ok {
			*f.field = offset
		}
	}
	return l
}
