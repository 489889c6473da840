package native

// A LogRecord is the entry of a log that a trace belongs to. The zero value is none.
type LogRecord struct {
	// Level is one of TRACE, DEBUG, INFO, WARN, ERROR and FATAL, whatever the logger calls it.
	Level   string `json:"level,omitzero"`
	Logger  string `json:"logger,omitzero"`
	Thread  string `json:"thread,omitzero"`
	Message string `json:"message,omitzero"`
	// Fields holds a JSON record's other values. The keys of nested objects are joined by dots.
	Fields map[string]string `json:"fields,omitempty"`
	// Before holds the last few lines above the record, in the input's order.
	Before []string `json:"before,omitempty"`
}

// A TestCase names a test that failed. The zero value is none.
type TestCase struct {
	Suite string `json:"suite,omitzero"`
	Name  string `json:"name,omitzero"`
}

// MemorySizes holds a process's sizes and limits in bytes. Each is 0 where it is unknown or unlimited.
type MemorySizes struct {
	HeapUsed      int64 `json:"heap_used,omitzero"`
	HeapCommitted int64 `json:"heap_committed,omitzero"`
	HeapMax       int64 `json:"heap_max,omitzero"`
	// NativeUsed is what the runtime has allocated outside the heap.
	NativeUsed int64 `json:"native_used,omitzero"`
	// Resident is the whole process's share of physical memory.
	Resident       int64 `json:"resident,omitzero"`
	ContainerUsed  int64 `json:"container_used,omitzero"`
	ContainerLimit int64 `json:"container_limit,omitzero"`
	// Physical is the machine's memory.
	Physical int64 `json:"physical,omitzero"`
}
