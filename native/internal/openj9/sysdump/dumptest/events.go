package dumptest

import "github.com/triage/triage/native/internal/core/coretest"

import "slices"

// Trigger makes the dump one that the VM wrote, at 2026-03-14 09:26:53.589 UTC. The event is a
// J9RAS_DUMP_ON_ constant less that prefix. The thread is nil for the VM's signal thread.
func (d *Dump) Trigger(event string, t *Thread) Struct {
	// The fork that writes the core always dies of this signal.
	sp := d.stack.Start + pageSize/2
	d.signalled = coretest.Thread{ID: 9999, SP: sp, Signal: 11, SignalCode: 1}
	d.ras.Set("tid", 4243).Set("dumpTimeMillis", 1_773_480_413_589)
	const path = "/srv/shop/core.20260314.092653.4242.0001.dmp"
	d.write(d.stack.Start, []byte("JVM requested System dump using '"+path+"' in response to an event\x00"+path))

	// A record below the stack pointer is stale, and a lone pointer to the VM is no record.
	Struct{sp - 256, d, "J9RASdumpContext"}.Set("javaVM", d.vm.At).Set("eventFlags", d.constant("J9RAS_DUMP_ON_ABORT_SIGNAL"))
	d.Put(sp+64, d.vm.At)
	record := Struct{sp + 256, d, "J9RASdumpContext"}.Set("javaVM", d.vm.At).Set("eventFlags", d.constant("J9RAS_DUMP_ON_"+event))
	if t != nil {
		d.ras.Set("tid", uint64(t.OSID))
		record.Set("onThread", t.At)
	}
	return record
}

// Crash makes the dump one of a crash, which the handler's key=value text describes.
func (t *Thread) Crash(text string) {
	d := t.dump
	d.Trigger("GP_FAULT", t)
	d.ras.Set("crashInfo", d.alloc("J9RASCrashInfo").Set("failingThread", t.At).Set("failingThreadID", uint64(t.OSID)).Set("gpInfo", d.text(text)).At)
}

// Throw makes the dump one of an exception that the VM threw.
func (t *Thread) Throw(class, message string) {
	d := t.dump
	exception := d.Object(class)
	d.setReference(exception+d.fieldOffset("JAVALANGTHROWABLE_DETAILMESSAGE"), d.javaString(message))
	data := d.alloc("J9RASdumpEventData").Set("detailData", d.text(class+"!")).Set("detailLength", uint64(len(class)))
	d.Trigger("EXCEPTION_SYSTHROW", t).Set("eventData", data.Set("exceptionRef", d.words(exception)).At)
}

// Assert makes the dump one of a failed assertion.
func (t *Thread) Assert(file string, line int, text string) {
	d := t.dump
	d.Trigger("TRACE_ASSERT", t)
	entry := func(arguments []byte) []byte {
		b := slices.Concat([]byte{0, 1, 2, 9, 9, 9, 9}, d.encode(4, 4), []byte("j9vm"), arguments)
		size := len(b) + 1
		if b = append(b, byte(size)); size > 0xFF {
			b = append(b, 0, 0, byte(size>>8), 4)
		}
		return b
	}
	entries := slices.Concat(entry(nil), entry(slices.Concat([]byte(file+"\x00"), d.encode(4, uint64(line)), []byte(text+"\x00"))), entry([]byte("System\x00")))
	buffer := d.alloc("UtTraceBuffer")
	record := buffer.inner("record")
	record.Set("nextEntry", d.extend(entries)+uint64(len(entries))-1-record.At)
	t.omr.Set("_trace.uteThread", d.alloc("UtThreadData").Set("trcBuf", buffer.At).At)
}

// Kill makes the dump one that the kernel wrote, as when the VM's signal handling is off.
func (d *Dump) Kill(osID int, signal, pc, faultAddress uint64) {
	d.signalled = coretest.Thread{ID: osID, PC: pc, Signal: int(signal), SignalCode: 1, FaultAddress: faultAddress}
}

// StopAt sets the registers of the one thread in the core's notes.
func (d *Dump) StopAt(pc, sp uint64) { d.signalled.PC, d.signalled.SP = pc, sp }
