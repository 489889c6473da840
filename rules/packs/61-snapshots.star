"""Compares several thread dumps of one process."""

# Less processor time than this between dumps is housekeeping, not a loop.
BUSY_MILLIS = 100

def summarize(batch):
    return [
        finding(
            "hang-busy-thread-not-moving",
            "%s used %d ms of processor time, and stayed in %s over %d dumps" %
            (still.walk.thread, int(still.cpu_growth_ms), still.walk.top.function, still.snapshots),
            source = still.source,
            line = still.line,
            thread = still.walk.thread,
            advice = "It is most likely in a loop. Check the loop's exit, and any flag that another thread sets without " +
                     "volatile. -verbose:gc shows whether the time goes to constant collections instead.",
        )
        for still in batch.unmoved
        if still.cpu_growth_ms >= BUSY_MILLIS and still.walk.state == "RUNNABLE" and is_working(still.walk.top)
    ]

def is_working(top):
    # A thread that sleeps in the kernel counts as runnable, and works between two dumps.
    sleeps = top.type == TRANSITION_TO_UNMANAGED and regexp_match(
        top.function,
        r"(?i)(accept|poll|read|recv|receive|select|kevent|wait|park|sleep|completionstatus|dump)[^.]*$",
    )
    return top.function != "" and not sleeps
