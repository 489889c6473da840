package jsonl

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/native"
)

// The wire types are the model's, with the keys that input spells more freely
// laid over them.
type (
	wireRecord struct {
		wireDump
		*WireWalk
	}
	wireDump struct {
		native.Dump
		Walks *[]WireWalk `json:"walks"`
	}
	// WireWalk is exported only because the decoder must allocate it.
	WireWalk struct {
		native.Walk
		Result     *wireResult `json:"result"`
		ResultCode *int        `json:"result_code"`
		Causes     []wireCause `json:"causes"`
		Suppressed []wireCause `json:"suppressed"`
		Frames     []wireFrame `json:"frames"`
	}
	wireCause struct {
		Type    string      `json:"type"`
		Message string      `json:"message"`
		Frames  []wireFrame `json:"frames"`
	}
	wireFrame struct {
		native.Frame
		PC        *int          `json:"pc"`
		Type      wireFrameType `json:"type"`
		DebugInfo string        `json:"debug_info"`
	}
	wireResult    struct{ value native.StackWalkResult }
	wireFrameType struct {
		value native.CLRDataDetailedFrameType
	}
)

func (r *wireResult) UnmarshalJSON(data []byte) error {
	name, err := jsontext.AppendUnquote(nil, data)
	if err != nil {
		return fmt.Errorf(`%.20s is ambiguous, since a result's ordinal and native code differ; write a name such as "STACK_CORRUPT", or give the native code as "result_code"`, data)
	}
	return r.value.UnmarshalText(name)
}

func (t *wireFrameType) UnmarshalJSON(data []byte) (err error) {
	if string(data) == "null" {
		return nil
	}
	if code, notNumber := strconv.Atoi(string(data)); notNumber == nil {
		t.value, err = native.FrameTypeFromCode(code)
		return err
	}
	name, err := jsontext.AppendUnquote(nil, data)
	if err != nil {
		return errors.New(`write a name such as "FINALLY", or a code from 0 to 15`)
	}
	return t.value.UnmarshalText(name)
}

var generalOptions = sync.OnceValue(func() json.Options {
	// A Java string may hold half a surrogate pair, which is then replaced.
	return json.JoinOptions(json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true), json.WithUnmarshalers(json.UnmarshalFunc(wholeNumber)))
})

// wholeNumber also accepts 7.0, as data frame libraries write a column that has gaps.
func wholeNumber(data []byte, n *int) (err error) {
	if string(data) != "null" {
		*n, err = strconv.Atoi(strings.TrimSuffix(string(data), ".0"))
	}
	return err
}

// decodeGenerally decodes whatever is a valid record, and explains what is not.
func decodeGenerally(data []byte) (*record, error) {
	var wire wireRecord
	if jsontext.Value(data).Kind() != '{' {
		return nil, &Error{Err: fmt.Errorf("expected a dump or a walk as a JSON object, found %.40q", strings.TrimSpace(string(data[:min(len(data), 200)])))}
	}
	if err := json.Unmarshal(data, &wire, generalOptions()); err != nil {
		// A newer schema explains any other complaint.
		var version struct {
			Schema int `json:"schema"`
		}
		if json.Unmarshal(data, &version) == nil && checkSchema(version.Schema) != nil {
			return nil, checkSchema(version.Schema)
		}
		return nil, explain(err)
	}
	r := &record{dump: wire.Dump, hasWalks: wire.Walks != nil, isBare: wire.WireWalk != nil}
	var err error
	if r.isBare {
		if r.bare[0], err = wire.model(); err != nil {
			return nil, err
		}
	}
	if r.hasWalks {
		r.dump.Walks, err = convert("walks", *wire.Walks, (*WireWalk).model)
	}
	return r, err
}

// convert turns a list into the model's, and names the element that fails.
func convert[W, M any](key string, list []W, model func(*W) (M, error)) ([]M, error) {
	out := slices.Grow([]M(nil), len(list))
	for i := range list {
		m, err := model(&list[i])
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", key, i, err)
		}
		out = append(out, m)
	}
	return out, nil
}

