package rules

import "fmt"

// Severity says how much a finding matters. A greater value is more severe.
type Severity uint8

// The severities. The zero value is none of them.
const (
	Info Severity = iota + 1
	Warning
	Error
)

var severityNames = [...]string{Info: "info", Warning: "warning", Error: "error"}

// String returns "info", "warning" or "error".
func (s Severity) String() string {
	if s < Info || s > Error {
		return fmt.Sprintf("Severity(%d)", uint8(s))
	}
	return severityNames[s]
}

// MarshalText returns the severity's name.
func (s Severity) MarshalText() ([]byte, error) {
	if s < Info || s > Error {
		return nil, fmt.Errorf("%d is no severity", uint8(s))
	}
	return []byte(severityNames[s]), nil
}

// UnmarshalText accepts exactly "info", "warning" or "error".
func (s *Severity) UnmarshalText(text []byte) error {
	for severity := Info; severity <= Error; severity++ {
		if string(text) == severityNames[severity] {
			*s = severity
			return nil
		}
	}
	return fmt.Errorf("%.60q is no severity; write info, warning or error", text)
}
