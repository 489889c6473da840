package clrvm

import (
	"debug/elf"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native/internal/core"
)

const (
	descriptorExport = "DotNetRuntimeContractDescriptor"
	descriptorMagic  = "DNCCDAC\x00"
	// The descriptor holds the size and the address of its text, and the address of an array of pointers.
	descriptorTextSize, descriptorText, descriptorPointers, descriptorSize = 12, 16, 32, 40
	// maxDescriptorText is a hundred times that of .NET 10.
	maxDescriptorText = 1 << 20
)

// A descriptor is the runtime's own account of its structures, which .NET 9 and later export.
// The methods of a nil descriptor find nothing.
type descriptor struct {
	Version int
	Types   map[string]map[string]value
	Globals map[string]value

	// pointers is 0 if the descriptor was read from a file.
	pointers Address
}

// A value is written as 16, "0x10" or [2], which is a place in the array of pointers,
// and each of these also as the first of a pair with its type.
type value struct {
	number          uint64
	valid, indirect bool
}

func (v *value) UnmarshalJSON(data []byte) error {
	var parts []json.RawMessage
	if json.Unmarshal(data, &parts) == nil && len(parts) > 0 {
		v.indirect = v.indirect || len(parts) == 1
		return v.UnmarshalJSON(parts[0])
	}
	number, err := strconv.ParseUint(strings.Trim(string(data), `"`), 0, 64)
	v.number, v.valid = number, err == nil
	return nil
}

func (d *descriptor) offset(name string) (Address, bool) {
	if d == nil {
		return 0, false
	}
	structure, field, _ := strings.Cut(name, ".")
	v := d.Types[structure][field]
	return Address(v.number), v.valid && !v.indirect
}

// global returns a constant or the address of a variable, or 0.
func (d *descriptor) global(m *core.Memory, name string) Address {
	if d == nil {
		return 0
	}
	switch v := d.Globals[name]; {
	case !v.indirect:
		return Address(v.number)
	case d.pointers != 0:
		return m.Pointer(d.pointers + Address(v.number)*wordSize)
	}
	return 0
}

// readDescriptor returns nil where there is none to be had, which is so of createdump's smaller dumps.
func readDescriptor(m *core.Memory, runtime *core.Library) *descriptor {
	defer m.ClearError()
	at := runtime.Export(descriptorExport)
	if at == 0 {
		return nil
	}
	d := &descriptor{}
	head := m.Bytes(at, descriptorSize)
	if len(head) == descriptorSize {
		d.pointers = Address(le.Uint64(head[descriptorPointers:]))
	} else {
		head = relocatedDescriptor(runtime, at)
	}
	if len(head) < descriptorSize || !strings.HasPrefix(string(head), descriptorMagic) {
		return nil
	}
	text := m.Bytes(Address(le.Uint64(head[descriptorText:])), int(min(le.Uint32(head[descriptorTextSize:]), maxDescriptorText)))
	// Later versions give the same names other meanings.
	if json.Unmarshal([]byte(strings.TrimRight(string(text), "\x00")), d) != nil || d.Version != 0 {
		return nil
	}
	return d
}

// relocatedDescriptor reads the descriptor from the library's file, and points it at its text as the loader would.
func relocatedDescriptor(runtime *core.Library, at Address) []byte {
	const relocationSize = 24
	file := runtime.File()
	if file == nil {
		return nil
	}
	library, err := elf.NewFile(file)
	if err != nil {
		return nil
	}
	place := uint64(at - runtime.Bias)
	holder := slices.IndexFunc(library.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_LOAD && place-p.Vaddr < p.Filesz })
	section := library.Section(".rela.dyn")
	if holder < 0 || section == nil {
		return nil
	}
	head := make([]byte, descriptorSize)
	if _, err := library.Progs[holder].ReadAt(head, int64(place-library.Progs[holder].Vaddr)); err != nil {
		return nil
	}
	// What cannot be read has no entry for the text.
	relocations, _ := section.Data()
	for entry := range slices.Chunk(relocations, relocationSize) {
		if len(entry) == relocationSize && le.Uint64(entry) == place+descriptorText {
			le.PutUint64(head[descriptorText:], uint64(runtime.Bias)+le.Uint64(entry[16:]))
			return head
		}
	}
	return nil
}
