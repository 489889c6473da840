package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A pendingFile takes its target's place only once it is whole. A device or a
// pipe cannot be replaced, so it is written directly.
type pendingFile struct {
	file *os.File
	// name is the path as the user wrote it; target has its links resolved.
	name, target string
	direct       bool
}

func createPending(path string) (*pendingFile, error) {
	p := &pendingFile{name: path, target: path, direct: isDirect(path)}
	var err error
	if p.direct {
		p.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		return p, p.explain(err)
	}
	p.target = targetOf(path)
	temporary := filepath.Join(filepath.Dir(p.target), ".triage-"+rand.Text()[:10]+".tmp")
	if p.file, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		return nil, p.explain(err)
	}
	if old, err := os.Stat(p.target); err == nil {
		// Not every file system has modes to keep.
		_ = p.file.Chmod(old.Mode().Perm())
	}
	return p, nil
}

// targetOf follows the links in a path, though its file is yet to be made.
func targetOf(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if link, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(link) {
			link = filepath.Join(filepath.Dir(path), link)
		}
		path = link
	}
	folder, name := filepath.Split(path)
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		return filepath.Join(resolved, name)
	}
	return path
}

// writeFile replaces one file with what fill writes, or leaves it as it was.
func writeFile(path string, fill func(io.Writer) error) error {
	file, err := createPending(path)
	if err != nil {
		return err
	}
	defer file.discard()
	if err := fill(file); err != nil {
		return err
	}
	if err := file.close(); err != nil {
		return err
	}
	return file.commit()
}

// isDirect includes /dev/stdout, which leads to a regular file when the shell has redirected it.
func isDirect(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (!info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/"))
}

// checkWritable leaves a pipe alone, as opening and closing it would end its reader.
func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil && !info.IsDir() && isDirect(path) {
		return nil
	}
	p, err := createPending(path)
	if err == nil {
		p.discard()
	}
	return err
}

func (p *pendingFile) Write(data []byte) (int, error) {
	n, err := p.file.Write(data)
	return n, p.explain(err)
}

func (p *pendingFile) close() error {
	if !p.direct {
		if err := p.file.Sync(); err != nil {
			return p.explain(err)
		}
	}
	return p.explain(p.file.Close())
}

// commit follows close.
func (p *pendingFile) commit() error {
	if p.direct {
		return nil
	}
	return p.explain(os.Rename(p.file.Name(), p.target))
}

// discard does nothing after commit.
func (p *pendingFile) discard() {
	_ = p.file.Close()
	if !p.direct {
		_ = os.Remove(p.file.Name())
	}
}

// explain names the user's file, and not the temporary one.
func (p *pendingFile) explain(err error) error {
	if err == nil {
		return nil
	}
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: cannot be written: %w", p.name, err)
}
