// Package jsonl reads and writes the model as JSON.
//
// A record is a dump or a bare walk, and its keys are the model's struct tags
// (keys.go). [Append] writes one (encode.go). [Decode] tries a tuned parser that
// knows only the usual spellings (quick.go, tokens.go), and leaves everything
// else, errors included, to a general one (general.go). [Sniff] tells a file of
// records from other JSON (sniff.go), which [Chunks] and [Documents] then cut
// up (split.go).
package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/openj9/vmstate"
	"github.com/triage/triage/native/internal/text"
)

// MaxRecord is the size of the largest record. A larger one is reported and skipped.
const MaxRecord = 128 << 20

// maxRepeat keeps sums of repeat counts far from overflow.
const maxRepeat = 1<<31 - 1

var errLargeRecord = fmt.Errorf("the record is larger than %d MiB, the limit", MaxRecord>>20)

// A record is a dump, and what its text said beyond the dump's own fields.
type record struct {
	dump native.Dump
	// bare is the walk whose keys stand beside the dump's.
	bare             [1]native.Walk
	hasWalks, isBare bool
}

// Decode decodes one dump or bare walk. The dump shares no memory with data.
func Decode(data []byte) (*native.Dump, error) {
	if len(data) > MaxRecord {
		return nil, errLargeRecord
	}
	if len(data) > 2*assemble.MaxFrames && countItems(data) > assemble.MaxFrames {
		return nil, fmt.Errorf("the record has more than %d frames and other items, the limit", assemble.MaxFrames)
	}
	r, ok := decodeQuickly(data, min(bytes.Count(data, []byte("{")), assemble.MaxFrames+1))
	if !ok {
		var err error
		if r, err = decodeGenerally(text.Repair(data)); err != nil {
			return nil, err
		}
	}
	return r.finish()
}

// countItems counts the items of all lists in a record, but for each one's first.
// Even a null takes a whole frame's room.
func countItems(data []byte) (items int) {
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case ',':
			// After a comma within an object comes a key, which the colon takes back.
			items++
		case ':':
			items--
		case '{':
			// No comma stands before an object's first key.
			if rest := bytes.TrimLeft(data[i+1:], blanks); len(rest) > 0 && rest[0] == '"' {
				items++
			}
		}
	}
	return items
}

// finish checks the record as a whole, and fills in what it left out.
func (r *record) finish() (*native.Dump, error) {
	d := &r.dump
	if r.hasWalks && r.isBare {
		return nil, errors.New(`the record has both "walks" and keys of a walk; move those into a walk`)
	}
	if len(d.Walks) == 0 {
		d.Walks = r.bare[:]
	}
	if err := checkSchema(d.Schema); err != nil {
		return nil, err
	}
	d.Schema = native.SchemaVersion
	if d.Format == "" {
		d.Format = native.FormatJSONL
	}
	if d.VMState != "" && d.VMComponent == "" && d.VMPhase == "" {
		if state, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(d.VMState), "0x"), 16, 32); err == nil {
			vmstate.Set(d, uint32(state))
		}
	}
	err := errors.Join(
		checkName("format", d.Format, native.FormatValues), checkName("runtime", d.Runtime, native.RuntimeValues),
		checkName("event", d.Event, native.EventValues), checkName("symptom", d.Symptom, native.SymptomValues))
	for i := 0; i < len(d.Walks) && err == nil; i++ {
		w := &d.Walks[i]
		w.Signature, w.Fingerprint, w.Variant = "", "", ""
		err = checkName("result_source", w.ResultSource, native.ResultSourceValues)
	}
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	return d, nil
}

func checkSchema(schema int) error {
	if schema < 0 || schema > native.SchemaVersion {
		return fmt.Errorf("the record has schema %d, and this version of triage reads only schema %d; upgrade triage", schema, native.SchemaVersion)
	}
	return nil
}

// checkName refuses a misspelt name, which would leave rules silently false.
func checkName[T ~string](key string, name T, values func() []T) error {
	if name == "" || slices.Contains(values(), name) {
		return nil
	}
	var list []string
	for _, value := range values() {
		list = append(list, string(value))
	}
	return fmt.Errorf("%.60q is no %s; write one of %s", name, key, strings.Join(list, ", "))
}
