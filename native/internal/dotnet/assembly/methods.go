package assembly

import (
	"errors"
	"sort"
	"strings"

	"github.com/triage/triage/native/internal/dotnet/metadata"
)

// maxTypeNesting ends a cycle of nested types in a damaged file.
const maxTypeNesting = 32

// The columns that are read.
const (
	typeName, typeNamespace, typeMethods                = 1, 2, 5
	methodRVA, methodImplFlags, methodFlags, methodName = 0, 1, 2, 3
	memberRefName, methodSpecMethod                     = 1, 0
	nestedType, enclosingType                           = 0, 1
)

// Methods is an image's method table. A method is known by its row, from 1.
// It is safe for concurrent use.
type Methods struct {
	image     *Image
	tables    *metadata.Tables
	enclosing map[int]int
}

// Methods reads the metadata tables. Bodies are read from the file when asked for.
func (m *Image) Methods() (*Methods, error) {
	tables, err := m.root.Tables()
	if err != nil {
		return nil, err
	}
	if tables.Rows(metadata.MethodPtr) > 0 {
		return nil, errors.New("its methods were reordered by Edit and Continue, which is not supported")
	}
	enclosing := make(map[int]int, tables.Rows(metadata.NestedClass))
	for row := 1; row <= tables.Rows(metadata.NestedClass); row++ {
		enclosing[int(tables.Cell(metadata.NestedClass, row, nestedType))] = int(tables.Cell(metadata.NestedClass, row, enclosingType))
	}
	return &Methods{image: m, tables: tables, enclosing: enclosing}, nil
}

// Count returns the number of methods.
func (m *Methods) Count() int { return m.tables.Rows(metadata.MethodDef) }

// Row returns the row that a token names, or 0 if it names no method here.
func (m *Methods) Row(token uint32) int {
	if table, row := splitToken(token); table == metadata.MethodDef && row <= m.Count() {
		return row
	}
	return 0
}

func splitToken(token uint32) (metadata.Table, int) {
	return metadata.Table(token >> 24), int(token & 0xffffff)
}

// Name returns a method's name as the runtime writes it: "Space.Outer+Inner.Method".
func (m *Methods) Name(row int) string {
	return m.TypeName(m.owner(row)) + "." + m.tables.Text(metadata.MethodDef, row, methodName)
}

// owner returns a method's type. Each type owns the methods from its first to the next type's first.
func (m *Methods) owner(row int) int {
	return sort.Search(m.tables.Rows(metadata.TypeDef), func(i int) bool {
		return int(m.tables.Cell(metadata.TypeDef, i+1, typeMethods)) > row
	})
}

// TypeName returns the name of the type in a row: "Space.Outer+Inner".
func (m *Methods) TypeName(row int) string {
	name := m.tables.Text(metadata.TypeDef, row, typeName)
	for depth := 0; depth < maxTypeNesting && m.enclosing[row] != 0; depth++ {
		row = m.enclosing[row]
		name = m.tables.Text(metadata.TypeDef, row, typeName) + "+" + name
	}
	if space := m.tables.Text(metadata.TypeDef, row, typeNamespace); space != "" {
		return space + "." + name
	}
	return name
}

// IsPInvoke reports whether a method is implemented by a native library.
func (m *Methods) IsPInvoke(row int) bool {
	const pinvokeImpl = 0x2000
	return m.tables.Cell(metadata.MethodDef, row, methodFlags)&pinvokeImpl != 0
}

// MayInline reports whether the JIT is allowed to inline a method.
func (m *Methods) MayInline(row int) bool {
	const noInlining = 0x0008
	return m.tables.Cell(metadata.MethodDef, row, methodImplFlags)&noInlining == 0
}

// target returns the name of the method that a call's token refers to, and its row if it has one here.
func (m *Methods) target(token uint32) (name string, methodRow int) {
	table, row := splitToken(token)
	if table == metadata.MethodSpec {
		generic := m.tables.Cell(table, row, methodSpecMethod)
		table, row = metadata.MethodDef, int(generic>>1)
		if generic&1 != 0 {
			table = metadata.MemberRef
		}
	}
	switch {
	case table == metadata.MethodDef && row <= m.Count():
		name, methodRow = m.tables.Text(table, row, methodName), row
	case table == metadata.MemberRef:
		name = m.tables.Text(table, row, memberRefName)
	}
	// An explicit implementation is named after its interface, which callers do not repeat.
	if i := strings.LastIndexByte(name, '.'); i > 0 {
		name = name[i+1:]
	}
	return name, methodRow
}