func (w *WireWalk) model() (walk native.Walk, err error) {
	walk = w.Walk
	if w.ResultCode != nil {
		if walk.Result, err = native.ResultFromCode(*w.ResultCode); err != nil {
			return walk, fmt.Errorf("result_code: %w", err)
		}
	}
	if w.Result != nil {
		if w.ResultCode != nil && walk.Result != w.Result.value {
			return walk, fmt.Errorf("result is %v, but result_code %d is %v", w.Result.value, *w.ResultCode, walk.Result)
		}
		walk.Result = w.Result.value
	}
	if walk.Frames, err = convert("frames", w.Frames, (*wireFrame).model); err != nil {
		return walk, err
	}
	if walk.Causes, err = convert("causes", w.Causes, (*wireCause).model); err != nil {
		return walk, err
	}
	walk.Suppressed, err = convert("suppressed", w.Suppressed, (*wireCause).model)
	return walk, err
}

func (c *wireCause) model() (native.Cause, error) {
	frames, err := convert("frames", c.Frames, (*wireFrame).model)
	return native.Cause{Type: c.Type, Message: c.Message, Frames: frames}, err
}

func (w *wireFrame) model() (native.Frame, error) {
	f := w.Frame
	f.Type = w.Type.value
	// Java gives an unknown line as -1, and a native method's as -2.
	f.Line = max(f.Line, 0)
	if w.PC != nil {
		f.PC, f.HasPC = *w.PC, true
	}
	if f.Repeat < 0 || f.Repeat > maxRepeat {
		return f, fmt.Errorf("repeat: %d is not from 0 to %d", f.Repeat, maxRepeat)
	}
	if w.DebugInfo != "" {
		if err := setLine(&f, w.DebugInfo); err != nil {
			return f, fmt.Errorf("debug_info: %w", err)
		}
	}
	f.CompleteName()
	return f, nil
}

func setLine(f *native.Frame, debugInfo string) error {
	data, err := hex.DecodeString(strings.TrimPrefix(strings.Join(strings.Fields(debugInfo), ""), "0x"))
	if err != nil {
		return errors.New("write the J9MethodDebugInfo as pairs of hex digits")
	}
	table, err := native.ParseLineTable(data, binary.LittleEndian)
	if err != nil {
		return err
	}
	if line, ok := table.Line(f.PC); ok && f.HasPC {
		f.Line = line
	}
	return nil
}

// An Error is a mistake at a known place in a record.
type Error struct {
	// Offset counts bytes from the start of the record.
	Offset int
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// explain words the decoder's error in terms of the JSON, not of Go's types.
func explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		cause := syntax.Err
		switch {
		case errors.Is(cause, io.ErrUnexpectedEOF):
			cause = errors.New("it ends before the record does")
		case errors.Is(cause, jsontext.ErrDuplicateName):
			cause = fmt.Errorf("the key %.60q occurs twice", syntax.JSONPointer.LastToken())
		}
		return &Error{int(syntax.ByteOffset), fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset+1, cause)}
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	where, cause := semantic.JSONPointer, semantic.Err
	switch {
	case errors.Is(cause, json.ErrUnknownName):
		cause = fmt.Errorf("unknown key %.60q; the keys here are %s", where.LastToken(), strings.Join(keysOf(semantic.GoType), ", "))
		where = where.Parent()
	case cause == nil || errors.Is(cause, strconv.ErrSyntax) || errors.Is(cause, strconv.ErrRange) || semantic.JSONKind != '"' && isText(semantic.GoType):
		cause = fmt.Errorf("expected %s", describe(semantic.GoType))
	}
	if where != "" {
		cause = fmt.Errorf("%s: %w", pathOf(where), cause)
	}
	return &Error{int(semantic.ByteOffset), cause}
}

// pathOf writes "/frames/2/type" as "frames[2]: type".
func pathOf(pointer jsontext.Pointer) string {
	var path []string
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil && len(path) > 0 {
			path[len(path)-1] += "[" + token + "]"
		} else {
			quoted := fmt.Sprintf("%.60q", token)
			path = append(path, quoted[1:len(quoted)-1])
		}
	}
	return strings.Join(path, ": ")
}

// keysOf lists the JSON keys of a struct type, those of embedded ones included.
func keysOf(t reflect.Type) (keys []string) {
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(t) {
		if key := keyOf(field).name; key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func isText(t reflect.Type) bool {
	return t == reflect.TypeFor[native.Address]() || t == reflect.TypeFor[native.FrameKind]()
}

func describe(t reflect.Type) string {
	if t == nil {
		return "another kind of value"
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case kind == reflect.String || isText(t):
		return "a string"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Int || kind == reflect.Int64:
		return "a whole number"
	case kind == reflect.Float64:
		return "a number"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Map:
		return "an object of strings"
	}
	return "an object with the keys " + strings.Join(keysOf(t), ", ")
}
