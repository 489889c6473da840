// Package native is triage's model of a crash or a hang, and the parts of the
// runtimes' own vocabulary that go with it.
//
//   - [Dump], [Walk] and [Frame] are the model. Their JSON form is what
//     "triage parse" prints.
//   - [StackWalkResult] is OpenJ9's verdict on a stack walk, and
//     [CLRDataDetailedFrameType] is the CLR's classification of a frame.
//   - [LineTable] decodes OpenJ9's compressed line tables.
//
// The package needs only the standard library. Its subpackage read turns files
// into dumps.
package native
