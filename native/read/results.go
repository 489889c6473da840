package read

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/triage/triage/native/internal/testresult"
	"github.com/triage/triage/native/internal/text"
)

// readXML reads a file of test results, or any other XML that may hold traces.
func (j *job) readXML(p *peeked, t *tally) error {
	readText := func(s string) (all []text.Found) {
		// Neither the reader nor the callback can fail.
		_ = j.formats().Scan(text.Input{Reader: strings.NewReader(s), LogLines: j.logLines}, func(f text.Found) error {
			all = append(all, f)
			return nil
		})
		return all
	}
	return testresult.ReadXML(p, readText, func(f text.Found) error {
		j.report(t, f)
		return j.ctx.Err()
	})
}

// openResultsBeside opens the XML file that Surefire writes with a class's text file.
func openResultsBeside(path string) (io.ReadCloser, error) {
	folder, name := filepath.Split(path)
	class, isText := strings.CutSuffix(name, ".txt")
	if !isText {
		return nil, os.ErrNotExist
	}
	return os.Open(folder + "TEST-" + class + ".xml")
}
