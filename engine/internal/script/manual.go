package script

// A Name is one that the host gives scripts, as the reference shows it.
type Name struct {
	Name, Usage, Doc string
	// Example is an expression that runs in a test.
	Example string
}

// Names returns the hooks, and the functions that every script has beyond the library's.
func Names() []Name {
	return []Name{
		{walkHook, "def triage(walk)", "A hook, called for each walk. Like the others it returns `None`, a finding or a list of findings.", ""},
		{dumpHook, "def triage_dump(dump)", "A hook, called for each dump, before `triage` is called for its walks.", ""},
		{batchHook, "def summarize(batch)", "A hook, called once at the end of a run.", ""},
		{"finding", `finding(id, message, severity = "warning", advice, issue, fixed_in, group, walk, source, line, thread, owner, tags)`,
			"Makes a finding for a hook to return. Only `id` and `message` are needed. `advice`, `issue`, `fixed_in`, `group`, `owner` and `tags` mean what " +
				"they do in a rule. `walk` names the thread that it is about. Only `summarize` may give `source`, `line` and `thread`.",
			`finding("cart-closed", "closed twice", severity = "error", issue = "SHOP-17")`},
		{"load", `load("file.star", "name", ...)`, "Takes names from another file. The path is relative to this file, and must stay inside the script's folder tree.", ""},
	}
}

// TestNames returns what *_test.star files and the prompt have besides.
func TestNames() []Name {
	return []Name{
		{"frame", "frame(function, field = value, ...)", "Makes a frame.", `frame("Cart.close", type = FINALLY, line = 42)`},
		{"walk", "walk(field = value, ...)",
			"Makes a walk, with a signature and `in_app` marks as in a run. A frame may be given as its function's name, and any record " +
				"as a dict. With `dump`, the walk comes first in a copy of that dump.",
			`walk(result = STACK_CORRUPT, frames = ["Cart.close"], exception = {"type": "Oops"}, dump = dump(event = "crash"))`},
		{"dump", "dump(field = value, ...)", "Makes a dump.", `dump(runtime = "openj9", walks = [walk(thread = "main")])`},
		{"batch", "batch(field = value, ...)", "Makes a batch, to test `summarize`. Its records are given as dicts.",
			`batch(files = 2, groups = [{"count": 9, "status": "new"}])`},
		{"read_dump", "read_dump(path)", "Reads the one dump in a file of any format. The path is relative to the test's folder.", `read_dump("javacore.txt").focus`},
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
