import java.lang.foreign.*;
import java.lang.invoke.*;

/** As Failing, but through the foreign function API of Java 21 and later. */
public final class Foreign {
    static { System.load(System.getProperty("library")); }

    static final MethodHandle store = find("store_at", ValueLayout.JAVA_LONG), callBack = find("call_back", ValueLayout.ADDRESS);

    public static void main(String[] args) throws Throwable { Foreign.class.getDeclaredMethod(args[0]).invoke(null); }

    static MethodHandle find(String name, MemoryLayout argument) {
        return Linker.nativeLinker().downcallHandle(SymbolLookup.loaderLookup().find(name).get(), FunctionDescriptor.ofVoid(argument));
    }

    static void downcall() {
        try {
            store.invokeExact(8L);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    static void compiledDowncall() throws Throwable {
        long mapped = Arena.global().allocate(8).address();
        for (int i = 0; ; i++) store.invokeExact(i < 30_000 ? mapped : 8);
    }

    static void upcall() throws Throwable {
        MethodHandle task = MethodHandles.lookup().findStatic(Foreign.class, "downcall", MethodType.methodType(void.class));
        callBack.invokeExact(Linker.nativeLinker().upcallStub(task, FunctionDescriptor.ofVoid(), Arena.global()));
    }

    static void segment() { MemorySegment.ofAddress(16).reinterpret(8).set(ValueLayout.JAVA_LONG, 0, 1); }
}
