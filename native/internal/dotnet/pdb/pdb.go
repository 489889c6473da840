// Package pdb reads source lines from a portable PDB.
package pdb

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/triage/triage/native/internal/dotnet/metadata"
)

// maxPath is the longest name of a source file. A longer one counts as damage.
const maxPath = 32 << 10

// ErrWindows is the error for a PDB in the older format.
var ErrWindows = errors.New("it is a Windows PDB; build with DebugType portable or embedded")

// An ID ties a PDB to its DLL.
type ID = [20]byte

// ReadID returns a PDB's id, and reads little else.
func ReadID(file *io.SectionReader) (ID, error) {
	_, id, err := open(file)
	return id, err
}

func open(file *io.SectionReader) (*metadata.Root, ID, error) {
	const windowsMagic = "Microsoft C/C++"
	if head, err := metadata.ReadAt(file, 0, int64(len(windowsMagic)), "header"); err == nil && string(head) == windowsMagic {
		return nil, ID{}, ErrWindows
	}
	root, err := metadata.OpenRoot(file)
	if err != nil {
		return nil, ID{}, err
	}
	id, err := root.Head("#Pdb", int64(len(ID{})))
	if err != nil {
		return nil, ID{}, err
	}
	if len(id) < len(ID{}) {
		return nil, ID{}, errors.New("it has no #Pdb stream")
	}
	return root, ID(id), nil
}

// A File is a parsed PDB. It is safe for concurrent use.
type File struct{ tables *metadata.Tables }

// Parse reads a PDB. If its DLL gives a SHA-256 checksum for it, that has to match.
func Parse(data, checksum []byte) (*File, error) {
	root, id, err := open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	if err != nil {
		return nil, err
	}
	if checksum != nil {
		// The id is derived from the checksum, so it is zero while that is taken.
		before, after, _ := bytes.Cut(data, id[:])
		sum := sha256.New()
		sum.Write(before)
		sum.Write(make([]byte, len(id)))
		sum.Write(after)
		if !bytes.Equal(sum.Sum(nil), checksum) {
			return nil, errors.New("its checksum is not the one in the DLL")
		}
	}
	tables, err := root.Tables()
	if err != nil {
		return nil, err
	}
	return &File{tables}, nil
}

// A Point is a sequence point: the IL offset at which a statement starts.
type Point struct {
	Offset int
	// Line is 0 for a hidden point, which marks code that the compiler added.
	Line int
	// Document is a row for [File.Document].
	Document int
}

// Points returns the sequence points of the method in a MethodDef row, in order of offset.
func (f *File) Points(row int) ([]Point, error) {
	const documentColumn, pointsColumn = 0, 1
	blob := f.tables.Blob(f.tables.Cell(metadata.MethodDebugInformation, row, pointsColumn))
	if len(blob.Data) == 0 {
		return nil, blob.Err
	}
	blob.Uint() // the signature of the locals
	document := int(f.tables.Cell(metadata.MethodDebugInformation, row, documentColumn))
	if document == 0 {
		document = blob.Uint()
	}
	var points []Point
	offset, line, anyLine := 0, 0, false
	for len(blob.Data) > 0 {
		step := blob.Uint()
		if step == 0 && len(points) > 0 {
			document = blob.Uint()
			continue
		}
		offset += step
		// Columns are skipped. Signed or not, an integer takes the same bytes.
		if lines, columns := blob.Uint(), blob.Uint(); lines == 0 && columns == 0 {
			points = append(points, Point{Offset: offset, Document: document})
			continue
		}
		if anyLine {
			line += blob.Int()
		} else {
			line, anyLine = blob.Uint(), true
		}
		blob.Uint()
		if line < 0 || document < 1 || document > f.Documents() {
			return nil, fmt.Errorf("the sequence point at IL offset %#x has line %d of document %d", offset, line, document)
		}
		points = append(points, Point{Offset: offset, Line: line, Document: document})
	}
	if blob.Err != nil {
		return nil, blob.Err
	}
	return points, nil
}

// Documents returns the number of source files.
func (f *File) Documents() int { return f.tables.Rows(metadata.Document) }

// Document returns the path of a source file, as the compiler saw it. Rows count from 1.
func (f *File) Document(row int) (string, error) {
	blob := f.tables.Blob(f.tables.Cell(metadata.Document, row, 0))
	_, size := utf8.DecodeRune(blob.Data)
	separator := bytes.TrimPrefix(blob.Data[:size], []byte{0})
	blob.Data = blob.Data[size:]
	var path []byte
	for parts := 0; len(blob.Data) > 0; parts++ {
		if parts > 0 {
			path = append(path, separator...)
		}
		part := f.tables.Blob(uint32(blob.Uint()))
		if part.Err != nil {
			return "", part.Err
		}
		if len(path)+len(part.Data)+parts > maxPath {
			return "", fmt.Errorf("the name of document %d is longer than %d bytes", row, maxPath)
		}
		path = append(path, part.Data...)
	}
	return strings.ToValidUTF8(string(path), "\ufffd"), blob.Err
}
