load("61-snapshots.star", "summarize")

def messages(top, state = "RUNNABLE", growth = 9000):
    still = {"snapshots": 3, "cpu_growth_ms": growth, "walk": walk(thread = "indexer", state = state, frames = top)}
    return [f.message for f in summarize(batch(unmoved = [still]))]

def test_a_loop():
    assert.eq(messages(["Trie.read"]), ["indexer used 9000 ms of processor time, and stayed in Trie.read over 3 dumps"])

def test_a_loop_in_native_code():
    assert.eq(len(messages([frame("Reader.inflate", type = TRANSITION_TO_UNMANAGED)])), 1)

def test_no_loop():
    assert.eq(messages(["Trie.walk"], growth = 2), [])
    assert.eq(messages(["Trie.walk"], state = "WAITING"), [])
    assert.eq(messages([]), [])
    assert.eq(messages([frame("sun.nio.ch.EPoll.wait", type = TRANSITION_TO_UNMANAGED)]), [])
