"""Compares several thread dumps of one process."""

# Less processor time than this between dumps is housekeeping, not a loop.
BUSY_MILLIS = 100

# The share of one core at which a thread counts as burning it.
HOT_SHARE = 0.8

# How many threads make a crowd.
CROWD = 5

# How many frames count as near the top of a stack.
NEAR_TOP = 16

# How far a chain of lock holders is followed.
LONGEST_CHAIN = 64

# The methods in which pools of connections and other things keep a caller waiting.
# A shop has a checkout too, so the commoner words count only in a pool's class.
BORROWS = r"(?i)[.](borrow|(try)?getConnection|getPoolEntry|awaitAvailable)\w*$|Pool[\w$]*[.](acquire|check_?out|getResource|lease|obtain|rent)\w*$"

# The methods in which a worker waits for work, if need be on a semaphore.
IDLES = r"(?i)[.]((try)?take\w*|poll\w*|dequeue\w*|\w*idle\w*|(get|next|await|waitFor)\w*(task|job|work)\w*)$"

def summarize(batch):
    loops = [still for still in batch.unmoved if is_looping(still)]
    return [loop(still) for still in loops] + hot_threads(batch.busy, loops) + crowds(batch.crowds) + chains(batch.unmoved)

def is_looping(still):
    return still.cpu_growth_ms >= BUSY_MILLIS and still.walk.state == "RUNNABLE" and is_working(still.walk.top)

def is_working(top):
    # A thread that sleeps in the kernel counts as runnable, and works between two dumps.
    sleeps = top.type == TRANSITION_TO_UNMANAGED and regexp_match(
        top.function,
        r"(?i)(accept|poll|read|recv|receive|select|kevent|wait|park|sleep|completionstatus|dump)[^.]*$",
    )
    return top.function != "" and not sleeps

def loop(still):
    return finding(
        "hang-busy-thread-not-moving",
        "%s used %d ms of processor time, and stayed in %s over %d dumps" %
        (still.walk.thread, int(still.cpu_growth_ms), still.walk.top.function, still.snapshots),
        source = still.source,
        line = still.line,
        thread = still.walk.thread,
        advice = "It is most likely in a loop. Check the loop's exit, and any flag that another thread sets without " +
                 "volatile. -verbose:gc shows whether the time goes to constant collections instead.",
    )

def thread_key(seen):
    return (seen.source, seen.line, seen.walk.id or seen.walk.thread)

def site(walk):
    return first_app_frame(walk.frames).function or walk.top.function

def unnumbered(text):
    """Drops what differs between builds and runs from a group's name, as in lambda$run$2."""
    return regexp_replace(text, "[0-9]+", "#")

def hot_threads(busy, loops):
    told = {thread_key(still): True for still in loops}
    return [
        finding(
            "slow-hot-thread",
            "%s used %d%% of a core over %d s%s" % (
                hot.walk.thread,
                min(100, int(hot.cpu_growth_ms / hot.seconds / 10)),
                int(hot.seconds),
                ", always under " + site(hot.walk) if hot.walk.frames else "",
            ),
            source = hot.source,
            line = hot.line,
            thread = hot.walk.thread,
            group = "" if hot.walk.frames else "hot thread " + unnumbered(hot.walk.thread),
            advice = "The frames shown are those that all its stacks share. If that work should be brief, look there for a loop " +
                     "or a retry that does not end; a profiler shows where the time goes.",
        )
        for hot in busy
        if hot.seconds >= 1 and hot.cpu_growth_ms >= HOT_SHARE * 1000 * hot.seconds and thread_key(hot) not in told
    ]

def scarce_thing(walk):
    """Names what a thread waits for, if that is something that other threads use up. Idle workers wait too, but for work."""
    top = top_frames(walk.frames, NEAR_TOP)
    for frame in top:
        if regexp_match(frame.function, BORROWS):
            return "a pool in " + frame.function
    semaphore = "java.util.concurrent.Semaphore*|System.Threading.SemaphoreSlim.*"
    if glob(walk.lock, semaphore) or has_frame(top, semaphore):
        callers = [frame.function for frame in top if not glob(frame.function, "java.*|jdk.*|sun.*|System.Threading.*")]
        return "a semaphore in " + callers[0] if callers and not regexp_match(callers[0], IDLES) else ""

    # A dump taken without -l does not say who holds these. Where it does, hang-many-waiters-one-owner has spoken.
    if glob(walk.lock, "java.util.concurrent.locks.Reentrant*Sync@*") and not holder_name(walk):
        return "a lock in " + site(walk)
    return ""

def crowds(all_crowds):
    found = []
    for crowd in all_crowds:
        thing = scarce_thing(crowd.walk) if crowd.threads >= CROWD else ""
        if thing:
            found.append(finding(
                "slow-many-waiters",
                "%d threads or more waited for %s in all %d dumps" % (crowd.threads, thing, crowd.snapshots),
                source = crowd.source,
                line = crowd.line,
                thread = crowd.walk.thread,
                group = "threads wait for " + unnumbered(thing),
                advice = "All that it has is taken. Find the threads that hold it and why they are slow, or a path that never " +
                         "gives it back, before you make it larger.",
            ))
    return found

def holder_name(walk):
    """Returns "" if the holder is not known. A virtual thread need have no name."""
    return walk.blocked_by or walk.blocked_by_id and "thread " + walk.blocked_by_id

def holder_key(still):
    return (still.source, still.line, still.walk.blocked_by_id or still.walk.blocked_by)

def chains(unmoved):
    waiting = {thread_key(still): still for still in unmoved if holder_name(still.walk)}

    # For each root, how many threads are behind it, and the longest chain of them.
    behind, longest = {}, {}
    for still in waiting.values():
        chain = [still]
        for _ in range(LONGEST_CHAIN):
            if holder_key(chain[-1]) not in waiting:
                break
            chain.append(waiting[holder_key(chain[-1])])
        root = holder_key(chain[-1])

        # A chain with no end is a deadlock, which has its own rule.
        if root not in waiting:
            behind[root] = behind.get(root, 0) + 1
            longest[root] = max(longest.get(root, []), chain, key = len)
    return [
        finding(
            "slow-lock-chain",
            "%s held up %d threads in all %d dumps: %s" % (
                holder_name(chain[-1].walk),
                behind[root],
                chain[0].snapshots,
                " waits for ".join([chain[0].walk.thread or "thread " + chain[0].walk.id] + [holder_name(still.walk) for still in chain]),
            ),
            source = chain[0].source,
            line = chain[0].line,
            thread = chain[-1].walk.blocked_by,
            group = "a chain of locks ends at the one wanted in " + unnumbered(site(chain[-1].walk)),
            advice = "The last thread is the root: it waits for no lock, and all the others wait for it. Read its stack, to see " +
                     "why it is slow to let go.",
        )
        for root, chain in longest.items()
        if len(chain) > 1
    ]
