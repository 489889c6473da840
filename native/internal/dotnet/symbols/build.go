package symbols

import (
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/triage/triage/native/internal/dotnet/assembly"
	"github.com/triage/triage/native/internal/dotnet/metadata"
	"github.com/triage/triage/native/internal/dotnet/pdb"
	"github.com/triage/triage/native/internal/platform"
)

// A module is the copies of one build of one DLL.
type module struct {
	copies []*file
	// load returns nil if no copy can be read.
	load func() *build
	// mayHaveLines is false if the DLL need not be loaded to see that it has no PDB.
	mayHaveLines func() bool
}

func newModule(x *Index, c *catalog) *module {
	m := &module{}
	m.load = sync.OnceValue(func() *build {
		for _, dll := range m.copies {
			b, err := loadBuild(x, c, dll)
			if err == nil {
				return b
			}
			x.warn(dll.path, "cannot read the DLL, so it gives no lines: %v", err)
		}
		return nil
	})
	m.mayHaveLines = sync.OnceValue(func() bool {
		debug, err := readFrom(m.copies[0], readDebug)
		return err != nil || debug.HasEmbedded() || len(c.pdbsByID[debug.ID])+len(c.pdbsByName[stem(m.copies[0].path)]) > 0
	})
	return m
}

func readDebug(file *io.SectionReader) (assembly.Debug, error) {
	image, err := assembly.Open(file)
	if err != nil {
		return assembly.Debug{}, err
	}
	return image.Debug()
}

// A build is a DLL in memory, with its PDB if it has a sound one.
type build struct {
	index   *Index
	path    string
	methods *assembly.Methods
	pdb     *pdb.File
	pdbPath string
	// files has the path of each of the PDB's documents, by row.
	files []string

	decoded    sync.Map // row to *method, nil if it is damaged
	byFunction func() map[string][]int
}

func loadBuild(x *Index, c *catalog, dll *file) (*build, error) {
	data, err := readFrom(dll, readAll)
	if err != nil {
		return nil, err
	}
	image, err := assembly.Open(inMemory(data))
	if err != nil {
		return nil, err
	}
	b := &build{index: x, path: dll.path}
	if b.methods, err = image.Methods(); err != nil {
		return nil, err
	}
	b.byFunction = sync.OnceValue(b.indexFunctions)
	if debug, err := image.Debug(); err != nil {
		x.warn(b.path, "cannot tell which PDB is this DLL's, so it gives no lines: %v", err)
	} else {
		b.findPDB(c, &debug)
	}
	return b, nil
}

func (b *build) findPDB(c *catalog, debug *assembly.Debug) {
	if debug.HasEmbedded() {
		data, err := debug.Embedded()
		if err == nil {
			err = b.usePDB(b.path, data, debug)
		}
		if err == nil {
			return
		}
		b.index.warn(b.path, "cannot read the embedded PDB, so it gives no lines: %v", err)
	}
	matches := c.pdbsByID[debug.ID]
	for _, match := range matches {
		data, err := readFrom(match, readAll)
		if err == nil {
			err = b.usePDB(match.path, data, debug)
		}
		if err == nil {
			return
		}
		b.index.warn(match.path, "cannot read the PDB, so it gives no lines: %v", err)
	}
	if len(matches) == 0 && !debug.HasEmbedded() {
		b.explainMissingPDB(c, debug)
	}
}

func (b *build) explainMissingPDB(c *catalog, debug *assembly.Debug) {
	name := stem(b.path)
	namesakes := c.pdbsByName[name]
	if namesakes == nil {
		namesakes = c.pdbsByName[stem(platform.BaseName(debug.Path))]
	}
	for _, other := range namesakes {
		if other.err != nil {
			b.index.warn(other.path, "cannot read the PDB, so it gives no lines: %v", other.err)
		} else {
			b.index.warn(other.path, "is from another build than %s, so it gives no lines", b.path)
		}
	}
	// A self-contained application ships the framework, and never its PDBs.
	if namesakes == nil && !IsFramework(name) {
		b.index.warn(b.path, "has no PDB among the symbols, so it gives frame types but no lines")
	}
}

// IsFramework reports whether a DLL's name is one of those that come with .NET.
func IsFramework(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "system.") || strings.HasPrefix(name, "microsoft.")
}

func (b *build) usePDB(path string, data []byte, debug *assembly.Debug) error {
	file, err := pdb.Parse(data, debug.SHA256)
	if err != nil {
		return err
	}
	files, total := make([]string, file.Documents()+1), 0
	for row := 1; row < len(files); row++ {
		if files[row], err = file.Document(row); err != nil {
			return err
		}
		// Paths share their parts, so a small file can spell out a great deal.
		total += len(files[row])
		if total > metadata.MaxSize/8 {
			return errors.New("the names of its source files are too long")
		}
	}
	b.pdb, b.pdbPath, b.files = file, path, files
	return nil
}

// method returns the decoded method in a row, or nil if it is damaged.
func (b *build) method(row int) *method {
	if m, ok := b.decoded.Load(row); ok {
		return m.(*method)
	}
	m, _ := b.decoded.LoadOrStore(row, b.decode(row))
	return m.(*method)
}

func (b *build) decode(row int) *method {
	body, err := b.methods.Body(row)
	if err != nil {
		b.index.warn(b.path, "cannot read the method %q, so it gives no lines: %v", b.methods.Name(row), err)
		return nil
	}
	m := &method{Body: body, isFinally: strings.Contains(b.methods.Name(row), ".<>m__Finally")}
	if b.pdb != nil {
		if m.points, err = b.pdb.Points(row); err != nil {
			b.index.warn(b.pdbPath, "cannot read the lines of %q: %v", b.methods.Name(row), err)
		}
	}
	return m
}
