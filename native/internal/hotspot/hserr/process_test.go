package hserr

import (
	"slices"
	"testing"

	"github.com/triage/triage/native"
)

const body = banner + "---------------  P R O C E S S  ---------------\n"

func TestFlagsAndLibraries(t *testing.T) {
	d := readAll(t, body+`Command Line: -Xmx1g -XX:OnError=kill -9 %p shop.Main --token abc
Dynamic libraries:
705800000-715400000 rw-p 00000000 00:00 0
7ffe00000-7fff0d000 rw-p 00cf0000 00:d2 14    /jdk/lib/server/classes.jsa
7f10a0000-7f10b0000 r--p 00000000 fe:01 13    /lib/libc.so.6
7f10b0000-7f10c0000 r-xp 00001000 fe:01 13    /lib/libc.so.6
7f20b0000-7f20c0000 r-xp 00000000 fe:01 15    /tmp/jna81.tmp (deleted)
0x00007ff7598b0000 - 0x00007ff759912000 	C:\Program Files\jdk\java.exe

VM Arguments:
jvm_args: -Xmx1g -XX:OnError=kill -9 %p --add-opens=a/b=c -Xmx2g
java_command: shop.Main --token abc
`, 1)[0]
	if want := []string{"-Xmx1g", "-XX:OnError=kill -9 %p", "--add-opens=a/b=c", "-Xmx2g"}; !slices.Equal(d.Flags, want) || d.Memory.HeapMax != 2<<30 {
		t.Errorf("flags %q, a heap of %d", d.Flags, d.Memory.HeapMax)
	}
	if want := []string{"/lib/libc.so.6", "/tmp/jna81.tmp", `C:\Program Files\jdk\java.exe`}; !slices.Equal(d.Libraries, want) {
		t.Errorf("libraries %q", d.Libraries)
	}
}

func TestMemory(t *testing.T) {
	const k, m = 1 << 10, 1 << 20
	for text, want := range map[string]native.MemorySizes{
		`heap address: 0x00000000c2800000, size: 984 MB, Compressed Oops mode: 32-bit
Heap:
 PSYoungGen      total 300K, used 100K [0x1, 0x2, 0x3)
  eden space 200K, 42% used [0x1,0x2,0x3)
 ParOldGen       total 400K, used 50K [0x1, 0x2, 0x3)
 PSPermGen       total 900K, used 900K [0x1, 0x2, 0x3)

GC Heap History (1 events):
 PSYoungGen      total 300K, used 299K [0x1, 0x2, 0x3)`: {HeapMax: 984 * m, HeapCommitted: 700 * k, HeapUsed: 150 * k},
		`Heap:
 garbage-first heap   total reserved 4096K, committed 2048K, used 33K [0x1, 0x2)
 Metaspace       used 7K, committed 8K, reserved 9K
VM Arguments:
   size_t MaxHeapSize       = 4194304     {product} {ergonomic}`: {HeapMax: 4 * m, HeapCommitted: 2 * m, HeapUsed: 33 * k},
		"Heap:\n ZHeap           used 10M, capacity 64M, max capacity 128M":         {HeapMax: 128 * m, HeapCommitted: 64 * m, HeapUsed: 10 * m},
		"Heap:\nShenandoah Heap\n 128M max, 100M soft max, 64M committed, 10M used": {HeapMax: 128 * m, HeapCommitted: 64 * m, HeapUsed: 10 * m},
		`Total: reserved=900KB, committed=500KB
-                 Java Heap (reserved=400KB, committed=200KB)
MemTotal:        8192 kB
Resident Set Size: 600K (peak: 700K) (anon: 1K, file: 2K, shmem: 0K)
memory_limit_in_bytes: 1024 k
memory_usage_in_bytes: 655360
Memory: 4k page, physical 1024k(3k free), swap 0k(0k free)`: {NativeUsed: 300 * k, Physical: 8 * m, Resident: 600 * k, ContainerLimit: m, ContainerUsed: 640 * k},
		"memory_limit_in_bytes: -1":                  {},
		"memory_limit_in_bytes: unlimited":           {},
		"memory_limit_in_bytes: 9223372036854771712": {},
	} {
		if got := readAll(t, body+text+"\n", 1)[0].Memory; got != want {
			t.Errorf("got %+v, want %+v from:\n%s", got, want, text)
		}
	}
}
