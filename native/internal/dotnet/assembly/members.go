package assembly

import (
	"sort"

	"github.com/triage/triage/native/internal/dotnet/metadata"
)

// More of the columns that are read.
const (
	moduleName, typeFields, fieldName                     = 1, 4, 1
	memberRefClass, typeRefName                           = 0, 1
	attributeParent, attributeConstructor, attributeValue = 0, 1, 2
)

// ModuleName returns the name of the file that the compiler wrote.
func (m *Methods) ModuleName() string { return m.tables.Text(metadata.Module, 1, moduleName) }

// FieldRow returns the row of a type's own field, or 0, and how many fields the type declares.
func (m *Methods) FieldRow(typeRow int, name string) (row, declared int) {
	first, end := int(m.tables.Cell(metadata.TypeDef, typeRow, typeFields)), m.tables.Rows(metadata.Field)+1
	if typeRow < m.tables.Rows(metadata.TypeDef) {
		end = min(end, int(m.tables.Cell(metadata.TypeDef, typeRow+1, typeFields)))
	}
	for row := first; row < end; row++ {
		if m.tables.Text(metadata.Field, row, fieldName) == name {
			return row, end - first
		}
	}
	return 0, 0
}

// HasAttribute reports whether a method has a custom attribute, whose class is named without its namespace.
func (m *Methods) HasAttribute(row int, class string) bool {
	return m.findAttribute(uint32(row)<<parentTagBits, class) != 0
}

// AssemblyAttribute returns the text that an attribute of the assembly was made with, or "".
func (m *Methods) AssemblyAttribute(class string) string {
	const assemblyTag, prologSize = 14, 2
	row := m.findAttribute(1<<parentTagBits|assemblyTag, class)
	value := m.tables.Blob(m.tables.Cell(metadata.CustomAttribute, row, attributeValue))
	value.Data = value.Data[min(prologSize, len(value.Data)):]
	size := value.Uint()
	return string(value.Data[:min(size, len(value.Data))])
}

// parentTagBits is how many low bits of an attribute's parent name its table. A method's are 0.
const parentTagBits = 5

func (m *Methods) findAttribute(parent uint32, class string) (row int) {
	parentOf := func(row int) uint32 { return m.tables.Cell(metadata.CustomAttribute, row, attributeParent) }
	// The table is sorted by parent.
	first := 1 + sort.Search(m.tables.Rows(metadata.CustomAttribute), func(i int) bool { return parentOf(i+1) >= parent })
	for row := first; row <= m.tables.Rows(metadata.CustomAttribute) && parentOf(row) == parent; row++ {
		if m.constructorClass(m.tables.Cell(metadata.CustomAttribute, row, attributeConstructor)) == class {
			return row
		}
	}
	return 0
}

// constructorClass decodes two indexes with tags of three bits (ECMA-335 II.24.2.6).
func (m *Methods) constructorClass(constructor uint32) string {
	const ownMethodTag, typeRefTag = 2, 1
	if constructor&7 == ownMethodTag {
		return m.tables.Text(metadata.TypeDef, m.owner(int(constructor>>3)), typeName)
	}
	if class := m.tables.Cell(metadata.MemberRef, int(constructor>>3), memberRefClass); class&7 == typeRefTag {
		return m.tables.Text(metadata.TypeRef, int(class>>3), typeRefName)
	}
	return ""
}
