package builtins

import "fmt"

// A tableOption says how line_table reads its data.
type tableOption string

const (
	littleEndian tableOption = "little-endian"
	bigEndian    tableOption = "big-endian"
	versionZero  tableOption = "version-0"
)

func parseTableOption(text string) (tableOption, error) {
	switch option := tableOption(text); option {
	case littleEndian, bigEndian, versionZero:
		return option, nil
	}
	return "", fmt.Errorf("%.60q is no option; write %q, %q or %q", text, littleEndian, bigEndian, versionZero)
}
