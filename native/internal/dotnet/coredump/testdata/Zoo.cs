// The program whose cores the tests record. Its argument says what to do: it then
// prints "ready", to be dumped from outside, or crashes.
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Zoo;

static unsafe class Libc
{
    public delegate int Compare(void* a, void* b);

    [DllImport("libc")] public static extern void qsort(void* items, nuint count, nuint size, Compare compare);
    [DllImport("libc")] public static extern void qsort(void* items, nuint count, nuint size, delegate* unmanaged<void*, void*, int> compare);
    [DllImport("libc")] public static extern nuint strlen(byte* text);
    [DllImport("libc")] public static extern void abort();
    [DllImport("libc")] public static extern int getpid();
    [DllImport("libc")] public static extern int gettid();
    [DllImport("libc")] public static extern int prctl(int option, nint value, nint a, nint b, nint c);
}

public static class Keeper
{
    public static volatile int Count;
    static int expected, arrived;
    static readonly ConcurrentBag<int> sleepers = new();

    public static void Start(string name, Action body, bool arrives = true)
    {
        if (arrives) Expect();
        new Thread(() => { body(); Count++; }, 256 << 10) { Name = name, IsBackground = true }.Start();
    }

    public static void Expect() => Interlocked.Increment(ref expected);

    [MethodImpl(NoInlining)]
    public static void Arrive()
    {
        sleepers.Add(Libc.gettid());
        Interlocked.Increment(ref arrived);
    }

    [MethodImpl(NoInlining)]
    public static int Nap()
    {
        Arrive();
        Thread.Sleep(Timeout.Infinite);
        return Count;
    }

    // Returns once every expected thread has arrived, and has been seen asleep several times in a row.
    public static void Settle()
    {
        while (Volatile.Read(ref arrived) < expected) Thread.Sleep(5);
        for (int quiet = 0; quiet < 5; Thread.Sleep(30))
            quiet = sleepers.All(id => File.ReadAllText($"/proc/self/task/{id}/stat").Contains(") S ")) ? quiet + 1 : 0;
    }
}

struct Otter : IComparable<Otter>
{
    public int CompareTo(Otter other) => Keeper.Nap() + 1;
}

// The framework's precompiled code disposes of this in a finally block.
sealed class Herd(bool fails) : IEnumerable<string>, IEnumerator<string>
{
    public string Current => "";
    object IEnumerator.Current => Current;
    public bool MoveNext() => fails ? throw new InvalidDataException("stampede") : false;
    public void Reset() { }
    public void Dispose() => Keeper.Count = Keeper.Nap();
    public IEnumerator<string> GetEnumerator() => this;
    IEnumerator IEnumerable.GetEnumerator() => this;
}

sealed class Mayfly
{
    ~Mayfly() => Keeper.Count = Keeper.Nap();
}

sealed class Gate { }

static class Aviary
{
    public static readonly Gate Door = new();
    public static readonly Barrier Both = new(2);
}

static class Nest
{
    public static readonly int Eggs;

    static Nest()
    {
        Aviary.Both.SignalAndWait();
        Keeper.Arrive();
        lock (Aviary.Door) Eggs = 3;
    }
}

public static unsafe class Pens
{
    public static void Guest(Func<int> nap) => Console.Write(nap());

    [MethodImpl(NoInlining)]
    static void Bite() => throw new InvalidDataException("bitten");

    [MethodImpl(NoInlining)]
    static void CatchInFinally()
    {
        try { Keeper.Count++; }
        finally
        {
            try { Bite(); }
            catch (InvalidDataException) { Keeper.Nap(); }
        }
    }

    [MethodImpl(NoInlining)]
    static void Roomy(int size)
    {
        Span<byte> fixedSize = stackalloc byte[20000], varying = stackalloc byte[size];
        Keeper.Count = Keeper.Nap() + fixedSize[size] + varying[1];
    }

    [MethodImpl(NoInlining)]
    static int CountEggs() => Nest.Eggs;

    static void Sort(Libc.Compare compare)
    {
        long pair = 0;
        Libc.qsort(&pair, 2, 4, compare);
        Keeper.Count++;
    }

