package script

import "strings"

// A Name is one that the host gives scripts, as the reference shows it.
type Name struct {
	Name, Usage, Doc string
	// Example is an expression that runs in a test.
	Example string
}

// Names returns the hooks, and the functions that every script has beyond the library's.
func Names() []Name {
	return []Name{
		{walkHook, "def triage(walk)", "A hook, called for each walk. Like the next two it returns `None`, a finding or a list of findings.", ""},
		{dumpHook, "def triage_dump(dump)", "A hook, called for each dump, before `triage` is called for its walks.", ""},
		{batchHook, "def summarize(batch)", "A hook, called once at the end of a run.", ""},
		{readersHook, "triage_readers = [reader(...), ...]", "A hook: the formats that the script teaches every command that reads.", ""},
		{prepareHook, "def triage_prepare(dump)", "A hook, called for each dump before it has signatures and `in_app` marks. " +
			"It returns the dump to use in its place, or `None` to leave it as it is.", ""},
		{renderHook, "def triage_render(batch)", "A hook that returns the text of the report for `-f script` and `-o script=FILE`.", ""},
		{"finding", `finding(id, message, severity = "warning", advice, issue, fixed_in, group, walk, source, line, thread, owner, tags, fixed_in_release)`,
			"Makes a finding for a hook to return. Only `id` and `message` are needed. `advice`, `issue`, `fixed_in`, `fixed_in_release`, `group`, `owner` and `tags` mean what " +
				"they do in a rule. `walk` names the thread that it is about. Only `summarize` may give `source`, `line` and `thread`.",
			`finding("cart-closed", "closed twice", severity = "error", issue = "SHOP-17")`},
		{"reader", "reader(start, more, read)",
			"Makes a format for `triage_readers`. A line in which the regular expression `start` matches, and the lines after it in which `more` does, " +
				"go to `read(lines)` without their log prefixes. It returns a dump, a list of dumps or `None`. Without `more` a record is one line.",
			`reader(start = r"^PANIC ", more = r"^\s+at ", read = lambda lines: dump(event = "crash", message = lines[0]))`},
		{"frame", "frame(function, field = value, ...)", "Makes a frame.", `frame("Cart.close", type = FINALLY, line = 42)`},
		{"walk", "walk(field = value, ...)",
			"Makes a walk. A frame may be given as its function's name, and any record as a dict. With `dump`, the walk comes first in a copy " +
				"of that dump. In a test it has a signature and `in_app` marks, as in a run.",
			`walk(result = STACK_CORRUPT, frames = ["Cart.close"], exception = {"type": "Oops"}, dump = dump(event = "crash"))`},
		{"dump", "dump(field = value, ...)", "Makes a dump.", `dump(runtime = "openj9", walks = [walk(thread = "main")])`},
		{"replace", "replace(record, field = value, ...)",
			"Makes a copy of a record with some fields changed. A frame's `function` follows a new `class_name` or `method`, and they follow a new `function`.",
			`replace(frame("a.b.c"), function = "com.acme.Cart.add")`},
		{"params", "params", "The text that `--param NAME=VALUE` and the project file's `params` give, by name. Rules have it too, where a missing name gives empty text.",
			`params.get("stage", "test")`},
		{"read_file", "read_file(path)", "The text of a file, with `\\n` for line ends. It works only while a file loads. The path is one that `load` would take there.", ""},
		{"load", `load("file.star", "name", ...)`, "Takes names from another file. The path is relative to this file, and must stay inside the script's folder tree. " +
			"`@NAME//file.star` is in the folder that the project file's `libraries` gives that name.", ""},
	}
}

