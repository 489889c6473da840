"""How the model's values behave in Starlark."""

load("assert.star", "assert")

def hide(x):
    """Returns x, so that a mistake is left for run time to find."""
    return x

def test_members():
    assert.eq([r.code for r in StackWalkResult.values()], [3, 0, 2, 5, 4])
    assert.eq(sorted([STACK_CORRUPT, NONE, BAD_STATE_BUFFER, FRAME_NOT_FOUND]), [FRAME_NOT_FOUND, NONE, STACK_CORRUPT, BAD_STATE_BUFFER])
    assert.true(FRAME_NOT_FOUND < NONE and NONE <= NONE and FINALLY > FUNC_EVAL)
    assert.eq({FINALLY: 1}[CLRDataDetailedFrameType.from_code(15)], 1)
    assert.eq("%s" % STACK_CORRUPT, "STACK_CORRUPT")
    assert.eq(len(set(CLRDataDetailedFrameType.values() + [FINALLY])), 16)
    assert.ne(hide(NONE), None)
    assert.fails(lambda: StackWalkResult.value_of(hide("none")), "is no StackWalkResult")
    assert.fails(lambda: StackWalkResult.from_code(hide(1)), "has the code 1")
    assert.fails(lambda: "is " + NONE, r"write its \.name")

def test_no_comparison_with_a_member_is_silently_false():
    r = hide(STACK_CORRUPT)
    for other in ["STACK_CORRUPT", 5, 3.0, True, FINALLY, walk(), (NONE,)]:
        for mistake in [
            lambda: r == other,
            lambda: other != r,
            lambda: r < other,
            lambda: other >= r,
            lambda: r in [other],
            lambda: r not in (r, other),
            lambda: other in [r],
            lambda: r in {other: 1},
            lambda: other in set([r]),
            lambda: {other: 1}[r],
            lambda: {other: 1}.get(r),
            lambda: {r: 1}.get(other, 0),
            lambda: {r: 1}.pop(other, 0),
            lambda: [other].index(r),
            lambda: [r] == [other],
            lambda: (1, r) in [(1, other)],
            lambda: (1, r) in {(1, other): 1},
            lambda: {"k": r} == {"k": other},
            lambda: {r: 1} == {other: 1},
            lambda: set([r]) == set([other]),
        ]:
            assert.fails(mistake, "cannot compare a .* with .*; .*(write|compare)")
    assert.fails(lambda: "CORRUPT" in r, r"look in its \.name")
    assert.fails(lambda: sorted([r, FINALLY]), "cannot compare")

def test_guards_change_nothing_else():
    items = [1]
    alias = items
    items += [2]
    items.extend((3,))
    assert.eq(alias, [1, 2, 3])
    d = {"a": 2, "s": "ab"}
    d["a"] *= 3
    d["s"] *= 2
    d["s"] += d["s"]
    assert.eq(d, {"a": 6, "s": "abababab"})
    assert.eq((2 * 3.5, [0] * 2, 7 % hide(4), "{x}".format(x = 1), ",".join(["a", "b"])), (7.0, [0, 0], 3, "1", "a,b"))
    assert.true(1 == 1.0 and "b" in "abc" and 4 not in range(4) and "a" != hide(1) and d.get("z") == None)
    assert.fails(lambda: d["z"], 'key "z" not in dict')

def test_lists_of_records():
    frames = walk(frames = ["a", "b", "c"]).frames
    names = lambda some: [f.function for f in some]
    assert.eq(names(frames[1:]), ["b", "c"])
    assert.eq(names(frames[2:1]), [])
    assert.eq(names(frames[::-2]), ["c", "a"])
    assert.eq(names(reversed(frames)), ["c", "b", "a"])
    assert.eq(names(frames[:1] + [frames[-1]] + frames[1:2]), ["a", "c", "b"])
    assert.eq(frames, list(frames))
    assert.true(frames[1] in frames and frames.index(frames[2]) == 2 and walk().frames == [] and frames != [])
    assert.true(has_frame([f for f in frames if f.function != "a"], "b"))
    assert.eq(len(set(frames + frames)), 3)
    assert.fails(lambda: hide(frames).append(1), "copy it")
    grown = []
    grown += frames
    assert.eq(len(grown), 3)

def test_an_empty_record_stands_for_none():
    w = walk()
    assert.eq(w.top.function, "")
    for missing in [w.top, w.exception, w.root_cause, find_frame(w.frames, "*"), root_blocker(w.dump, "t")]:
        assert.false(missing)
        assert.true(missing == None)
    assert.true(walk(frames = ["a"]).top != None)