    static void Emitted()
    {
        var module = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Made"), AssemblyBuilderAccess.Run).DefineDynamicModule("Made");
        var type = module.DefineType("Made.Cage", TypeAttributes.Public);
        var il = type.DefineMethod("Open", MethodAttributes.Public | MethodAttributes.Static).GetILGenerator();
        for (int i = 0; i < 2; i++)
        {
            il.Emit(OpCodes.Call, typeof(Keeper).GetMethod("Nap"));
            il.Emit(OpCodes.Pop);
        }
        il.Emit(OpCodes.Ret);
        type.CreateType().GetMethod("Open").CreateDelegate<Action>()();
    }

    static void Loaded()
    {
        using var file = File.OpenRead(Path.Combine(AppContext.BaseDirectory, "Zoo.dll"));
        var copy = new AssemblyLoadContext("guest", isCollectible: true).LoadFromStream(file);
        copy.GetType("Zoo.Pens").GetMethod("Guest").Invoke(null, [new Func<int>(Keeper.Nap)]);
    }

    [MethodImpl(NoInlining)]
    static void Hatch() => _ = new Mayfly();

    public static void Fill()
    {
        Keeper.Start("struct-sort", () => new List<Otter> { new(), new() }.Sort());
        Keeper.Start("linq", () => Keeper.Count = new[] { "a" }.Where(s => s != "").Select(_ => Keeper.Nap()).Sum());
        Keeper.Start("regex", () => Regex.Replace("a", "a", _ => Keeper.Nap().ToString(), RegexOptions.Compiled));
        Keeper.Start("expression", () => ((Expression<Func<int>>)(() => Keeper.Nap() + 1)).Compile()());
        Keeper.Start("precompiled-finally", () => _ = new List<string>(new Herd(false)));
        Keeper.Start("precompiled-fault", () => { try { _ = new List<string>(new Herd(true)); } catch (InvalidDataException) { } });
        Keeper.Start("catch-in-finally", CatchInFinally);
        Keeper.Start("stackalloc", () => Roomy(300));
        Keeper.Start("callback", () => Sort((_, _) => Keeper.Nap()));
        Keeper.Start("multicast", (Action)(() => Keeper.Count = Keeper.Nap()) + Bite);
        Keeper.Start("emitted", Emitted);
        Keeper.Start("loaded", Loaded);
        Keeper.Start("pulse", () => { var bell = new Gate(); lock (bell) { Keeper.Arrive(); Monitor.Wait(bell); } });
        Keeper.Start("in-cctor", () => Keeper.Count = CountEggs());
        Keeper.Start("for-cctor", () =>
        {
            lock (Aviary.Door)
            {
                Aviary.Both.SignalAndWait();
                Keeper.Arrive();
                Keeper.Count = CountEggs();
            }
        });
        Keeper.Expect();
        Task.Run(Chores.Feed);
        Keeper.Expect();
        Hatch();
        GC.Collect();
    }
}

static class Chores
{
    public static async Task Feed()
    {
        await Task.Delay(1);
        int Portion<T>(T food) => Keeper.Nap() + food.GetHashCode();
        Keeper.Count = Portion(1.5);
    }

    [MethodImpl(NoInlining)]
    static void Slip(string what)
    {
        if (Keeper.Count >= 0) throw new InvalidDataException(what);
    }

    public static async Task Sweep()
    {
        await Task.Yield();
        Slip("wet floor");
    }

    public static void Both() => Task.WaitAll(Task.Run(() => Slip("first")), Task.Run(() => throw new TimeoutException("second")));
}

interface IRunner { int Run(int n); }
sealed class Hare : IRunner { public int Run(int n) => n <= 0 ? 0 : Race.Runners[n % 3].Run(n - 1); }
sealed class Tortoise : IRunner { public int Run(int n) => n <= 0 ? 1 : Race.Runners[n % 3].Run(n - 2) + 1; }
struct Snail : IRunner { public int Run(int n) => new int[n & 15].Length; }

// Threads that never rest, so that a dump finds them in prologues, stubs, the collector and the dispatch of exceptions.
static unsafe class Race
{
    public static readonly IRunner[] Runners = [new Hare(), new Tortoise(), new Snail()];
    static object kept;