// ModuleNames returns the members of json, math and time.
func ModuleNames() []Name {
	names := []Name{
		{"json.decode", "json.decode(text, default)", "The value that JSON text stands for. Text that is no JSON gives `default`, or an error if there is none.", `json.decode('{"a": [1]}')`},
		{"json.encode", "json.encode(value)", "A value as JSON on one line, with sorted keys. A record becomes an object, and an enum's member its name.", `json.encode({"top": frame("Cart.close")})`},
		{"json.encode_indent", `json.encode_indent(value, prefix = "", indent = "\t")`, "A value as indented JSON.", `json.encode_indent([1], indent = "  ")`},
		{"json.indent", `json.indent(text, prefix = "", indent = "\t")`, "JSON text, indented.", `json.indent("[1]")`},
		{"time.parse_time", `time.parse_time(text, format, location = "UTC")`,
			"The time that text gives, by default in RFC 3339 with or without a zone, as `dump.time` is; `format` is a layout of Go's. A time has `year`, `month`, `day`, `hour`, `minute`, `second`, " +
				"`nanosecond`, `unix`, `unix_nano`, `format(layout)` and `in_location(zone)`. Times can be compared, and their difference is a duration.",
			`time.parse_time("02.03.2026 10:00", format = "02.01.2006 15:04").hour`},
		{"time.time", `time.time(year, month, day, hour, minute, second, nanosecond, location = "UTC")`, "Makes a time from named arguments.", `time.time(year = 2026, month = 3, day = 2)`},
		{"time.from_timestamp", "time.from_timestamp(seconds, nanoseconds)", "The time, in UTC, that long after the start of 1970.", `time.from_timestamp(1772445600)`},
		{"time.parse_duration", "time.parse_duration(text)",
			"A duration, which has `hours`, `minutes`, `seconds`, `milliseconds`, `microseconds` and `nanoseconds`.", `time.parse_duration("1h30m").minutes`},
		{"time.is_valid_timezone", "time.is_valid_timezone(zone)", "Whether text names a time zone.", `time.is_valid_timezone("Europe/Paris")`},
	}
	for _, unit := range []string{"hour", "minute", "second", "millisecond", "microsecond", "nanosecond"} {
		names = append(names, Name{"time." + unit, "time." + unit, "The duration of one " + unit + ".", ""})
	}
	for line := range strings.Lines(mathNames) {
		usage, doc, _ := strings.Cut(strings.TrimSpace(line), ": ")
		name, _, _ := strings.Cut(usage, "(")
		names = append(names, Name{"math." + name, "math." + usage, doc + ".", ""})
	}
	return names
}

const mathNames = `ceil(x): The least integer that is not below x
	floor(x): The greatest integer that is not above x
	round(x): The nearest whole number, as a float; a half goes away from zero
	fabs(x): The size of x, as a float
	copysign(x, y): The size of x with the sign of y
	mod(x, y): What is left of x divided by y, with the sign of x
	remainder(x, y): The distance of x from the nearest multiple of y, with its sign
	pow(x, y): x to the power of y
	sqrt(x): The square root
	exp(x): e to the power of x
	log(x, base): The logarithm, by default the natural one
	hypot(x, y): The distance of a point from the origin
	gamma(x): The gamma function
	degrees(x): Radians as degrees
	radians(x): Degrees as radians
	sin(x): The sine, of radians
	cos(x): The cosine
	tan(x): The tangent
	asin(x): The inverse of sin
	acos(x): The inverse of cos
	atan(x): The inverse of tan
	atan2(y, x): The angle of a point, in radians
	sinh(x): The hyperbolic sine
	cosh(x): The hyperbolic cosine
	tanh(x): The hyperbolic tangent
	asinh(x): The inverse of sinh
	acosh(x): The inverse of cosh
	atanh(x): The inverse of tanh
	e: The base of natural logarithms
	pi: The ratio of a circle's circumference to its diameter`

// TestNames returns what *_test.star files and the prompt have besides.
func TestNames() []Name {
	return []Name{
		{"batch", "batch(field = value, ...)", "Makes a batch, to test `summarize` or `triage_render`. Its records are given as dicts.",
			`batch(files = 2, groups = [{"count": 9, "status": "new"}])`},
		{"read_dump", "read_dump(path)", "Reads the one dump in a file of any format, with the scripts' readers and `triage_prepare` applied. The path is relative to the test's folder.", `read_dump("javacore.txt").focus`},
		{"read_dumps", "read_dumps(path)", "Reads all the dumps in a file.", `read_dumps("build.log")[0]`},
		{"assert.eq", "assert.eq(got, want, message)", "Fails unless the values are equal, and shows the first part that differs. Every assertion's `message` is optional.", `assert.eq(len("ab"), 2)`},
		{"assert.ne", "assert.ne(got, unwanted, message)", "Fails if the values are equal.", `assert.ne(NONE, STACK_CORRUPT)`},
		{"assert.lt", "assert.lt(got, limit, message)", "Fails unless `got < limit`.", `assert.lt(NONE, STACK_CORRUPT)`},
		{"assert.true", "assert.true(condition, message)", "Fails if the condition is false.", `assert.true(walk(frames = ["a"]).top)`},
		{"assert.false", "assert.false(condition, message)", "Fails if the condition is true.", `assert.false(walk().top)`},
		{"assert.contains", "assert.contains(container, item, message)", "Fails unless `item in container`.", `assert.contains("closed twice", "twice")`},
		{"assert.fails", "assert.fails(function, regexp, message)", "Calls the function, and fails unless that gives an error that the regular expression matches.",
			`assert.fails(lambda: line_table("00"), "damaged")`},
	}
}
