package metadata

import "math/bits"

// A Table is a metadata table's number, which is also the top byte of its rows' tokens.
type Table uint8

// The tables of ECMA-335 II.22 and of a portable PDB, as far as any is read or has to be skipped.
const (
	Module Table = iota
	TypeRef
	TypeDef
	fieldPtr
	Field
	MethodPtr
	MethodDef
	paramPtr
	param
	interfaceImpl
	MemberRef
	constant
	CustomAttribute
	fieldMarshal
	declSecurity
	classLayout
	fieldLayout
	standAloneSig
	eventMap
	eventPtr
	event
	propertyMap
	propertyPtr
	property
	methodSemantics
	methodImpl
	moduleRef
	typeSpec
	implMap
	fieldRVA
	encLog
	encMap
	assembly
	assemblyProcessor
	assemblyOS
	assemblyRef
	assemblyRefProcessor
	assemblyRefOS
	file
	exportedType
	manifestResource
	NestedClass
	genericParam
	MethodSpec
	genericParamConstraint

	Document               Table = 0x30
	MethodDebugInformation Table = 0x31

	tableCount = 64
)

// layout knows how wide each kind of column is in one file (ECMA-335 II.24.2.6).
type layout struct {
	heapSizes byte
	rows      [tableCount]uint32
}

func (l *layout) heap(flag byte) int {
	if l.heapSizes&flag != 0 {
		return 4
	}
	return 2
}

// index is the width of an index into any one of tables, whose low bits say which.
func (l *layout) index(tables ...Table) int {
	return l.tagged(bits.Len(uint(len(tables)-1)), tables...)
}

func (l *layout) tagged(tagBits int, tables ...Table) int {
	for _, t := range tables {
		if l.rows[t] >= 1<<(16-tagBits) {
			return 4
		}
	}
	return 2
}

// columns returns the width of each column of each table up to the last that is read.
func (l *layout) columns() [MethodDebugInformation + 1][]int {
	str, guid, blob := l.heap(1), l.heap(2), l.heap(4)
	typeDefOrRef := l.index(TypeDef, TypeRef, typeSpec)
	methodDefOrRef := l.index(MethodDef, MemberRef)
	implementation := l.index(file, assemblyRef, exportedType)
	hasCustomAttribute := l.index(MethodDef, Field, TypeRef, TypeDef, param, interfaceImpl, MemberRef, Module,
		declSecurity, property, event, standAloneSig, moduleRef, typeSpec, assembly, assemblyRef, file,
		exportedType, manifestResource, genericParam, genericParamConstraint, MethodSpec)
	return [...][]int{
		Module:                 {2, str, guid, guid, guid},
		TypeRef:                {l.index(Module, moduleRef, assemblyRef, TypeRef), str, str},
		TypeDef:                {4, str, str, typeDefOrRef, l.index(Field), l.index(MethodDef)},
		fieldPtr:               {l.index(Field)},
		Field:                  {2, str, blob},
		MethodPtr:              {l.index(MethodDef)},
		MethodDef:              {4, 2, 2, str, blob, l.index(param)},
		paramPtr:               {l.index(param)},
		param:                  {2, 2, str},
		interfaceImpl:          {l.index(TypeDef), typeDefOrRef},
		MemberRef:              {l.index(TypeDef, TypeRef, moduleRef, MethodDef, typeSpec), str, blob},
		constant:               {2, l.index(Field, param, property), blob},
		CustomAttribute:        {hasCustomAttribute, l.tagged(3, MethodDef, MemberRef), blob},
		fieldMarshal:           {l.index(Field, param), blob},
		declSecurity:           {2, l.index(TypeDef, MethodDef, assembly), blob},
		classLayout:            {2, 4, l.index(TypeDef)},
		fieldLayout:            {4, l.index(Field)},
		standAloneSig:          {blob},
		eventMap:               {l.index(TypeDef), l.index(event)},
		eventPtr:               {l.index(event)},
		event:                  {2, str, typeDefOrRef},
		propertyMap:            {l.index(TypeDef), l.index(property)},
		propertyPtr:            {l.index(property)},
		property:               {2, str, blob},
		methodSemantics:        {2, l.index(MethodDef), l.index(event, property)},
		methodImpl:             {l.index(TypeDef), methodDefOrRef, methodDefOrRef},
		moduleRef:              {str},
		typeSpec:               {blob},
		implMap:                {2, l.index(Field, MethodDef), str, l.index(moduleRef)},
		fieldRVA:               {4, l.index(Field)},
		encLog:                 {4, 4},
		encMap:                 {4},
		assembly:               {4, 2, 2, 2, 2, 4, blob, str, str},
		assemblyProcessor:      {4},
		assemblyOS:             {4, 4, 4},
		assemblyRef:            {2, 2, 2, 2, 4, blob, str, str, blob},
		assemblyRefProcessor:   {4, l.index(assemblyRef)},
		assemblyRefOS:          {4, 4, 4, l.index(assemblyRef)},
		file:                   {4, str, blob},
		exportedType:           {4, 4, str, str, implementation},
		manifestResource:       {4, 4, str, implementation},
		NestedClass:            {l.index(TypeDef), l.index(TypeDef)},
		genericParam:           {2, 2, l.index(TypeDef, MethodDef), str},
		MethodSpec:             {methodDefOrRef, blob},
		genericParamConstraint: {l.index(genericParam), typeDefOrRef},
		Document:               {blob, guid, blob, guid},
		MethodDebugInformation: {l.index(Document), blob},
	}
}
