package classfile

import (
	"fmt"
	"strconv"
	"strings"
)

// A SourceMap says where the lines were written that Kotlin numbers past the
// end of a file, as it does for the code of inline functions. It comes from the
// SourceDebugExtension attribute (JSR 45). The zero value maps no line.
type SourceMap struct {
	// callSites, the stratum KotlinDebug, leads to the call of the inline function.
	// origins, the stratum Kotlin, leads to the function's own text.
	callSites, origins []lineRange
}

// A lineRange maps count lines of a file, from line on, to step lines each of the class, from output on.
type lineRange struct {
	file                      string
	line, count, output, step int
}

// Written returns the file and line that a line of the class stands for: the call, if the map has it.
func (m *SourceMap) Written(output int) (file string, line int, found bool) {
	for _, r := range m.callSites {
		// Older compilers count the inlined lines here as if they were the caller's.
		if r.has(output) {
			return r.file, r.line, true
		}
	}
	for _, r := range m.origins {
		if r.has(output) {
			return r.file, r.line + (output-r.output)/r.step, true
		}
	}
	return "", 0, false
}

// Names reports whether any line is mapped to a file.
func (m *SourceMap) Names(file string) bool {
	for _, r := range m.origins {
		if r.file == file {
			return true
		}
	}
	return false
}

func (r lineRange) has(output int) bool {
	return r.step > 0 && output >= r.output && (output-r.output)/r.step < r.count
}

// parseSourceMap passes over what it does not understand, as the JVM does. Other
// strata, such as JSP's, are left alone: their classes' lines are true lines of a generated file.
func parseSourceMap(text string) (m SourceMap) {
	var stratum *[]lineRange
	var section, fileID string
	var files map[string]string
	isPath := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case isPath:
			isPath = false
		case strings.HasPrefix(line, "*S"):
			strata := map[string]*[]lineRange{"Kotlin": &m.origins, "KotlinDebug": &m.callSites}
			stratum, section, fileID, files = strata[strings.TrimSpace(line[2:])], "", "0", map[string]string{}
		case strings.HasPrefix(line, "*"):
			section = line
		case stratum == nil:
		case section == "*F":
			// "+ 1 Shop.kt" has a path on the next line.
			line, isPath = strings.CutPrefix(line, "+ ")
			id, name, _ := strings.Cut(line, " ")
			files[id] = name
		case section == "*L":
			if r, id, err := parseLineRange(line, fileID); err == nil && files[id] != "" {
				r.file, fileID = files[id], id
				*stratum = append(*stratum, r)
			}
		}
	}
	return m
}

// parseLineRange reads "line#file,count:output,step". The file is by default the last one's, and count and step are 1.
func parseLineRange(text, lastID string) (r lineRange, fileID string, err error) {
	number := func(digits string, given bool) int {
		n, bad := strconv.ParseUint(digits, 10, 30)
		if !given {
			return 1
		}
		if bad != nil {
			err = fmt.Errorf("%q is no range of lines", text)
		}
		return int(n)
	}
	input, output, _ := strings.Cut(text, ":")
	input, count, hasCount := strings.Cut(input, ",")
	output, step, hasStep := strings.Cut(output, ",")
	line, fileID, hasID := strings.Cut(input, "#")
	if !hasID {
		fileID = lastID
	}
	r = lineRange{line: number(line, true), count: number(count, hasCount), output: number(output, true), step: number(step, hasStep)}
	return r, fileID, err
}
