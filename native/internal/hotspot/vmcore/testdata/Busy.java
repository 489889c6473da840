import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import java.util.function.*;
import java.util.stream.*;

/** Keeps threads running in every kind of code that a core can catch them in. Each is named for the method that it never leaves. */
public final class Busy {
    static volatile Object sink;
    static volatile long counter;
    static final Object monitor = new Object();
    static final ReentrantLock lock = new ReentrantLock();

    public static void main(String[] args) throws Exception {
        for (Method method : Busy.class.getDeclaredMethods()) {
            if (method.getName().startsWith("keep")) {
                new Thread(() -> run(method), method.getName()).start();
            }
        }
        try {
            ExecutorService virtual = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            for (int i = 0; i < 20; i++) {
                int depth = i;
                virtual.execute(() -> { while (true) yieldAt(depth, 1, 2, 3, 4, 5, 6, 7, 8); });
            }
        } catch (NoSuchMethodException e) {
            // This JDK has no virtual threads.
        }
        Thread.sleep(Long.parseLong(args[0]));
        System.out.println("ready");
    }

    static void run(Method method) {
        try {
            method.invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static long yieldAt(int depth, long a, long b, long c, long d, long e, long f, long g, long h) {
        if (depth > 0) {
            long sum = yieldAt(depth - 1, b, c, d, e, f, g, h, a);
            if (depth % 5 == 0) Thread.yield();
            return sum + a;
        }
        Thread.yield();
        synchronized (monitor) { counter += fibonacci(6); }
        return h;
    }

    static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

    static int interpreted(int n) { long a = n, b = a, c = b; return n < 2 ? n : compiled(n - 1) + (int) c; }

    static int compiled(int n) { return n < 2 ? n : interpreted(n - 1) + 1; }

    static int overflow(int n) { return overflow(n + 1) + 1; }

    static void keepCalling() { while (true) counter += fibonacci(20); }

    static void keepCrossing() { while (true) counter += interpreted(20); }

    static void keepCopying() {
        Object[] objects = new Object[999];
        byte[] bytes = new byte[9999];
        while (true) {
            System.arraycopy(objects, 0, objects, 1, 900);
            Arrays.fill(bytes, (byte) counter);
            sink = bytes.clone();
        }
    }

    static void keepSearching() {
        String text = String.join("", Collections.nCopies(300, "abc"));
        while (true) counter += (text + counter).indexOf("cab1") + text.compareTo(text + "d") + (long) Math.pow(Math.sin(counter), 3);
    }

    static void keepDispatching() {
        List<LongUnaryOperator> steps = Arrays.asList(n -> n + 1, n -> n * 3, n -> n ^ 5, n -> n - 7, Long::reverse);
        Object[] things = {1, "a", 2.0, 'c', steps};
        for (long n = 0; ; sink = things) {
            for (LongUnaryOperator step : steps) n = step.applyAsLong(n);
            for (Object thing : things) n += thing.hashCode();
        }
    }

    static void keepThrowing() {
        while (true) {
            try {
                counter += (counter % 3 == 0 ? (String) null : "x" + counter).length() + Integer.parseInt("x");
            } catch (RuntimeException e) {
                sink = e;
            } finally {
                counter++;
            }
        }
    }

    static void keepOverflowing() {
        while (true) {
            try { overflow(0); } catch (StackOverflowError e) { counter++; }
        }
    }

    static void keepAllocating() {
        Object[] kept = new Object[5000];
        for (int i = 0; ; i = (i + 1) % kept.length) kept[i] = IntStream.range(0, 20).boxed().collect(Collectors.toList());
    }

    static void keepLocking() {
        while (true) {
            synchronized (monitor) { counter += fibonacci(8); }
            lock.lock();
            try { counter += System.nanoTime(); } finally { lock.unlock(); }
        }
    }

    static void keepInvoking() throws Throwable {
        MethodHandle handle = MethodHandles.lookup().findStatic(Busy.class, "fibonacci", MethodType.methodType(int.class, int.class));
        Method method = Busy.class.getDeclaredMethod("fibonacci", int.class);
        while (true) counter += (int) handle.invoke(2) + (int) handle.invokeWithArguments(1) + (int) method.invoke(null, 1);
    }

    static void keepHashing() throws Exception {
        java.security.MessageDigest digest = java.security.MessageDigest.getInstance("SHA-256");
        java.util.zip.Deflater deflater = new java.util.zip.Deflater();
        byte[] data = new byte[4000];
        while (true) {
            deflater.reset();
            deflater.setInput(digest.digest(data));
            deflater.finish();
            counter += deflater.deflate(data);
        }
    }

    static void keepStarting() throws InterruptedException {
        while (true) {
            Thread thread = new Thread(() -> counter++);
            thread.start();
            thread.join();
        }
    }

    /** Each new class makes the VM give up code that was compiled without it. */
    static void keepDeoptimizing() {
        while (true) {
            ClassLoader loader = new ClassLoader() {};
            Runnable task = (Runnable) Proxy.newProxyInstance(loader, new Class<?>[] {Runnable.class}, (proxy, method, args) -> null);
            for (int i = 0; i < 20000; i++) task.run();
        }
    }
}
