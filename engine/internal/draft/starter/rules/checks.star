"""A script can do what a condition cannot. Run `triage doc scripts` for the hooks that it can define."""

LIMIT = 3

def triage_dump(dump):
    waiting = [w.thread for w in dump.walks if has_frame(w.frames, "com.example.Pool.acquire")]
    if len(waiting) < LIMIT:
        return None
    return finding(
        "example-pool-exhausted",
        "%d threads wait for a connection: %s" % (len(waiting), ", ".join(waiting)),
        severity = "warning",
    )
