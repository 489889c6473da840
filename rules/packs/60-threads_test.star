load("60-threads.star", "triage_dump")

def messages(walks, **fields):
    return ["%s: %s" % (f.id, f.message) for f in triage_dump(dump(walks = walks, **fields)) or []]

def test_stack_map_from_jdmpview_is_only_a_warning():
    found = triage_dump(dump(format = "jdmpview", walks = [walk(reason = "Unable to locate JIT stack map")]))
    assert.eq([(f.id, f.severity) for f in found], [("j9-missing-jit-stack-map", "warning")])
    assert.eq(messages([walk(reason = "Memory Fault")], format = "jdmpview"), [])

def test_class_initialisation():
    loader = walk(thread = "loader", frames = ["Catalog.load", "Catalog.<clinit>"])
    for lock in ["java.lang.J9VMInternals$ClassInitializationLock@0x10", "Class initialization monitor for Catalog"]:
        assert.eq(
            messages([walk(thread = "till", lock = lock), loader]),
            ["hang-class-initialisation: 1 thread waits for a class, while loader is in Catalog.<clinit>"],
        )

def test_an_initialiser_alone_is_no_hang():
    lock = "Class initialization monitor for Catalog"
    assert.eq(messages([walk(frames = ["Catalog.<clinit>"]), walk()]), [])
    assert.eq(messages([walk(lock = lock), walk()]), [])
    assert.eq(messages([walk(lock = lock, frames = ["Till.<clinit>"]), walk()]), [])

def queue(count, **fields):
    return [walk(thread = "till-%d" % i, lock = "Ledger@0x10", **fields) for i in range(count)]

def test_many_waiters():
    assert.eq(
        messages(queue(5, blocked_by = "audit") + [walk(thread = "audit")]),
        ["hang-many-waiters-one-owner: 5 threads wait for Ledger@0x10, held by audit"],
    )

def test_a_holder_with_no_name():
    assert.eq(
        messages(queue(5, blocked_by_id = "7", state = "WAITING") + [walk(id = "7")]),
        ["hang-many-waiters-one-owner: 5 threads wait for Ledger@0x10, held by thread 7"],
    )

def test_few_idle_or_deadlocked_waiters():
    assert.eq(messages(queue(4, blocked_by = "audit")), [])
    assert.eq(messages(queue(50, state = "WAITING")), [])
    chain = [walk(thread = "audit", blocked_by = "flush"), walk(thread = "flush", deadlocked = True)]
    assert.eq(messages(queue(5, blocked_by = "audit") + chain), [])

def test_many_dotnet_waiters():
    entering = walk(frames = ["System.Threading.Monitor.ReliableEnter", "System.Threading.Monitor.Enter", "Shop.Ledger.Post"])
    assert.eq(
        messages([entering] * 5, runtime = "dotnet"),
        ["hang-many-waiters-one-owner: 5 threads wait to enter a lock in Shop.Ledger.Post"],
    )
    assert.eq(messages([entering] * 4, runtime = "dotnet"), [])
    assert.eq(messages([walk(frames = ["System.Threading.Monitor.Wait"])] * 9, runtime = "dotnet"), [])

def test_starvation():
    blocked = ["System.Threading.Tasks.Task.InternalWaitCore", "Shop.Prices.Fetch"]
    pooled = walk(frames = blocked + ["System.Threading.ThreadPoolWorkQueue.Dispatch"])
    assert.eq(
        messages([pooled] * 5, runtime = "dotnet"),
        ["hang-dotnet-threadpool-starvation: 5 pool threads are blocked on tasks, 5 of them in Shop.Prices.Fetch"],
    )
    assert.eq(messages([pooled] * 4 + [walk(frames = blocked)], runtime = "dotnet"), [])

def test_threads_that_sos_could_not_walk():
    unmanaged, main = walk(result = FRAME_NOT_FOUND), walk(frames = ["Shop.Main"])
    for walks, count in [([unmanaged], "1 of 1"), ([unmanaged, main, unmanaged], "2 of 3")]:
        assert.eq(
            messages(walks, runtime = "dotnet", format = "sos"),
            ["dotnet-sos-walk-failed: SOS found no managed frames on %s threads" % count],
        )
    assert.eq(messages([main], runtime = "dotnet", format = "sos"), [])
