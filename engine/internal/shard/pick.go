package shard

import (
	"crypto/sha256"
	"encoding/binary"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/incident"
)

const (
	// jobFolderSize is the most files that a folder can have and be taken for one job's output.
	jobFolderSize = 16
	// tailSize is how much of the end of a log is searched for the dump files that it names.
	tailSize = 256 << 10
)

type folder struct {
	files int
	// hasDump says that a file is named as a dying process names them, and hasPID that a name has a pid.
	hasDump, hasPID bool
}

// Pick returns the files of one shard, counted from 0, and their positions among all.
// A file's shard depends on its path and its neighbours' names, so all machines
// agree without talking, and one process's files go together.
func Pick(all []string, shard, shards int) (files []string, positions []int) {
	pidInName := regexp.MustCompile(`\b(?:(?:core|javacore|heapdump|jitdump|Snap)\.\d{8}\.\d{6}\.|hs_err_pid|core\.|coredump\.)(\d+)\b`)
	dumpName := regexp.MustCompile(`javacore|hs_err|crashreport|^core(dump)?($|\.[0-9]|\.dmp|\.gz|\.zst)|\.dmp\b`)
	folders := map[string]folder{}
	for _, file := range all {
		dir, name := incident.Split(filepath.ToSlash(file))
		f := folders[dir]
		f.files++
		f.hasPID = f.hasPID || pidInName.MatchString(name)
		f.hasDump = f.hasDump || f.hasPID || dumpName.MatchString(name)
		folders[dir] = f
	}
	positions = []int{}
	for i, file := range all {
		dir, name := incident.Split(filepath.ToSlash(file))
		key := dir
		if f := folders[dir]; !f.hasDump || f.files > jobFolderSize || isCollection(name) {
			match := pidInName.FindStringSubmatch(name)
			if match == nil && f.hasPID && !isCollection(name) {
				match = pidInName.FindStringSubmatch(tail(file))
			}
			key += incident.Stem(name)
			if match != nil {
				key = dir + match[1]
			}
		}
		if sum := sha256.Sum256([]byte(key)); binary.BigEndian.Uint64(sum[:])%uint64(shards) == uint64(shard) {
			files, positions = append(files, file), append(positions, i)
		}
	}
	return files, positions
}

// isCollection reports whether a file is named as one that holds many processes' reports.
func isCollection(name string) bool {
	return slices.Contains([]string{".jsonl", ".ndjson", ".zip", ".tar", ".tgz"}, path.Ext(name))
}

// tail returns the lines near a log's end that say where a dump was written. A
// file that cannot be read has none, and is reported by the shard that gets it.
func tail(name string) string {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-tailSize), tailSize))
	var lines strings.Builder
	for line := range strings.Lines(string(data)) {
		if strings.Contains(line, "JVMDUMP") || strings.Contains(line, "[createdump]") || strings.Contains(line, "hs_err_pid") {
			lines.WriteString(line)
		}
	}
	return lines.String()
}
