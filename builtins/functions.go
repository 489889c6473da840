package builtins

import (
	"regexp"
	"strings"
)

// function declares a row. args is the parameters' names, with spaces between.
func function(name, args string, goFunc any, doc, rule, script string) *Func {
	return &Func{Name: name, Args: strings.Fields(args), Go: goFunc, Doc: doc, Example: Example{rule, script}}
}

func functions() []*Func {
	return []*Func{
		function("has_frame", "frames pattern", hasFrame,
			"Whether any frame's `function` fits the pattern.",
			`has_frame(frames, "com.acme.Cart.*")`,
			`has_frame(walk.frames, "re:Cart[.](close|abort)$")`),
		function("find_frame", "frames pattern", findFrame,
			"The innermost frame whose `function` fits the pattern, or an empty frame.",
			`find_frame(frames, "*.Shop.checkout").line == 88`,
			`find_frame(walk.frames, "*.Shop.checkout").line == 88`),
		function("count_frames", "frames pattern", countFrames,
			"How many frames fit the pattern. A folded frame counts `repeat` times.",
			`count_frames(frames, "*.Tree.visit") > 100`,
			`count_frames(walk.frames, "*.Tree.visit") > 100`),
		function("in_order", "frames pattern more", inOrder,
			"Whether frames fit the patterns in that order, innermost first, as a stack is printed. Other frames may lie between.",
			`in_order(frames, "*.Cart.close", "java.lang.Thread.run")`,
			`in_order(walk.frames, "*.Cart.close", "java.lang.Thread.run")`),
		function("calls", "frames caller callee", calls,
			"Whether a frame that fits `caller` directly calls one that fits `callee`. Hidden frames between them do not count.",
			`calls(frames, "*.Shop.checkout", "*.Cart.close")`,
			`calls(walk.frames, "*.Shop.checkout", "*.Cart.close")`),
		function("caller", "frames pattern", callerOf,
			"The frame that called the innermost run of frames that fit the pattern, or an empty frame. Hidden frames are passed over.",
			`caller(frames, "com.acme.Cart.*").method == "checkout"`,
			`caller(walk.frames, "com.acme.Cart.*").method == "checkout"`),
		function("callee", "frames pattern", calleeOf,
			"The frame that the innermost frame that fits the pattern called, or an empty frame. Hidden frames are passed over.",
			`callee(frames, "*.Shop.checkout").method == "close"`,
			`callee(walk.frames, "*.Shop.checkout").method == "close"`),
		function("first_app_frame", "frames", firstAppFrame,
			"The innermost frame that is `in_app` and not hidden, or an empty frame.",
			`first_app_frame(frames).class == "com.acme.Cart"`,
			`first_app_frame(walk.frames).class_name == "com.acme.Cart"`),
		function("top_frames", "frames count", topFrames,
			"The first frames that are not hidden, up to `count` of them: for \"near the top\".",
			`has_frame(top_frames(frames, 2), "*.checkout")`,
			`has_frame(top_frames(walk.frames, 2), "*.checkout")`),
		function("recursion", "frames", recursion,
			"One round of the cycle that covers the most frames, folded in the input or not. Empty unless some cycle comes round three times.",
			`has_frame(recursion(frames), "*.Tree.visit")`,
			`[f.method for f in recursion(walk.frames)] == ["visit"]`),

		function("waiters", "dump lock_or_owner", waiters,
			"The walks that wait for a lock. Give the lock, as in `lock`, or the name of the thread that holds it.",
			`len(waiters(dump, "db-writer")) >= 1`,
			`[w.thread for w in waiters(walk.dump, walk.lock)] == ["worker-1"]`),
		function("lock_chain", "dump thread", lockChain,
			"The walk of that thread, then that of the thread it is `blocked_by`, and so on. In a deadlock it ends before a thread would come again.",
			`len(lock_chain(dump, thread)) == 3`,
			`[w.thread for w in lock_chain(walk.dump, walk.thread)] == ["worker-1", "db-writer", "flusher"]`),
		function("root_blocker", "dump thread", rootBlocker,
			"The last walk of the thread's lock chain: the one to read. An empty walk if the thread is not blocked, or the chain ends in a deadlock.",
			`root_blocker(dump, thread).thread == "flusher"`,
			`root_blocker(walk.dump, walk.thread).thread == "flusher"`),
		function("top_blocker", "dump", topBlocker,
			"The walk that the most threads are directly `blocked_by`, or an empty walk.",
			`len(waiters(dump, top_blocker(dump).thread)) < 5`,
			`top_blocker(walk.dump).thread == "db-writer"`),

		function("glob", "text pattern", func(text string, p *Pattern) bool { return p.Match(text) },
			"Whether the text fits the pattern.",
			`glob(thread, "worker-*|pool-*")`,
			`glob(walk.thread, "worker-*|pool-*")`),
		function("regexp_match", "text regexp", func(text string, r *regexp.Regexp) bool { return r.MatchString(text) },
			"Whether the regular expression matches anywhere in the text.",
			`regexp_match(thread, "^worker-[0-9]+$")`,
			`regexp_match(walk.thread, r"^worker-\d+$")`),
		function("regexp_find", "text regexp", regexpFind,
			"The first group of the regular expression's first match, or all of the match if it has no group. Empty text if it does not match.",
			`regexp_find(exception.message, "cart ([0-9]+)") == "17"`,
			`regexp_find(walk.exception.message, r"cart (\d+)") == "17"`),

		function("version_at_least", "text version", versionAtLeast,
			"Whether the text is that version or a later one. False if the text is no version, as when a dump gives none.",
			`version_at_least(dump.version, "0.59.0")`,
			`version_at_least(walk.dump.version, "0.59.0")`),
		function("version_before", "text version", versionBefore,
			"Whether the text is an earlier version. False if the text is no version.",
			`version_before(dump.version, "0.100")`,
			`version_before(walk.dump.version, "0.100")`),
		function("compare_versions", "a b", (*version).compare,
			"-1, 0 or 1 as `a` is older than, the same as or newer than `b`. Text that is no version is an error. "+
				"A pre-release comes before its release; build numbers count only if both have one.",
			`compare_versions("1.8.0_392", "21.0.7+6") < 0`,
			`compare_versions("10.0.0-rc.1", "10.0.0") < 0`),

		function("is_system_module", "module", isSystemModule,
			"Whether a library's name is that of one in a JDK, in .NET or in the operating system. False for empty text.",
			`dump.module != "" && !is_system_module(dump.module)`,
			`is_system_module("libc.so.6")`),
		function("address_below", "address limit", addressBelow,
			"Whether an address, as hex text, is below the limit, counted without a sign. False for empty text.",
			`address_below(dump.fault_address, 4096)`,
			`address_below(walk.dump.fault_address, 4096)`),
	}
}
