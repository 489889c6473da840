//go:build !windows

package spool

import "os"

const folderVariable = "TMPDIR"

func createNameless(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, "triage-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
