package text

import (
	"io"
	"strings"

	"github.com/triage/triage/native"
)

// Lines is a reader's view of the input.
type Lines struct {
	lines                    []string
	claimed                  []bool
	formats                  []Format
	format                   *Format
	first, start, at, prefix int
	last, gap                int
	back                     bool
}

// Next moves to the next line. It is false at the end of the input, or once a
// gap's worth of lines in a row went unclaimed.
func (in *Lines) Next() bool {
	if in.back {
		in.back = false
		return true
	}
	if in.at+1 >= len(in.lines) {
		in.at = len(in.lines)
		return false
	}
	if in.at-in.last >= in.gap {
		return false
	}
	in.at++
	return true
}

func (in *Lines) text(i int) string {
	if i >= len(in.lines) {
		return ""
	}
	return in.lines[i][min(in.prefix, len(in.lines[i])):]
}

// Text is the current line. Keep a part of it only through Intern.
func (in *Lines) Text() string { return in.text(in.at) }

// Number is the current line's number, from 1.
func (in *Lines) Number() int { return in.at + 1 }

// Claim makes the current line part of the dump.
func (in *Lines) Claim() {
	if in.at < len(in.lines) {
		in.claimed[in.at], in.last = true, in.at
	}
}

// Back makes the next Next yield the current line again.
func (in *Lines) Back() { in.back = in.at < len(in.lines) }

// SetGap sets how many unclaimed lines in a row end the dump.
func (in *Lines) SetGap(n int) { in.gap = n }

// Foreign reports whether the current line would begin a dump of another format.
func (in *Lines) Foreign() bool {
	for i := range in.formats {
		if f := &in.formats[i]; f.Name != in.format.Name && in.at < len(in.lines) && begins(f, in.lines[in.at]) >= 0 {
			return true
		}
	}
	return false
}

// Before returns the nth unclaimed line above the first, from 1.
func (in *Lines) Before(n int) (string, bool) {
	for i := in.first - 1; i >= 0 && !in.claimed[i]; i-- {
		if in.first-i == n {
			return in.text(i), true
		}
	}
	return "", false
}

// ClaimBefore says that the dump starts n lines above the first.
func (in *Lines) ClaimBefore(n int) { in.start = max(0, in.first-n) }

// AtEOF reports whether the input has ended.
func (in *Lines) AtEOF() bool { return in.at >= len(in.lines) }

// Intern returns a copy of s that may be kept.
func (in *Lines) Intern(s string) string { return strings.Clone(s) }

// Rest returns the lines from the current one on, each claimed as it is read.
func (in *Lines) Rest() io.Reader { return &rest{in: in, line: in.Text() + "\n"} }

type rest struct {
	in   *Lines
	line string
}

func (r *rest) Read(p []byte) (int, error) {
	if r.line == "" {
		if !r.in.Next() {
			return 0, io.EOF
		}
		r.line = r.in.Text() + "\n"
	}
	r.in.Claim()
	n := copy(p, r.line)
	r.line = r.line[n:]
	return n, nil
}

func begins(f *Format, line string) int {
	for _, anchor := range f.Anchors {
		if strings.Contains(line, anchor) {
			return f.Begins(line)
		}
	}
	return -1
}

// ReadAll reads every dump in data.
func ReadAll(data []byte, formats ...Format) (dumps []*native.Dump, errs []error) {
	all := strings.ToValidUTF8(strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"), "\ufffd")
	lines := strings.Split(strings.TrimSuffix(all, "\n"), "\n")
	claimed := make([]bool, len(lines))
	for i, line := range lines {
		for j := range formats {
			f := &formats[j]
			at := begins(f, line)
			if at < 0 || claimed[i] {
				continue
			}
			prefix := len(strings.TrimRight(line[:at], " \t"))
			if prefix > 0 && prefix < at {
				prefix++
			}
			in := &Lines{lines: lines, claimed: claimed, formats: formats, format: f, first: i, start: i, at: i, last: i, gap: 50, prefix: prefix}
			in.Claim()
			d, err := f.Read(in)
			if err != nil {
				errs = append(errs, err)
			}
			if d == nil {
				if err == nil {
					clear(claimed[i:min(in.at+1, len(lines))])
				}
				continue
			}
			if d.Line == 0 {
				d.Line = in.start + 1
			}
			if d.Format == "" {
				d.Format = f.Name
			}
			dumps = append(dumps, d)
		}
	}
	return dumps, errs
}
