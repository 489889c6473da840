package builtins

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"github.com/triage/triage/native"
)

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

func lineTable(data []byte, options ...tableOption) (*native.LineTable, error) {
	var order binary.ByteOrder = binary.LittleEndian
	if slices.Contains(options, bigEndian) {
		if slices.Contains(options, littleEndian) {
			return nil, fmt.Errorf("give either %q or %q", littleEndian, bigEndian)
		}
		order = binary.BigEndian
	}
	parse := native.ParseLineTable
	if slices.Contains(options, versionZero) {
		parse = native.ParseLineTableV0
	}
	table, err := parse(data, order)
	return &table, err
}

// shownTable has the entries (0, 10) and (4, 11).
const shownTable = `line_table("010000000400030000000000800a11")`

func lineTableFunc() *Func {
	return function("line_table", "data options", lineTable,
		"Decodes a whole OpenJ9 `J9MethodDebugInfo`, given as bytes or hex. The options are `\"big-endian\"` and, for the "+
			"uncompressed form, `\"version-0\"`. A damaged table is an error.",
		shownTable+".line_at(5) == 11",
		`line_table("000000010003000400000000800a11", "big-endian").line_at(5) == 11`)
}

func lineTableType() *Type {
	type t = *native.LineTable
	return &Type{
		Name: "table", Go: reflect.TypeFor[t](), Doc: "What `line_table` returns: a method's map from bytecode offsets to lines.",
		Fields: fields(shownTable+".", shownTable+".",
			field("count", t.Count, `== 2`, "The number of entries."),
			field("compressed_size", t.CompressedSize, `== 3`, "The length of `compressed`."),
			field("compressed", t.Compressed, `== b"\x80\x0a\x11"`, "The entries as the VM wrote them; empty for version 0."),
			field("entries", lineEntries, `[1][1] == 11`, "The entries, each a pair of pc and line."),
		),
		Methods: []*Func{
			function("line_at", "table pc", lineAt, "The line of the last entry at or before `pc`; 0 if there is none.",
				shownTable+".line_at(3) == 10", shownTable+".line_at(3) == 10"),
		},
	}
}

func lineEntries(t *native.LineTable) [][]int {
	pairs := make([][]int, t.Count())
	for i, entry := range t.Entries() {
		pairs[i] = []int{entry.PC, entry.Line}
	}
	return pairs
}

func lineAt(t *native.LineTable, pc int) int {
	line, _ := t.Line(pc)
	return line
}
