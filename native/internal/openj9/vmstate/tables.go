package vmstate

// tableRelease is the minor number of the OpenJ9 release whose numbering is listed here.
const tableRelease = 60

// optimizations holds the names that -Xjit:vmState= prints. The first is number 1.
var optimizations = [...]string{
	"inlining", "targetedInlining", "trivialInlining", "CFGSimplification", "basicBlockHoisting",
	"basicBlockExtension", "treeSimplification", "dynamicLiteralPool", "localValuePropagation",
	"arraycopyTransformation", "localCSE", "localDeadStoreElimination", "signExtendLoads", "loopCanonicalization",
	"loopVersioner", "loopReduction", "loopReplicator", "staticFinalFieldFolding", "explicitNewInitialization",
	"globalValuePropagation", "redundantMonitorElimination", "partialRedundancyElimination",
	"globalCopyPropagation", "globalDeadStoreElimination", "preEscapeAnalysis", "escapeAnalysis",
	"postEscapeAnalysis", "isolatedStoreElimination", "deadTreesElimination", "redundantGotoElimination",
	"treesCleansing", "localLiveVariablesForGC", "globalLiveVariablesForGC", "tacticalGlobalRegisterAllocator",
	"localReordering", "localLiveRangeReduction", "compactNullChecks", "loopStrider", "loopInversion",
	"fieldPrivatization", "catchBlockRemoval", "andSimplification", "rematerialization", "recompilationModifier",
	"generalLoopUnroller", "redundantAsyncCheckRemoval", "virtualGuardTailSplitter", "expressionsSimplification",
	"blockSplitter", "invariantArgumentPreexistence", "dataAccessAccelerator", "stringBuilderTransformer",
	"stringPeepholes", "switchAnalyzer", "compactLocals", "treeLowering", "varHandleTransformer", "unsafeFastPath",
	"recognizedCallTransformer", "coldBlockMarker", "coldBlockOutlining", "basicBlockPeepHole", "innerPreexistence",
	"inductionVariableAnalysis", "basicBlockOrdering", "loopSpecializer", "generalStoreSinking", "idiomRecognition",
	"reorderArrayIndexExpr", "liveRangeSplitter", "loopAliasRefiner", "profiledNodeVersioning", "allocationSinking",
	"stripMining", "samplingJProfiling", "trivialDeadTreeRemoval", "osrDefAnalysis", "blockShuffling",
	"osrLiveRangeAnalysis", "osrExceptionEdgeRemoval", "SPMDKernelParallelization", "arraysetStoreElimination",
	"redundantInductionVarElimination", "checkcastAndProfiledGuardCoalescer", "trivialBlockExtension",
	"virtualGuardHeadMerger", "trivialDeadBlockRemover", "IVTypeTransformation", "loadExtensions",
	"regDepCopyRemoval", "asyncCheckInsertion", "methodHandleTransformer", "catchBlockProfiler",
	"constRefPrivatization", "constRefRematerialization", "trivialDeadStoreElimination", "profileGenerator",
	"sequentialStoreSimplification", "osrGuardInsertion", "osrGuardRemoval", "jProfilingBlock", "jProfilingValue",
	"jProfilingRecompLoopTest", "handleRecompilationOps", "hotFieldMarking", "vectorAPIExpansion",
}

// optimizationsAdded lists what was inserted since release 0.27, moving all later numbers.
var optimizationsAdded = [...]struct {
	name    string
	release int
}{
	{"vectorAPIExpansion", 30}, {"catchBlockProfiler", 40},
	{"constRefPrivatization", 60}, {"constRefRematerialization", 60}, {"trivialDeadStoreElimination", 60},
}

const (
	// oldestRelease is the first in which the stable numbers have today's meaning.
	oldestRelease = 15
	// oldestFullRelease is the first for which every optimization's number is known.
	oldestFullRelease = 27

	// How many numbers have held still since oldestRelease, and since oldestFullRelease.
	stableOptimizations  = 55
	settledOptimizations = 92
	stableCodegenPhases  = 17
)

// codegenPhases starts at number 0.
var codegenPhases = [...]string{
	"ReserveCodeCache", "LowerTrees", "UncommonCallConstNodes", "SetupForInstructionSelection",
	"InstructionSelection", "CreateStackAtlas", "RegisterAssigning", "MapStack", "Peephole", "BinaryEncoding",
	"EmitSnippets", "ProcessRelocations", "FindAndFixCommonedReferences", "RemoveUnusedLocals", "InliningReport",
	"InsertDebugCounters", "CleanUpFlags", "ExpandInstructions", "FixUpProfiledInterfaceGuardTest",
	"AllocateLinkageRegisters", "PopulateOSRBuffer", "MoveUpArrayLengthStores", "InsertEpilogueYieldPoints",
	"CompressedReferenceRematerialization", "IdentifyUnneededByteConvs",
}

var activities = [...]string{
	0xa0: "after", 0xb0: "before", 0xa1: "building value numbers", 0xa5: "building structure", 0xaa: "building aliases",
	0xac: "counting nodes", 0xad: "building use-defs", 0xaf: "building frequencies",
}

var gcPhases = [...]string{
	0x02: "mark", 0x03: "sweep", 0x04: "compact", 0x06: "preparing the card table", 0x07: "fixing the heap for a walk",
	0x08: "clearing new mark bits", 0x09: "scanning the remembered set", 0x0a: "final card cleaning",
	0x0b: "completing a concurrent sweep", 0x0c: "finding free space in a concurrent sweep", 0x0d: "parallel object walk",
	0x0f: "scavenge", 0x10: "scrubbing the card table", 0x11: "cleaning metadata", 0x12: "concurrent collector",
	0x13: "concurrent sweep collector", 0x14: "global collector", 0x15: "scavenger collector",
	0x16: "concurrent mark tracing", 0x17: "concurrent sweep", 0x18: "metronome collector", 0x19: "allocating an object",
	0x1a: "allocating an array", 0x1e: "completing concurrent tracing", 0x20: "checking for a resize", 0x21: "resizing",
	0x22: "check before a collection", 0x23: "check after a collection", 0x24: "tracing the collector",
	0x25: "dispatcher idle", 0x26: "concurrent scavenger",
}

var sharedCachePhases = [...]string{
	1: "finding a class", "storing a class", "marking stale", "finding AOT code", "storing AOT code", "finding data",
	"storing data", "finding a char array", "storing a char array", "storing attached data", "finding attached data",
	"updating attached data",
}

var checkpointPhases = [...]string{
	"start", "Java hooks", "internal hooks", "end", "failed: start", "failed: Java hooks", "failed: internal hooks", "failed: end",
}

var restorePhases = [...]string{0: "start", 4: "Java hooks", 5: "internal hooks", 6: "end"}
