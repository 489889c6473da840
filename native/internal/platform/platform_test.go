package platform

import "testing"

func TestNames(t *testing.T) {
	for i, c := range []struct{ got, want string }{
		{OS("(Windows Server 2019 10.0)"), "windows"},
		{OS("Mac OS X 14.1"), "darwin"},
		{OS("bsd-aarch64"), "darwin"},
		{OS("FreeBSD 14"), "freebsd"},
		{OS("Linux 4.4.0-Microsoft"), "linux"},
		{OS("z/OS 02.04.00"), "zos"},
		{OS("twin peaks"), ""},
		{Arch("linux-ppc64le"), "ppc64le"},
		{Arch("x86_64"), "amd64"},
		{Arch("Windows XP x86-32"), "386"},
		{Arch("warm"), ""},
		{BaseName(`C:\a/b\c.dll`), "c.dll"},
		{HexAddress("00007ff8`0000000A"), "0x7ff80000000a"},
		{HexAddress("0X0"), "0x0"},
		{HexAddress("0x"), ""},
		{Signal(7, "linux"), "SIGBUS"},
		{Signal(10, "darwin"), "SIGBUS"},
		{Signal(10, ""), ""},
		{Signal(3, "zos"), "SIGABRT"},
		{Signal(-0x3ffffffb, "windows"), "SIGSEGV"},
		{SignalCode("SIGBUS", 2, "linux"), "BUS_ADRERR"},
		{SignalCode("SIGILL", -6, "linux"), "SI_TKILL"},
		{SignalCode("SIGSEGV", 50, "aix"), "SEGV_MAPERR"},
		{SignalCode("SIGFPE", 7, "darwin"), "FPE_INTDIV"},
		{SignalCode("SIGSEGV", 1, ""), ""},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got %q, want %q", i, c.got, c.want)
		}
	}
}
