package openj9

import (
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/openj9/j9test"
)

func TestReadCrashFacts(t *testing.T) {
	for lines, want := range map[string]string{
		// The number means nothing until the system is known.
		"Signal_Number=0000000a Signal_Code=00000002\nTarget=2_90 (AIX 7.2)":                                                                          `"signal":"SIGBUS","signal_code":"BUS_ADRERR"`,
		"Signal_Number=0000000a\nTarget=2_90 (Linux 6.1)":                                                                                             `"signal":"SIGUSR1"`,
		"Windows_ExceptionCode=c0000005 J9Generic_Signal=00000004\nHandler1=00 InaccessibleWriteAddress=0000000000000000\nModule=D:\\a b\\j9vm29.dll": `"os":"windows","signal":"SIGSEGV","fault_address":"0x0","module":"j9vm29.dll"`,
		"TRAPNO=0000000D CPU=8228000000000000 FAULTVADDR=18\nCPU=amd64 (4 logical CPUs)":                                                              `"arch":"amd64"`,
		"vmState=0x000565ff\nTarget=2_90_20210601_80 (Linux 6.1)":                                                                                     `"vm_component":"jit","attrs":{"vm_build"`,
		"vmState=0x00053bff\nTarget=2_90_20240601_80 (Linux 6.1)":                                                                                     `"vm_phase":"recognizedCallTransformer"`,
		"Compiled_method=unknown (In JIT code segment 7F00 but no method found)":                                                                      `"compiled_method":"unknown"`,
		"Method_being_compiled=a/B.<init>(La/C;)V":                                                                                                    `"compiling":"a.B.<init>","attrs":{"method_signature":"a/B.<init>(La/C;)V"}`,
	} {
		d := &native.Dump{}
		for line := range strings.Lines(lines) {
			if !ReadCrashFacts(d, line) {
				t.Errorf("%q was refused", line)
			}
		}
		j9test.Has(t, d, want)
	}
	for _, line := range []string{"", "PASSWORD=hunter2", "a b=1", "x="} {
		if ReadCrashFacts(&native.Dump{}, line) {
			t.Errorf("%q was accepted", line)
		}
	}
}
