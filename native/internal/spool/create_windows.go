package spool

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

const folderVariable = "TMP"

func createNameless(folder string) (*os.File, error) {
	const flags = os.O_RDWR | os.O_CREATE | os.O_EXCL | windows.O_FILE_FLAG_DELETE_ON_CLOSE
	file, err := os.OpenFile(filepath.Join(folder, "triage-"+rand.Text()), flags, 0o600)
	if err != nil {
		return nil, err
	}
	// On a file system with no sparse files, the holes merely take room.
	var returned uint32
	_ = windows.DeviceIoControl(windows.Handle(file.Fd()), windows.FSCTL_SET_SPARSE, nil, 0, nil, 0, &returned, nil)
	return file, nil
}