    [MethodImpl(NoInlining)]
    static int Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);

    [MethodImpl(NoInlining)]
    static int Trip(int depth, int[] missing)
    {
        try { return depth > 0 ? Trip(depth - 1, missing) : missing == null ? missing[0] : throw new InvalidDataException(); }
        finally { Keeper.Count++; }
    }

    [UnmanagedCallersOnly]
    static int Order(void* a, void* b) => *(int*)a - *(int*)b;

    static void Loop(string name, Action<int> lap) => Keeper.Start(name, () => { for (int i = 0; ; i++) lap(i & 0xffff); }, arrives: false);

    public static void Start()
    {
        Loop("calls", _ => Keeper.Count = Fibonacci(15));
        Loop("interfaces", i => Keeper.Count = Runners[i % 3].Run(20));
        Loop("allocation", i => kept = new[] { new string('x', i & 63), i.ToString() });
        Loop("collection", _ => { GC.Collect(0); Thread.Yield(); });
        Loop("throws", i => { try { Trip(3, (i & 1) == 0 ? null : []); } catch (Exception e) when (e.HResult != 0) { } });
        Loop("native", _ => { int* items = stackalloc int[] { 3, 1, 2, Libc.getpid() }; Libc.qsort(items, 4, 4, &Order); });
        Loop("locks", i => { lock (Runners) Keeper.Count = Enumerable.Range(0, 9).GroupBy(n => n % 3).ToDictionary(g => g.Key).Count; });
        Loop("compiler", i => Keeper.Count = Expression.Lambda<Func<int>>(Expression.Constant(i)).Compile()());
        Loop("threads", _ => { var t = new Thread(() => Keeper.Count++); t.Start(); t.Join(); });
    }
}

static unsafe class Accidents
{
    [MethodImpl(NoInlining)]
    static int Weigh(int* scale) => *scale;

    [MethodImpl(NoInlining)]
    static int Dig(int depth) => Tunnel(depth + 1) + 1;

    [MethodImpl(NoInlining)]
    static int Tunnel(int depth) => Dig(depth + 1) + 2;

    [MethodImpl(NoInlining)]
    static void Trample(long* from, long value)
    {
        for (int i = 0; i < 16; i++) from[i] = value;
    }

    [MethodImpl(NoInlining)]
    static void Smash(long value)
    {
        long local = 0;
        Trample(&local, value);
    }

    [MethodImpl(NoInlining)]
    public static void Have(string kind)
    {
        switch (kind)
        {
            case "async": Chores.Sweep().GetAwaiter().GetResult(); break;
            case "aggregate": Chores.Both(); break;
            case "null": Keeper.Count = Weigh(null); break;
            case "wild": Keeper.Count = Weigh((int*)0x123456780); break;
            case "strlen": Keeper.Count = (int)Libc.strlen((byte*)0x20); break;
            case "abort": Libc.abort(); break;
            case "assert": Debug.Assert(Keeper.Count < 0, "too many"); break;
            case "overflow": Keeper.Count = Dig(0); break;
            case "smash": Smash(0x4141414141414141); break;
            case "failfast":
                try { Keeper.Count = int.Parse("many"); }
                catch (FormatException) { Environment.FailFast("cannot count"); }
                break;
        }
        Keeper.Count++;
    }
}

static class Program
{
    static readonly List<byte[]> ballast = new();

    static void Main(string[] args)
    {
        Thread.CurrentThread.Name = "main";
        const int SetTracer = 0x59616d61, Anyone = -1;
        Libc.prctl(SetTracer, Anyone, 0, 0, 0);
        switch (args[0])
        {
            case "pens": Pens.Fill(); break;
            case "race": Race.Start(); break;
            case "threads":
                for (int i = 0; i < int.Parse(args[1]); i++) Keeper.Start($"keeper-{i}", () => Keeper.Count = Keeper.Nap());
                break;
            case "heap":
                for (int i = 0; i < int.Parse(args[1]); i++) Array.Fill(Add(new byte[1 << 20]), (byte)1);
                break;
            default: Accidents.Have(args[0]); break;
        }
        Keeper.Settle();
        Console.WriteLine("ready");
        Thread.Sleep(Timeout.Infinite);
    }

    static byte[] Add(byte[] block)
    {
        ballast.Add(block);
        return block;
    }
}