def test_constructors():
    w = walk(
        thread = "t",
        result = STACK_CORRUPT,
        cpu_ms = 2,
        exception = {"type": "E"},
        causes = [{"type": "C", "frames": ["c"]}],
        frames = [frame("A.b", class_name = "A", type = FINALLY, address = "0xFFFFFFFFFFFFFFFF"), {"kind": "native", "type": "THREAD_START"}],
        dump = dump(event = "crash", attrs = {"k": "v"}, walks = [walk(thread = "other")]),
    )
    assert.eq((w.top.class_name, getattr(w.top, "class"), w.top.type, w.top.address), ("A", "A", FINALLY, "0xffffffffffffffff"))
    assert.eq((w.frames[1].kind, w.root_cause.frames[0].function, w.cpu_ms), ("native", "c", 2.0))
    assert.eq((w.dump.event, w.dump.attrs, [x.thread for x in w.dump.walks]), ("crash", {"k": "v"}, ["t", "other"]))
    assert.eq(w.signature, "prepared")
    assert.eq(len(dump().walks), 1)
    assert.eq(walk(exception = None).exception, None)
    assert.lt(NONE, STACK_CORRUPT)
    assert.fails(lambda: assert.lt(2, 2), "2 is not less than 2")
    assert.eq(batch(files = 2, unmoved = [{"source": "s", "walk": w}]).unmoved[0].walk.dump.source, "s")
    assert.eq(batch(groups = [{"severity": "error"}]).groups[0].severity, "error")
    assert.fails(lambda: walk(thred = "t"), "did you mean thread")
    assert.fails(lambda: walk(result = FINALLY), "result: got CLRDataDetailedFrameType, want StackWalkResult")
    assert.fails(lambda: walk(result = 3), "got int, want StackWalkResult")
    assert.fails(lambda: walk(frames = [1]), "frames: item 0: got int, want frame")
    assert.fails(lambda: walk(top = frame()), "no field top to set")
    assert.fails(lambda: dump(event = "crsh"), 'did you mean "crash"')

def test_reading_dumps():
    assert.eq(len(read_dumps("two.log")), 2)
    assert.fails(lambda: read_dump("two.log"), "holds 2 dumps")

def test_line_tables():
    table = line_table(b"\x01\0\0\0\x04\0\x03\0\0\0\0\0\x80\x0a\x11")
    assert.eq(table, line_table("01000000 04000300 00000000 800a11"))
    assert.eq(table.entries, [[0, 10], [4, 11]])
    assert.eq([table.line_at(pc) for pc in (-1, 3, 4)], [0, 10, 11])
    assert.eq(line_table("00000000 00000001 00000000 00020009", "version-0", "big-endian").line_at(2), 9)
    assert.fails(lambda: line_table("0100"), "damaged line table at byte 2")

def test_hasattr_guards_a_field_of_a_later_release():
    w = walk()
    assert.eq(w.added_later if hasattr(w, "added_later") else getattr(w, "added_later", 7), 7)

def test_deep_values_compare_as_in_plain_starlark():
    deep = [[[[[[[[[[[1]]]]]]]]]]]
    assert.false(deep == deep + [2])
    assert.false(deep in [deep + [2]])

def test_replace():
    f = frame("a.b.c", pc = 0, line = 3)
    assert.eq(replace(f, function = "x.Y.z"), frame("x.Y.z", pc = 0, line = 3))
    assert.eq(replace(f, class_name = "x.Y").function, "x.Y.c")
    assert.eq(f.function, "a.b.c")
    w = walk(frames = [f], exception = {"type": "E", "message": "m"}, dump = dump(event = "crash"))
    changed = replace(w, frames = ["p.q"], exception = replace(w.exception, type = "F"))
    assert.eq([changed.top.method, changed.exception.type, changed.exception.message, changed.dump.event], ["q", "F", "m", "crash"])
    assert.eq(replace(w, exception = {"type": "G"}).exception.message, "")
    assert.eq(len(replace(w.dump, walks = []).walks), 1)
    assert.fails(lambda: replace(FINALLY, name = "x"), "write replace")

def test_regular_expressions():
    assert.eq(regexp_groups("ab", "(a)(x)?"), ["a", ""])
    assert.true(regexp_groups("ab", "(x)") == None and regexp_groups("ab", "(x)") == [] and [] != None)
    assert.eq(regexp_replace("a1b22", r"(?P<n>\d+)", "<${n}>"), "a<1>b<22>")
    assert.fails(lambda: regexp_replace("x" * 10000, "", "y" * 10000), "over the limit")

def test_json():
    encoded = json.decode(json.encode(walk(result = STACK_CORRUPT, frames = ["a.b"])))
    assert.eq([encoded["result"], encoded["frames"][0]["class"], "dump" in encoded], ["STACK_CORRUPT", "a", False])
    assert.eq(json.decode("[" * 5000000, "no"), "no")
    assert.fails(lambda: json.decode("[" * 5000000), "depth")

def test_time_knows_nothing_of_the_machine():
    assert.eq(time.from_timestamp(3600).format("15:04 MST"), "01:00 UTC")
    t = time.parse_time("2026-03-02T10:00:00+01:00")
    assert.eq([t.in_location("Asia/Tokyo").hour, (t + time.hour - t).minutes], [18, 60])
    assert.fails(lambda: t.in_location("Local"), "depends on the machine")
    assert.fails(lambda: time.time(year = 1, location = "Local"), "depends on the machine")

def test_a_dumps_time_may_have_no_zone():
    assert.eq(time.parse_time("2026-03-02T10:00:00.123"), time.parse_time("2026-03-02T10:00:00.123Z"))
    assert.eq(time.parse_time("2026-03-02T10:00:00", location = "Asia/Tokyo"), time.parse_time("2026-03-02T01:00:00Z"))

def test_tags_can_be_set():
    assert.eq(batch(groups = [{"tags": ["b", "a"]}]).groups[0].tags, ["a", "b"])
    assert.eq(replace(finding("a", "b", tags = "old"), tags = ["new"]).tags, ["new"])
    assert.fails(lambda: finding("a", "b", tags = ["two words"]), "is no tag")

def test_a_finding_always_has_a_severity():
    assert.eq(replace(finding("a", "b", severity = "error"), severity = None).severity, "warning")

def test_a_batch_takes_examples():
    assert.eq(batch(groups = [{"example": dump(walks = [walk(frames = ["a"])])}]).groups[0].example.focus.top.function, "a")
