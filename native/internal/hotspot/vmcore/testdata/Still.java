import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import java.util.stream.*;

/**
 * Brings threads to rest in many ways, and prints "ready". When it has read a line it
 * has the collector move their objects, and prints that again. It builds on Java 8.
 */
public final class Still {
    interface Body { void run() throws Throwable; }

    interface Shape { int area(); }

    static final class Square implements Shape { public int area() { return 4; } }

    static final class Circle implements Shape { public int area() { return 3; } }

    /** Its own field must not be taken for the thread's name. */
    static final class Named extends Thread {
        final int name = 7;

        Named() { super("still \u6CE8\u00E9 subclass"); }

        public void run() { rest(); }
    }

    static final class Slow { static { rest(); } static void touch() {} }

    static volatile Object sink, garbage;
    static volatile int counter;

    public static void main(String[] args) throws Throwable {
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> System.exit(1));
        Object monitor = new Object(), notified = new Object(), heldByVirtual = new Object();
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        ReentrantLock lock = new ReentrantLock();
        MethodHandle rest = MethodHandles.lookup().findStatic(Still.class, "rest", MethodType.methodType(void.class));
        new Named().start();
        start("handle", () -> MethodHandles.dropArguments(rest, 0, int.class, String.class).invokeWithArguments(1, "a"));
        start("proxy", () -> ((Runnable) Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class},
            (proxy, method, arguments) -> Still.class.getDeclaredMethod("rest").invoke(null))).run());
        start("stream", () -> Stream.of(1, 2).flatMap(n -> Stream.of(n, n)).sorted().forEach(n -> rest()));
        start("replaced on the stack", Still::loop);
        start("deoptimized", () -> { for (int i = 0; ; i++) counter += measure(new Square(), i == 60_000); });
        start("many arguments", () -> { for (int i = 0; ; i++) spill(3, 1, 2, 3, 4, 5, 6, 7, i == 30_000 ? 0 : 8); });
        start("sleeping", () -> Thread.sleep(Long.MAX_VALUE));
        start("queue", () -> new LinkedBlockingQueue<>().poll(1, TimeUnit.DAYS));
        start("initializing", Slow::touch);
        start("behind a class", Slow::touch);
        start("owner", () -> { synchronized (monitor) { shared.writeLock().lock(); rest(); } });
        start("entering", () -> { synchronized (monitor) { counter++; } });
        start("reading", () -> shared.readLock().lock());
        start("notified", () -> { synchronized (notified) { notified.wait(); } });
        start("notifier", () -> { synchronized (notified) { notified.notify(); rest(); } });
        deadlock();
        sink = new Circle();
        if (!System.getProperty("java.specification.version").matches("1\\..*|1\\d|20")) {
            Class<?> builder = Class.forName("java.lang.Thread$Builder");
            Object virtual = builder.getMethod("name", String.class, long.class).invoke(Thread.class.getMethod("ofVirtual").invoke(null), "virtual ", 0);
            ThreadFactory factory = (ThreadFactory) builder.getMethod("factory").invoke(virtual);
            List<Thread> tasks = new ArrayList<>();
            ThreadFactory noting = task -> { tasks.add(factory.newThread(task)); return tasks.get(tasks.size() - 1); };
            Executor executor = (Executor) Executors.class.getMethod("newThreadPerTaskExecutor", ThreadFactory.class).invoke(null, noting);
            sink = executor;
            for (int i = 0; i < 50; i++) executor.execute(() -> spill(9, 1, 2, 3, 4, 5, 6, 7, 0));
            for (Thread task : tasks) while (task.getState() != Thread.State.TIMED_WAITING) Thread.sleep(20);
            settle(factory.newThread(() -> { lock.lock(); rest(); }));
            settle(factory.newThread(() -> { synchronized (heldByVirtual) { rest(); } }));
            settle(factory.newThread(() -> { synchronized (monitor) { counter++; } }));
            start("behind virtual 50", lock::lock);
            start("behind virtual 51", () -> { synchronized (heldByVirtual) { counter++; } });
        }
        System.out.println("ready");
        System.in.read();
        System.gc();
        // This writes over the places that the objects have left.
        litter(16_000);
        System.out.println("ready");
        // A thread that is ending would make the core differ from run to run.
        rest();
    }

    /** Three threads, each with another kind of lock, wait for the next one's. */
    static void deadlock() throws InterruptedException {
        Object monitor = new Object();
        Lock fair = new ReentrantLock(true);
        ReadWriteLock shared = new ReentrantReadWriteLock();
        CountDownLatch held = new CountDownLatch(1);
        Thread first = start("cycle 1", () -> { fair.lock(); held.await(); synchronized (monitor) { counter++; } });
        start("cycle 2", () -> { shared.writeLock().lock(); fair.lock(); });
        start("cycle 3", () -> { synchronized (monitor) { shared.readLock().lock(); } });
        held.countDown();
        while (first.getState() != Thread.State.BLOCKED) Thread.sleep(20);
    }

    static Thread start(String name, Body body) throws InterruptedException {
        return settle(new Thread(() -> {
            try {
                body.run();
            } catch (Throwable e) {
                e.printStackTrace();
            }
        }, name));
    }

    static Thread settle(Thread thread) throws InterruptedException {
        // Pages that are mostly garbage are the ones that a collector empties.
        litter(500);
        thread.start();
        // A thread that waits for a class stays RUNNABLE.
        for (int calm = 0; calm < 3; Thread.sleep(20)) {
            calm = thread.getState() == Thread.State.RUNNABLE && !thread.getName().equals("behind a class") ? 0 : calm + 1;
        }
        return thread;
    }

    static void litter(int kilobytes) { while (kilobytes-- > 0) garbage = new byte[1000]; }

    static void rest() { while (true) LockSupport.park(); }

    static void loop() {
        for (int i = 0; ; i++) {
            counter += i;
            LockSupport.parkNanos(i < 200_000 ? 0 : Long.MAX_VALUE);
        }
    }

    static int measure(Shape shape, boolean stop) {
        LockSupport.parkNanos(stop ? Long.MAX_VALUE : 0);
        return shape.area();
    }

    static long spill(int depth, long a, long b, long c, long d, long e, long f, long g, long h) {
        if (depth == 0) LockSupport.parkNanos((1 - Long.signum(h)) * Long.MAX_VALUE);
        return depth == 0 ? a : spill(depth - 1, b, c, d, e, f, g, a, h) + 1;
    }
}
