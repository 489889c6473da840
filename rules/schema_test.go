package rules

import (
	"bytes"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
	"github.com/triage/triage/rules/packs"
)

// The schemas are made from the model's struct tags and the builtins table.
// "go test ./rules -update" writes them.
const (
	modelSchemaPath = "../docs/schema/model.schema.json"
	rulesSchemaPath = "../docs/schema/rules.schema.json"
	// The copy that "triage init" writes must lie where it can be embedded.
	starterSchemaPath = "../engine/internal/draft/starter/editors/rules.schema.json"
)

type object = map[string]any

func ref(name string) object { return object{"$ref": "#/$defs/" + name} }

func described(description string, schema object) object {
	schema["description"] = description
	return schema
}

func closedObject(properties object, required ...string) object {
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	if required != nil {
		schema["required"] = required
	}
	return schema
}

// modelDefs describes the model's records. text is the JSON types that stand for text.
func modelDefs(lib *builtins.Library, text any) object {
	var schemaOf func(reflect.Type) object
	schemaOf = func(t reflect.Type) object {
		if def := lib.TypeOf(t); def != nil {
			return ref(def.Name)
		}
		switch t.Kind() {
		case reflect.Bool:
			return object{"type": "boolean"}
		case reflect.Int, reflect.Int64:
			return object{"type": "integer"}
		case reflect.Float64:
			return object{"type": "number"}
		case reflect.Slice:
			return object{"type": "array", "items": schemaOf(t.Elem())}
		case reflect.Map:
			return object{"type": "object", "additionalProperties": schemaOf(t.Elem())}
		}
		return object{"type": text}
	}
	defs := object{}
	for _, name := range []string{"dump", "walk", "frame", "exception", "cause", "log_record", "test_case", "memory_sizes"} {
		def, properties := lib.Type(name), object{}
		for field := range def.Go.Elem().Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key == "-" {
				continue
			}
			row, schema := def.Field(key), schemaOf(field.Type)
			if row.Values != nil {
				schema["enum"] = row.Values
			}
			properties[key] = described(row.Doc, schema)
		}
		switch name {
		case "walk":
			properties["result_code"] = described("Input only: the result's native code, in place of `result`.", object{"enum": []int{0, 2, 3, 4, 5}})
		case "frame":
			properties["debug_info"] = described("Input only: a J9MethodDebugInfo as hex. With `pc`, it gives `line`.", object{"type": text})
		}
		defs[name] = described(strings.TrimSuffix(def.Doc, " A rule sees these fields by their bare names."), closedObject(properties))
	}
	for _, def := range lib.Types() {
		var names []string
		for _, member := range def.Members {
			names = append(names, member.Name)
		}
		if names != nil {
			defs[def.Name] = described(def.Doc, object{"enum": names})
		}
	}
	return defs
}

const dialect = "https://json-schema.org/draft/2020-12/schema"

func modelSchema(lib *builtins.Library) object {
	return object{
		"$schema": dialect, "title": "triage model, version 1", "$defs": modelDefs(lib, "string"),
		"description": "One line that `triage parse` prints. A line of input may also be a bare walk.",
		"anyOf":       []object{ref("dump"), ref("walk")},
	}
}

func rulesSchema(lib *builtins.Library) object {
	// Where text is wanted, a rule file takes 0.60 or 0x40000 as it is written.
	written := []string{"string", "number", "boolean"}
	text := func(description string) object { return described(description, object{"type": written}) }
	paths := described("Jars, class folders or DLLs to read the file with, relative to the rule file.",
		object{"type": []string{"string", "array"}, "items": object{"type": "string"}})
	defs := modelDefs(lib, written)
	defs["walk"].(object)["properties"].(object)["dump"] = described("The fields of the dump that the walk is in.", ref("dump"))
	defs["input"] = object{"anyOf": []object{
		ref("walk"), ref("dump"), described("The path of a dump, relative to the rule file.", object{"type": "string"}),
		closedObject(object{"file": text("The path of a dump, relative to the rule file."), "symbols": paths}, "file"),
	}}
	test := closedObject(object{
		"match":    described("An input that the rule must match.", ref("input")),
		"no_match": described("An input that the rule must not match.", ref("input")),
		"name":     text("The test's name in reports."),
		"message":  text("Text that the finding's message must contain."),
		"thread":   text("The only thread that the test is about."),
		"symbols":  paths,
	})
	test["oneOf"] = []object{{"required": []string{"match"}}, {"required": []string{"no_match"}}}
	versions := func(description string) object {
		version := object{"type": []string{"string", "number"}}
		return described(description, object{"anyOf": []object{version, {"type": "array", "items": version, "minItems": 1}}})
	}
	rule := closedObject(object{
		"id":               described("The rule's name in reports and settings.", object{"type": written, "pattern": "^[A-Za-z0-9_./:][A-Za-z0-9_./:-]*$", "maxLength": maxIDLength}),
		"severity":         described("How much a finding matters.", object{"enum": severityNames[Info:]}),
		"when":             described("An expr condition. Write it as a block, after `when: |`.", object{"type": []string{"string", "boolean"}}),
		"log":              text("A regular expression. Each line of a log that matches is a dump, and `when` is optional."),
		"message":          text("What the finding says. Each {{ expression }} is filled in."),
		"advice":           text("What to do next. Each {{ expression }} is filled in."),
		"group":            text("Text that replaces the walk's signature. Each {{ expression }} is filled in."),
		"scope":            described("Whether the rule runs on each walk, or once for a dump.", object{"enum": []string{"walk", "dump"}, "default": "walk"}),
		"issue":            text("The known problem that the rule matches. It marks findings as known."),
		"fixed_in":         versions("The runtime's first version with the fix, or one for each release line. A match at or past it is a regression."),
		"fixed_in_release": versions("The same for the application's releases. It is held against --release."),
		"owner":            text("Who should look at the findings. It wins over CODEOWNERS."),
		"tags":             described("Words that label the findings.", object{"type": []string{"array", "string"}, "items": object{"type": written}}),
		"fallback":         described("Report the finding only if no other of at least its severity is on the same walk.", object{"type": "boolean"}),
		"tests":            described("What `triage test` runs.", object{"type": []string{"array", "null"}, "items": ref("test")}),
	}, "id", "severity")
	rule["anyOf"] = []object{{"required": []string{"when"}}, {"required": []string{"log"}}}
	rule["dependentRequired"] = object{"fixed_in": []string{"issue"}, "fixed_in_release": []string{"issue"}}
	defs["test"], defs["rule"] = test, rule
	schema := closedObject(object{
		"version": described("The version of the file's format.", object{"const": 1}),
		"rules":   object{"type": []string{"array", "null"}, "items": ref("rule")},
	}, "version", "rules")
	schema["patternProperties"] = object{"^x-": described("Ignored: a place for anchors that tests share.", object{})}
	schema["$schema"], schema["title"], schema["$defs"] = dialect, "triage rule file, version 1", defs
	return schema
}

