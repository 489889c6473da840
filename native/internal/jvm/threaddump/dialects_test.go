package threaddump

import "testing"

var dialects = map[string]struct{ input, want string }{
	"a freeze report with namesakes and coroutines": {`"ui" prio=0 tid=0x0 nid=0x0 blocked
     java.lang.Thread.State: BLOCKED
 on a.Cart@1f owned by "job" Id=41
	at a.Cart.add(Cart.java:9)

"job" prio=0 tid=0x0 nid=0x0 blocked
     java.lang.Thread.State: BLOCKED
 on a.Till@2f owned by "ui" Id=22
	at a.Till.pay(Till.java:3)

"io" prio=0 tid=0x0 nid=0x0 runnable
     java.lang.Thread.State: RUNNABLE
 (in native)
	at a.Disk.read(Native Method)

"io" prio=0 tid=0x0 nid=0x0 runnable
     java.lang.Thread.State: RUNNABLE
	at a.Disk.read(Native Method)

---------- Coroutine dump ----------
- "index":StandaloneCoroutine{Active}@5e2d, state: SUSPENDED [Dispatchers.Default]
	at a.Index.await(Index.kt:4)
	-[x2 of] ProducerCoroutine{Active}, state: SUSPENDED [Dispatchers.IO]
		at a.Index.feed(Index.kt:9)
`, "ui:BLOCKED:1>job! job:BLOCKED:1>ui! io:RUNNABLE:1 io:RUNNABLE:1 index:WAITING:1:virtual ProducerCoroutine:WAITING:1:virtual"},
	"a debugger's export": {`"ui@1" prio=5 tid=0x1 nid=NA waiting for monitor entry
  java.lang.Thread.State: BLOCKED
	 blocks job@77
	 waiting for job@77 to release lock on <0x1c9> (a a.Cart)
	  at a.Cart.add(Cart.java:9)

"job@77" prio=5 tid=0xc nid=NA waiting for monitor entry
  java.lang.Thread.State: BLOCKED
	 blocks ui@1
	 waiting for ui@1 to release lock on <0x1ca> (a a.Till)
	  at a.Till.pay(Till.java:3)
`, "ui@1:BLOCKED:1>job@77! job@77:BLOCKED:1>ui@1!"},
	"the JDK's sample monitor": {`Full thread dump OpenJDK 64-Bit Server VM 21.0.2+13

"ui" id=1 in BLOCKED on lock=a.Cart@1f
     owned by the job Id=2
    at a.Cart.add(Cart.java:9)

    Locked synchronizers: count = 0

"the job" id=2 in RUNNABLE (running in native)
    at a.Disk.read(Native Method)

    Locked synchronizers: count = 0
`, "ui:BLOCKED:1>the job the job:RUNNABLE:1"},
	"Dropwizard": {`"ui" id=1 state=BLOCKED
    - waiting to lock <0x0a1b2c3d> (a a.Cart)
     owned by job id=2
    at a.Cart.add(Cart.java:9)

"job" id=2 state=TIMED_WAITING
    at java.lang.Thread.sleep(Native Method)
    at a.Cart.save(Cart.java:19)
`, "ui:BLOCKED:1>job job:TIMED_WAITING:2"},
	"Hadoop": {`Process Thread Dump: requested
2 active threads
Thread 12 (handler (0)):
  State: BLOCKED
  Blocked count: 3
  Waited count: 1
  Blocked on a.Cart@1f
  Blocked by 1 (main)
  Stack:
    a.Cart.add(Cart.java:9)
Thread 1 (main):
  State: RUNNABLE
  Stack:
    a.Disk.read(Native Method)
    a.Cart.save(Cart.java:19)
`, "handler (0):BLOCKED:1>main main:RUNNABLE:2"},
	"JConsole": {`Name: ui
State: BLOCKED on a.Cart@1f owned by: the job
Total blocked: 1  Total waited: 0

Stack trace: 
a.Cart.add(Cart.java:9)
   - locked a.Till@2f

Name: the job
State: BLOCKED on a.Till@2f owned by: ui
Total blocked: 1  Total waited: 0

Stack trace: 
a.Till.pay(Till.java:3)
`, "ui:BLOCKED:1>the job! the job:BLOCKED:1>ui!"},
	"Android": {`"main" prio=5 tid=1 Blocked
  | group="main" sCount=1
  at a.Cart.add(Cart.java:9)
  - waiting to lock <0x0abc> (a a.Cart) held by thread 12

"job" prio=5 tid=12 Blocked
  at a.Till.pay(Till.java:3)
  - waiting to lock <0x0abd> (a a.Till) held by thread 1
`, "main:BLOCKED:1>job! job:BLOCKED:1>main!"},
	"Ignite": {`Thread [name="ui", id=7, state=BLOCKED, blockCnt=1, waitCnt=0]
    Lock [object=a.Cart@1f, ownerName=job, ownerId=8]
        at a.Cart.add(Cart.java:9)

Thread [name="job", id=8, state=WAITING, blockCnt=0, waitCnt=4]
    Lock [object=a.Latch@2f, ownerName=null, ownerId=-1]
        at a.Latch.await(Latch.java:3)
`, "ui:BLOCKED:1>job job:WAITING:1"},
	"two coroutine dumps": {`Coroutines dump 2026/03/01 10:00:00

Coroutine "load#2":DeferredCoroutine{Active}@5e2d, state: SUSPENDED
	at a.Cart.load(Cart.kt:9)
	(Coroutine creation stacktrace)
	at a.Main.main(Main.kt:3)

Coroutine BlockingCoroutine{Active}@6f, state: RUNNING
	at a.Main.main(Main.kt:4)
Coroutines dump 2026/03/01 10:00:05

Coroutine StandaloneCoroutine{New}@7a, state: CREATED
	at a.Cart.save(Cart.kt:12)
`, "load#2:WAITING:2:virtual BlockingCoroutine:RUNNABLE:1:virtual | StandaloneCoroutine:NEW:1:virtual"},
	"a log's own words": {`saved "cart" id=7 in 12 ms
job "nightly" id=3 state=WAITING
Process Thread Dump: disabled
`, ""},
}

func TestDialects(t *testing.T) {
	for name, test := range dialects {
		if got := outline(readAll(t, test.input)); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}
