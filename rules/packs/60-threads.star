"""Rules that weigh a dump's threads against one another."""

# How many threads make a crowd.
CROWD = 5

# How many frames count as near the top of a stack.
NEAR_TOP = 8

# The frames in which a .NET thread waits for a lock, and for a task.
ENTERS_LOCK = "System.Threading.Monitor.Enter*|System.Threading.Monitor.ReliableEnter*"
AWAITS_TASK = "*.InternalWaitCore|*.GetResultCore|*.SpinThenBlockingWait"
WAITS = ENTERS_LOCK + "|" + AWAITS_TASK

# The engine does not call a bundled script for a dump that is one exception trace.
def triage_dump(dump):
    if dump.runtime == "dotnet":
        return unwalked_threads(dump) + dotnet_hangs(dump)
    if len(dump.walks) < 2 and dump.format != "jdmpview":
        return None
    found = stack_maps(dump) if dump.format == "jdmpview" else []
    blocked = [walk for walk in dump.walks if walk.lock or walk.blocked_by or walk.blocked_by_id]
    if blocked:
        found += class_initialisation(dump, blocked) + many_waiters(dump, blocked)
    return found

def stack_maps(dump):
    return [
        finding(
            "j9-missing-jit-stack-map",
            "jdmpview found no GC map for a compiled frame",
            walk = walk,
            advice = "Unless the VM printed JVMCDRT000E too, the thread may just have been running when the dump was " +
                     "taken. If it did, send the method and the system dump to the JIT's maintainers.",
        )
        for walk in dump.walks
        if "Unable to locate JIT stack map" in walk.reason
    ]

def awaits_class(walk):
    return "ClassInitializationLock" in walk.lock or "Class initialization monitor" in walk.lock

def class_initialisation(dump, blocked):
    waiting = [walk for walk in blocked if awaits_class(walk)]
    if not waiting:
        return []
    initialising = [walk for walk in dump.walks if has_frame(walk.frames, "*.<clinit>")]

    # A thread that waits inside an initialiser needs a second one to wait for.
    if len(initialising) == 1 and len(waiting) == 1 and has_frame(waiting[0].frames, "*.<clinit>"):
        return []
    if not initialising:
        return []
    owners = {walk.blocked_by_id or walk.blocked_by: True for walk in waiting}
    owner = ([walk for walk in initialising if walk.id in owners or walk.thread in owners] or initialising)[0]
    return [finding(
        "hang-class-initialisation",
        "%s for a class, while %s is in %s" % (
            "1 thread waits" if len(waiting) == 1 else "%d threads wait" % len(waiting),
            owner.thread,
            find_frame(owner.frames, "*.<clinit>").function,
        ),
        walk = owner,
        advice = "Static initialisers may be waiting for each other, which the VM does not call a deadlock; HotSpot " +
                 "even lists the waiters as RUNNABLE. Take a second dump to see whether they have moved.",
    )]

def many_waiters(dump, blocked):
    # An idle pool waits too, but for a lock that nobody holds.
    queues = {}
    for walk in blocked:
        if (walk.blocked_by or walk.blocked_by_id or walk.state == "BLOCKED") and not awaits_class(walk):
            queues.setdefault(walk.lock or walk.blocked_by_id or walk.blocked_by, []).append(walk)
    found = []
    for queue in queues.values():
        if len(queue) < CROWD:
            continue
        chain = lock_chain(dump, queue[0].id or queue[0].thread)
        if any([walk.deadlocked for walk in chain]):
            continue
        holder = queue[0].blocked_by or ("thread " + queue[0].blocked_by_id if queue[0].blocked_by_id else "an unknown thread")
        found.append(finding(
            "hang-many-waiters-one-owner",
            "%d threads wait for %s, held by %s" % (len(queue), queue[0].lock or "a lock", holder),
            walk = chain[1] if len(chain) > 1 and chain[1].frames else queue[0],
            advice = "The waiters are only victims. Read the stack of the thread that holds the lock, to see why it is slow to let go.",
        ))
    return found

def dotnet_hangs(dump):
    if len(dump.walks) < CROWD:
        return []

    # Most dumps have no crowd, and one call for each thread shows it.
    waiting = [walk for walk in dump.walks if has_frame(walk.frames, WAITS)]
    if len(waiting) < CROWD:
        return []
    return many_dotnet_waiters(waiting) + starvation(waiting)

def many_dotnet_waiters(waiting):
    stacks = {}
    for walk in waiting:
        top = top_frames(walk.frames, NEAR_TOP)
        if has_frame(top, ENTERS_LOCK):
            stacks.setdefault(tuple([frame.function for frame in top]), []).append(walk)
    return [
        finding(
            "hang-many-waiters-one-owner",
            "%d threads wait to enter a lock in %s" % (len(queue), caller(queue[0].frames, "System.Threading.Monitor.*").function),
            walk = queue[0],
            advice = "The waiters are only victims. SOS's syncblk names the thread that holds the lock; read its stack.",
        )
        for queue in stacks.values()
        if len(queue) >= CROWD
    ]

def starvation(waiting):
    places = {}
    for walk in waiting:
        blocked = has_frame(top_frames(walk.frames, NEAR_TOP), AWAITS_TASK)
        if blocked and has_frame(walk.frames, "*.ThreadPoolWorkQueue.Dispatch"):
            places.setdefault(first_app_frame(walk.frames).function, []).append(walk)
    total = 0
    for walks in places.values():
        total += len(walks)
    if total < CROWD:
        return []
    place, walks = max(places.items(), key = lambda item: len(item[1]))
    return [finding(
        "hang-dotnet-threadpool-starvation",
        "%d pool threads are blocked on tasks, %d of them in %s" % (total, len(walks), place or "the framework"),
        walk = walks[0],
        advice = "Await the task there, in place of .Result or .Wait(). A growing thread count and queue length in " +
                 "dotnet-counters confirm that the pool is starved.",
    )]

def unwalked_threads(dump):
    if dump.format != "sos":
        return []
    unwalked = [walk for walk in dump.walks if walk.result == FRAME_NOT_FOUND]
    if not unwalked:
        return []
    return [finding(
        "dotnet-sos-walk-failed",
        "SOS found no managed frames on %d of %d threads" % (len(unwalked), len(dump.walks)),
        severity = "info",
        walk = unwalked[0],
        advice = "That is routine for threads that are not managed. If it is all of them, check that the dump is whole " +
                 "and that SOS matches its runtime.",
    )]