func TestSchemasAreCurrent(t *testing.T) {
	lib := builtins.Standard()
	for path, schema := range map[string]object{modelSchemaPath: modelSchema(lib), rulesSchemaPath: rulesSchema(lib), starterSchemaPath: rulesSchema(lib)} {
		text, err := json.Marshal(schema, json.Deterministic(true), jsontext.WithIndent("  "))
		if err != nil {
			t.Fatal(err)
		}
		golden(t, path, string(text)+"\n")
	}
	properties := rulesSchema(lib)["$defs"].(object)["rule"].(object)["properties"].(object)
	if len(properties) != len(ruleKeys()) || slices.ContainsFunc(ruleKeys(), func(key string) bool { return properties[key] == nil }) {
		t.Errorf("the schema's keys of a rule are not %v", ruleKeys())
	}
}

// validator returns a function that holds JSON against the schema at path.
func validator(t *testing.T, path string) func([]byte) error {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	return func(text []byte) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
}

func TestModelSchemaFitsRealOutput(t *testing.T) {
	validate := validator(t, modelSchemaPath)
	// The corpus, where it is present, has every format.
	files, _ := read.Expand([]string{"../testdata/demo", "../../shared/corpus/reported", "../../shared/corpus/hotspot", "../../shared/corpus/dotnet/extras"})
	reader, err := read.New(read.Options{})
	if err != nil {
		t.Fatal(err)
	}
	dumps := 0
	err = reader.Each(t.Context(), files, read.Handler{Dump: func(d *native.Dump) func() error {
		return func() error {
			dumps++
			if err := validate(read.AppendJSON(nil, d)); err != nil {
				t.Errorf("%s: %v", d.Source, err)
			}
			return nil
		}
	}})
	if err != nil || dumps == 0 {
		t.Fatalf("read %d dumps: %v", dumps, err)
	}
	for text, valid := range map[string]bool{`{"result_code": 5, "frames": [{"pc": 0}]}`: true, `{"result": 3}`: false, `{"walks": [{"frams": []}]}`: false} {
		if err := validate([]byte(text)); (err == nil) != valid {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestRulesSchemaAgreesWithTheLoader(t *testing.T) {
	validate := validator(t, rulesSchemaPath)
	sources := []Source{
		ruleFile(rule("a", "failing", "issue: 17\n", "fixed_in: 0.60\n", "tests: [{match: a.txt, symbols: lib}, {no_match: {file: a.txt}}]\n")),
		ruleFile(rule("a", "failing", "fixed_in: 0.60\n")),
		ruleFile(rule("a", "failing", "issue: 17\n", "fixed_in: [8u275, 11.0.10]\n", "fixed_in_release: 2.4\n")),
		ruleFile(rule("a", "failing", "issue: 17\n", "fixed_in: []\n")),
		ruleFile(rule("a", "failing", "fixed_in_release: 2.4\n")),
		ruleFile(rule("a", "failing", "sevrity: info\n")),
		ruleFile(rule("a b", "failing")),
		ruleFile(rule("a", "failing", "tests: [{match: {frames: [{functoin: a}]}}]\n")),
		ruleFile(rule("a", "failing", "tests: [{match: {}, no_match: {}}]\n")),
		ruleFile(rule("a", "failing", "tests: [{match: {event: crash, failing: true}}]\n")),
	}
	for _, tree := range []fs.FS{packs.FS, os.DirFS("../engine/internal/draft/starter/rules")} {
		names, _ := fs.Glob(tree, "*.yaml")
		if len(names) == 0 {
			t.Fatalf("no rule files in %v", tree)
		}
		for _, name := range names {
			text, _ := fs.ReadFile(tree, name)
			sources = append(sources, Source{Name: name, Text: text})
		}
	}
	for _, source := range sources {
		var value any
		if err := yaml.Load(source.Text, &value); err != nil {
			t.Fatal(err)
		}
		text, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		_, problems := Load(builtins.Standard(), source)
		if err := validate(text); (err == nil) != (problems == nil) {
			t.Errorf("%s: the loader says %v, and the schema %.500v", source.Name, problems, err)
		}
	}
}
