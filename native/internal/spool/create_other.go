//go:build !linux && !windows

package spool

import "os"

func createNameless(folder string) (*os.File, error) { return createUnlinked(folder) }
