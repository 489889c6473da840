import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;

/** Ends the JVM by the method that its argument names. The library of failing.c is in the property "library". It builds on Java 8. */
public final class Failing {
    static final long UNMAPPED = 0x4000_0000_0000L;
    static final sun.misc.Unsafe unsafe = unsafe();
    static final long mapped = unsafe.allocateMemory(1024);
    static volatile Object sink;

    public static void main(String[] args) throws Throwable {
        System.load(System.getProperty("library"));
        Failing.class.getDeclaredMethod(args[0]).invoke(null);
    }

    static sun.misc.Unsafe unsafe() {
        try {
            Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (sun.misc.Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    static native void store(long address);
    static native void callBack(Runnable task);
    static native int divide();
    static native void trap();
    static native void callNull();
    static native void copyToNull();
    static native void readPastFile();
    static native void misuseJNI();
    static native void faultInOwnThread();
    static native void failAssertion();
    static native void freeTwice();
    static native void overflowC();
    static native void fatalError();

    static void nestedFinally() {
        try {
            sink = 1;
        } finally {
            try {
                throw new IllegalStateException();
            } finally {
                callBack(() -> Stream.of(8L).map(n -> n).forEach(Failing::store));
            }
        }
    }

    static void throughHandle() throws Throwable {
        MethodHandle store = MethodHandles.lookup().findStatic(Failing.class, "store", MethodType.methodType(void.class, long.class));
        for (int i = 0; ; i++) store.invokeExact(i < 30_000 ? mapped : 8);
    }

    static void inlined() { for (int i = 0; ; i++) first(i / 30_000); }
    static void first(int n) { second(n); }
    static void second(int n) { try { sink = null; } finally { third(n); } }
    static void third(int n) { store(mapped + n * UNMAPPED); }

    static void compiledStore() { for (int i = 0; ; i++) put(mapped + i / 30_000 * UNMAPPED); }
    static void put(long address) { unsafe.putLong(address, 1); }

    static void replacedOnStack() { for (long i = 0; ; i++) unsafe.putLong(mapped + i / 3_000_000 * UNMAPPED, i); }

    static void interpretedStore() { unsafe.putLong(UNMAPPED, 1); }

    static void copyInStub() { for (int i = 0; ; i++) copy(mapped + i / 30_000 * UNMAPPED); }
    static void copy(long to) { unsafe.copyMemory(mapped, to, 512); }

    /** The object's class is overwritten, so the call faults as it is dispatched. */
    static void brokenObject() {
        Object[] things = {1, "a", 2.0, new ArrayList<>()};
        for (int i = 0; ; i++) {
            if (i == 60_000) unsafe.putInt(things[3], 8L, 0x7FFF_FFF0);
            sink = hash(things[i % 4]);
        }
    }
    static int hash(Object thing) { return thing.hashCode(); }

    static void brokenHeap() {
        Object[] holder = {null};
        sink = holder;
        unsafe.putInt(holder, (long) unsafe.arrayBaseOffset(Object[].class), 0x10);
        System.gc();
    }

    static void fullHeap() { for (List<long[]> kept = new ArrayList<>(); ; ) kept.add(new long[1 << 17]); }

    static void inVirtualThread() throws Exception {
        ExecutorService executor = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        executor.submit(() -> { Thread.sleep(5); nestedFinally(); return null; }).get();
    }
}
