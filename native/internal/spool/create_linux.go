package spool

import (
	"os"

	"golang.org/x/sys/unix"
)

// createNameless makes a file that never has a name, where the file system can.
func createNameless(folder string) (*os.File, error) {
	if file, err := os.OpenFile(folder, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	return createUnlinked(folder)
}
