package builtins

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

// TestFieldsFollowTheModel sets each of the model's fields alone, and wants the row of its JSON name to see it.
func TestFieldsFollowTheModel(t *testing.T) {
	lib := Standard()
	for name, derived := range map[string][]string{"dump": {"focus"}, "walk": {"root_cause", "top", "dump"}, "frame": nil, "exception": nil, "cause": nil, "log_record": nil, "test_case": nil, "memory_sizes": nil} {
		record, tagged := lib.Type(name), 0
		for field := range record.Go.Elem().Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key == "-" {
				continue
			}
			tagged++
			row := record.Field(key)
			if row == nil {
				t.Errorf("%s.%s has no row", name, key)
				continue
			}
			get := func(v reflect.Value) any { return reflect.ValueOf(row.Get).Call([]reflect.Value{v})[0].Interface() }
			changed := reflect.New(record.Go.Elem())
			setNonZero(changed.Elem().FieldByIndex(field.Index))
			if reflect.DeepEqual(get(changed), get(reflect.New(record.Go.Elem()))) {
				t.Errorf("%s.%s does not read %s", name, key, field.Name)
			}
		}
		if len(record.Fields) != tagged+len(derived) {
			t.Errorf("%s has %d rows, want its %d fields and %v", name, len(record.Fields), tagged, derived)
		}
	}
}

func setNonZero(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString("x")
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
	case reflect.Struct:
		setNonZero(v.Field(0))
	default:
		v.Set(reflect.ValueOf(2).Convert(v.Type()))
	}
}

// TestClosedFieldsListEveryConstant reads the model's source, since Go cannot list a type's constants.
func TestClosedFieldsListEveryConstant(t *testing.T) {
	constants := map[string][]string{}
	for _, name := range []string{"../native/dump.go", "../native/walk.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && spec.Type != nil && len(spec.Values) == 1 {
				typeName, named := spec.Type.(*ast.Ident)
				if literal, ok := spec.Values[0].(*ast.BasicLit); ok && named {
					value, _ := strconv.Unquote(literal.Value)
					constants[typeName.Name] = append(constants[typeName.Name], value)
				}
			}
		}
	}
	dump, walk := Standard().Type("dump"), Standard().Type("walk")
	for typeName, row := range map[string]*Field{
		"Format": dump.Field("format"), "Runtime": dump.Field("runtime"), "Event": dump.Field("event"),
		"Symptom": dump.Field("symptom"), "ResultSource": walk.Field("result_source"),
	} {
		if len(row.Values) == 0 || !slices.Equal(row.Values, constants[typeName]) {
			t.Errorf("%s lists %v, want %v", row.Name, row.Values, constants[typeName])
		}
	}
}

func TestWithRefusesWhatTheLanguagesCannotCall(t *testing.T) {
	fine := func() bool { return true }
	for want, f := range map[string]Func{
		"a name is letters":     {Name: "my-func", Go: fine},
		`"has_frame": the name`: {Name: "has_frame", Go: fine},
		`"thread": the name`:    {Name: "thread", Go: fine},
		`"FINALLY": the name`:   {Name: "FINALLY", Go: fine},
		`"len": the name`:       {Name: "len", Go: fine},
		`"walk": the name`:      {Name: "walk", Go: fine},
		"must hold a function":  {Name: "f"},
		"must return one value": {Name: "f", Go: func() {}},
		"it takes int64":        {Name: "f", Go: func(int64) bool { return true }},
		"it takes native.Frame": {Name: "f", Go: func(native.Frame) bool { return true }},
		"it returns []*native":  {Name: "f", Go: func() []*native.Frame { return nil }},
		"it returns *builtins":  {Name: "f", Go: func() *Pattern { return nil }},
		"but Args names 1":      {Name: "f", Args: []string{"a"}, Go: fine},
	} {
		if _, err := Standard().With(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	base := Standard()
	if wider, err := base.With(Func{Name: "f", Go: fine}); err != nil || wider.Func("f") == nil || base.Func("f") != nil {
		t.Errorf("With must add to a copy: %v", err)
	}
}

func TestCall(t *testing.T) {
	lib, err := Standard().With(
		Func{Name: "absent", Go: func() *native.Frame { return nil }},
		Func{Name: "half", Go: func(x float64) float64 { return x / 2 }},
		Func{Name: "unlucky", Go: func() (int, error) { return 0, errors.New("no luck") }},
		Func{Name: "panicking", Go: func() int { panic("oops") }},
	)
	if err != nil {
		t.Fatal(err)
	}
	mixed := []any{native.Frame{Function: "a"}, &native.Frame{Function: "b"}}
	for _, c := range []struct {
		name string
		args []any
		want any
	}{
		{"in_order", []any{mixed, "a", "b"}, true},
		{"absent", nil, &native.Frame{}},
		{"half", []any{3}, 1.5},
		{"unlucky", nil, "unlucky: no luck"},
		{"panicking", nil, "panicking: panic: oops"},
		{"in_order", []any{mixed}, "in_order: got 1 arguments, want at least 2"},
		{"has_frame", []any{nil, "a"}, "has_frame: for frames, got nothing, want list of frame"},
		{"has_frame", []any{mixed, 1}, "has_frame: for pattern, got int, want pattern"},
		{"line_table", []any{"0g"}, `line_table: "0g" is not hex; write two digits for each byte, as in "0a1f"`},
		{"line_table", []any{"", "big"}, `line_table: "big" is no option; write "little-endian", "big-endian" or "version-0"`},
		{"regexp_find", []any{"id=17", `\d+`}, "17"},
		{"regexp_find", []any{"id=", `=(\d+)`}, ""},
		{"version_at_least", []any{"", "1"}, false},
		{"version_before", []any{"", "1"}, false},
		{"address_below", []any{"0xffffffffffffffff", 4096}, false},
		{"address_below", []any{"0x0", 4096}, true},
		{"address_below", []any{"", 4096}, false},
	} {
		got, err := lib.Func(c.name).Call(c.args...)
		if err != nil {
			got = err.Error()
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s%v = %v, want %v", c.name, c.args, got, c.want)
		}
	}
}

func BenchmarkStandard(b *testing.B) {
	for b.Loop() {
		Standard()
	}
}

func TestAnEmbedderKeepsANameThatTriageTookLater(t *testing.T) {
	own := func(name string) Func { return Func{Name: name, Go: func() int { return 7 }} }
	lib, err := Standard().With(own("regexp_groups"), own("variant"), own("params"))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := lib.Func("regexp_groups").Call(); got != 7 {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := lib.With(own("variant")); err == nil {
		t.Error("a function was added twice")
	}
}
