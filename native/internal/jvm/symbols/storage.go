package symbols

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"slices"
)

// A diskFile reads a file without keeping it open, as symbols can hold more
// jars than a process may have files.
type diskFile struct {
	path string
	// open is set while the file is being listed.
	open *os.File
}

func (f *diskFile) ReadAt(p []byte, offset int64) (int, error) {
	file := f.open
	if file == nil {
		var err error
		if file, err = os.Open(f.path); err != nil {
			return 0, err
		}
		defer file.Close()
	}
	return file.ReadAt(p, offset)
}

// A packedArchive is a compressed archive inside another, unpacked while it is needed.
type packedArchive struct {
	member *zip.File
	cache  *unpackedArchives
	data   *bytes.Reader
}

func (a *packedArchive) ReadAt(p []byte, offset int64) (int, error) {
	if a.data == nil {
		file, err := a.member.Open()
		if err != nil {
			return 0, err
		}
		defer file.Close()
		// The zip reader stops at the declared size, which has been checked but may be a lie.
		data, err := io.ReadAll(file)
		if err != nil {
			return 0, err
		}
		a.data = bytes.NewReader(data)
		*a.cache = append(*a.cache, a)
	}
	return a.data.ReadAt(p, offset)
}

func (a *packedArchive) drop() {
	a.data = nil
	*a.cache = slices.DeleteFunc(*a.cache, func(other *packedArchive) bool { return other == a })
}

// unpackedArchives lists the archives that are in memory, oldest first.
type unpackedArchives []*packedArchive

// keptUnpacked is how much stays in memory for the next class, beside the newest archive.
const keptUnpacked = 128 << 20

func (u *unpackedArchives) trim() {
	var size int64
	for _, a := range *u {
		size += a.data.Size()
	}
	for size > keptUnpacked && len(*u) > 1 {
		oldest := (*u)[0]
		size -= oldest.data.Size()
		oldest.drop()
	}
}
