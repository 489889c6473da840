package crashreport

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/dotnet/symbols"
)

// A stack holds the frames of the thread that is being read, and a site for each.
// It is used again for the next thread.
type stack struct {
	frames []native.Frame
	sites  []symbols.Site
}

// A record is one element of a list of frames.
type record struct {
	managed, hasOffset   bool
	name, module, mvid   string
	address, base        uint64
	imageOffset, repeats uint64
	token, offset        uint64
}

func (r *reader) readFrames(inGroup bool) {
	for {
		var rec record
		if !r.readPlainRecords(&rec) {
			t, ok := r.member()
			if !ok {
				return
			}
			if t.kind != tokenOpen {
				continue
			}
		}
		r.readRecord(&rec, inGroup)
	}
}

// readPlainRecords is the fast path for lines in createdump's own layout, which are
// nearly all of a report. It reports whether it stopped inside rec.
func (r *reader) readPlainRecords(rec *record) (open bool) {
	if r.done || skipSeparators(r.rest) != "" {
		return false
	}
	r.in.ClaimWhile(func(line string) bool {
		line = skipSpace(line)
		switch {
		case !open:
			open = line == "{"
			return open
		case line == "}," || line == "}":
			r.addFrame(rec)
			*rec, open = record{}, false
			return true
		}
		key, value, ok := cutMember(line)
		return ok && r.setField(rec, key, value)
	})
	return open
}

// readRecord reads the rest of a frame, or of a group of frames that recur.
func (r *reader) readRecord(rec *record, inGroup bool) {
	group := -1
	for t, ok := r.member(); ok; t, ok = r.member() {
		switch {
		case t.kind == tokenScalar:
			if !r.setField(rec, t.key, t.value) {
				r.badNumber(t)
			}
		case t.key == "repeated_frames" && !inGroup:
			group = len(r.frames)
			r.readFrames(true)
		default:
			r.skip(t)
		}
	}
	switch {
	case group >= 0:
		for i := group; i < len(r.frames) && rec.repeats > 1; i++ {
			r.frames[i].Repeat = int(min(rec.repeats, math.MaxInt32))
		}
	// Half a record is worth keeping only for its name.
	case !r.done || rec.name != "":
		r.addFrame(rec)
	}
}

func (r *reader) addFrame(rec *record) {
	if r.dump.OS == "" && !rec.managed {
		r.dump.OS = systemOf(rec.module)
	}
	r.frames = r.budget.Append(r.dump, r.frames, rec.frame())
	if len(r.frames) == len(r.sites) {
		return // the budget dropped the frame
	}
	site := symbols.Site{Module: rec.module, MVID: rec.mvid, Token: uint32(rec.token), Offset: symbols.NoMapping}
	site.Callee.Name = rec.name
	if rec.hasOffset {
		site.Offset = uint32(rec.offset)
	}
	r.sites = append(r.sites, site)
}

// setField is false if the value should be a number and is none.
func (r *reader) setField(rec *record, key, value string) bool {
	ok := true
	switch key {
	case "is_managed":
		rec.managed = value == "true"
	case "method_name", "unmanaged_name":
		rec.name = r.in.Intern(unescape(value))
	case "filename", "native_module":
		rec.module = r.in.Intern(unescape(value))
	case "native_address":
		rec.address, ok = parseNumber(value)
	case "module_address":
		rec.base, ok = parseNumber(value)
	case "native_image_offset":
		rec.imageOffset, ok = parseNumber(value)
	case "repeated":
		rec.repeats, ok = parseNumber(value)
	case "token":
		rec.token, ok = parseNumber(value)
	case "il_offset":
		rec.offset, ok = parseNumber(value)
		rec.hasOffset = ok
	case "guid":
		if r.index != nil {
			rec.mvid = r.in.Intern(strings.ToLower(strings.ReplaceAll(value, "-", "")))
		}
	}
	return ok
}

// parseNumber reads "0x1a", which is how createdump writes every number, or a decimal.
func parseNumber(s string) (n uint64, ok bool) {
	digits, isHex := strings.CutPrefix(s, "0x")
	if !isHex {
		if n, err := strconv.ParseUint(s, 10, 64); err == nil {
			return n, true
		}
		return 0, false
	}
	// A report has several addresses for each frame, and strconv showed in the profile.
	for i := range len(digits) {
		switch digit, letter := digits[i]-'0', (digits[i]|0x20)-'a'; {
		case digit <= 9:
			n = n<<4 | uint64(digit)
		case letter <= 5:
			n = n<<4 | uint64(letter+10)
		default:
			return 0, false
		}
	}
	return n, digits != "" && len(digits) <= 16
}

func (r *reader) number(t token) uint64 {
	n, ok := parseNumber(t.value)
	if !ok {
		r.badNumber(t)
	}
	return n
}

func (r *reader) badNumber(t token) {
	assemble.Problem(r.dump, fmt.Sprintf("line %d: %s is %.40q, which is no number", r.in.Number(), t.key, t.value))
}
