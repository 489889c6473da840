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

def hot(growth, seconds = 20, unmoved = []):
    busy = {"snapshots": 3, "seconds": seconds, "cpu_growth_ms": growth, "walk": walk(thread = "indexer", frames = ["Trie.walk"])}
    return summarize(batch(busy = [busy], unmoved = unmoved))

def test_a_hot_thread():
    assert.eq([f.message for f in hot(19000)], ["indexer used 95% of a core over 20 s, always under Trie.walk"])
    assert.eq(hot(6000), [])
    assert.eq(hot(6000, seconds = 0), [])

def test_a_loop_is_told_once():
    still = {"snapshots": 3, "cpu_growth_ms": 19000, "walk": walk(thread = "indexer", state = "RUNNABLE", frames = ["Trie.walk"])}
    assert.eq([f.id for f in hot(19000, unmoved = [still])], ["hang-busy-thread-not-moving"])

def crowd(frames, threads = 8, **fields):
    waiter = walk(state = "WAITING", frames = ["jdk.internal.misc.Unsafe.park"] + frames, **fields)
    return [f.message for f in summarize(batch(crowds = [{"snapshots": 3, "threads": threads, "walk": waiter}]))]

def test_many_waiters():
    pool = ["java.util.concurrent.SynchronousQueue.poll", "db.Bag.borrow", "shop.Cart.save"]
    assert.eq(crowd(pool), ["8 threads or more waited for a pool in db.Bag.borrow in all 3 dumps"])
    assert.eq(crowd(pool, threads = 4), [])
    assert.eq(len(crowd(["java.util.concurrent.Semaphore.acquire", "shop.Gate.enter"])), 1)
    assert.eq(len(crowd(["java.util.concurrent.Semaphore.acquire", "shop.Worker.run"])), 1)
    assert.eq(len(crowd(["shop.Cart.save"], lock = "java.util.concurrent.locks.ReentrantLock$NonfairSync@0x1")), 1)
    assert.eq(crowd(["shop.Cart.save"], lock = "java.util.concurrent.locks.ReentrantLock$NonfairSync@0x1", blocked_by = "till"), [])

def test_a_shops_checkout_is_no_pool():
    assert.eq(crowd(["java.util.concurrent.CountDownLatch.await", "shop.Till.checkout"]), [])
    assert.eq(len(crowd(["java.lang.Object.wait", "db.ResourcePool.checkoutResource"])), 1)

def test_idle_pools():
    assert.eq(crowd(["java.util.concurrent.LinkedBlockingQueue.take", "web.TaskQueue.take", "web.ThreadPoolExecutor.getTask"]), [])
    assert.eq(crowd(["java.util.concurrent.Semaphore.tryAcquire", "web.Pool$Reserved.waitForTask"]), [])
    assert.eq(crowd(["System.Threading.SemaphoreSlim.Wait", "System.Collections.Concurrent.BlockingCollection`1.TryTake", "Shop.Loop"]), [])

def chain(*waits):
    walks = [walk(thread = name, id = id, blocked_by = holder, blocked_by_id = holder_id, frames = ["Cart.add"]) for name, id, holder, holder_id in waits]
    return [f.message for f in summarize(batch(unmoved = [{"snapshots": 2, "walk": w} for w in walks]))]

def test_a_chain_of_locks():
    assert.eq(
        chain(("a", "1", "b", "2"), ("b", "2", "disk", "3"), ("c", "4", "disk", "3")),
        ["disk held up 3 threads in all 2 dumps: a waits for b waits for disk"],
    )

def test_a_chain_of_threads_with_no_names():
    assert.eq(
        chain(("", "1", "", "2"), ("", "2", "", "3")),
        ["thread 3 held up 2 threads in all 2 dumps: thread 1 waits for thread 2 waits for thread 3"],
    )

def test_no_chain():
    assert.eq(chain(("a", "1", "b", "2")), [])
    assert.eq(chain(("a", "1", "b", "9"), ("b", "2", "disk", "3")), [])
    assert.eq(chain(("a", "1", "b", "2"), ("b", "2", "c", "3"), ("c", "3", "b", "2")), [])
