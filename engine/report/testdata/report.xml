<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="triage" tests="6" failures="3" errors="1" skipped="1">
  <testsuite name="triage" tests="6" failures="3" errors="1" skipped="1">
    <testcase classname="triage.uncaught" name="java.io.IOException in shop.Ledger.append [v1-aaaa]" file="ci/job 1.zip!out.log" line="40">
      <failure type="error" message="regression, 1 sighting: nothing caught shop.OrderFailed"><![CDATA[error      uncaught  on "main"
           nothing caught shop.OrderFailed
Issue      https://bugs.example.com/7
Seen in    ci/job 1.zip!out.log:40
Similar    possibly the same as [5] (known): java.io.IOException in shop.Ledger.flush
Example    java-exception

"main"
shop.OrderFailed: order 7
    see the log
  shop.Orders.place (Orders.java:30)
  shop.Main.main (Main.java:9)
Caused by java.io.IOException: disk full
  java.io.File.write (File.java:1)
  shop.Ledger.append (Ledger.java:12)
  shop.Orders.place (Orders.java:28)
  shop.Main.main (Main.java:9)
... 1 suppressed exception

Advice     Start at the root cause.]]></failure>
    </testcase>
    <testcase classname="triage.corrupt-in-finally" name="STACK_CORRUPT in shop.Cart.release [v1-bbbb]" file="night/core.dmp">
      <failure type="error" message="new, 4 sightings: the stack is corrupt below a finally block"><![CDATA[error      corrupt-in-finally  on "checkout-1"
           the stack is corrupt below a finally block
warning    failed-walk  on "checkout-1"
           the walk failed
Seen in    night/core.dmp (with javacore.txt)
           again/night/core.dmp
           again/again/night/core.dmp
           ... 1 more
Between    2026-03-01T12:00:00Z and 2026-03-04T12:00:00Z
All share  os=linux, version=0.60.0
Example    j9-core, openj9 0.60.0, linux/amd64, pid 42
Event      crash, SIGSEGV at 0x8 in libshop.so
VM state   0x00040000 (JNI)

"checkout-1"  TIMED_WAITING  id 0x1f00
  java.lang.Thread.sleep (Thread.java:509)
  shop.Cart.release (Cart.java:80)  inlined
  shop.Cart.close (Cart.java:41)  [FINALLY]  compiled
  org.web.Filter0.next (Filter0.java:10)
  org.web.Filter1.next (Filter1.java:11)
  org.web.Filter2.next (Filter2.java:12)
  org.web.Filter3.next (Filter3.java:13)
  org.web.Filter4.next (Filter4.java:14)
  org.web.Filter5.next (Filter5.java:15)
  org.web.Filter6.next (Filter6.java:16)
  ... 7 more frames
  org.web.Filter14.next (Filter14.java:24)  <- last good frame
  !! STACK_CORRUPT (walked): return address 0x4141 is in no method

Advice     corrupt-in-finally: Start with what that block releases. Start with what that block
           releases. Start with what that block releases. Start with what that block releases.]]></failure>
    </testcase>
    <testcase classname="triage.uncaught" name="shop.OrderFailed [once-cccc]" file="/var/log/app.log" line="3">
      <failure type="error" message="new, 1 sighting: nothing caught shop.OrderFailed"><![CDATA[error      uncaught
           nothing caught shop.OrderFailed
Seen in    /var/log/app.log:3
Evidence   too little to match this with any other report

shop.OrderFailed

Advice     Start at the root cause.]]></failure>
    </testcase>
    <testcase classname="triage.deadlock" name="deadlock of shop.Bank.enter and shop.Till.enter [v1-dddd]" file="jstack.txt" line="1">
      <system-out><![CDATA[warning    deadlock  on "a"
           two threads wait for each other
Seen in    jstack.txt:1

"a"  BLOCKED, deadlocked
  waits for shop.Bank@0x10, held by "b"
  shop.Bank.enter (Bank.java:20)
  java.lang.Thread.run (Thread.java:1583)

"b"  BLOCKED, deadlocked
  waits for shop.Till@0x10, held by "a"
  shop.Till.enter (Till.java:20)
  java.lang.Thread.run (Thread.java:1583)]]></system-out>
    </testcase>
    <testcase classname="triage.uncaught" name="java.io.IOException in shop.Ledger.flush [v1-eeee]" file="old.log" line="7">
      <skipped message="known: the disk of agent 3"></skipped>
      <system-out><![CDATA[error      uncaught  on "main"
           nothing caught shop.OrderFailed
Note       the disk of agent 3
Seen in    old.log:7
           again/old.log:7
Between    2026-03-01T12:00:00Z and 2026-03-02T12:00:00Z

"main"
shop.OrderFailed: order 7
    see the log
  shop.Orders.place (Orders.java:30)
  shop.Main.main (Main.java:9)
Caused by java.io.IOException: disk full
  java.io.File.write (File.java:1)
  shop.Ledger.append (Ledger.java:12)
  shop.Orders.place (Orders.java:28)
  shop.Main.main (Main.java:9)
... 1 suppressed exception

Advice     Start at the root cause.]]></system-out>
    </testcase>
    <testcase classname="triage.errors" name="bad.jsonl:2: unexpected end of JSON" file="bad.jsonl" line="2">
      <error message="unexpected end of JSON"><![CDATA[bad.jsonl:2: unexpected end of JSON]]></error>
    </testcase>
  </testsuite>
</testsuites>
