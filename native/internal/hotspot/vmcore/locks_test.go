package vmcore_test

import (
	"fmt"
	"testing"

	"github.com/triage/triage/native/internal/hotspot/vmcore/vmtest"
)

func TestLocks(t *testing.T) {
	onEach(t, func(t *testing.T, vm *vmtest.VM) {
		run := vm.Method("shop/Cart.run")
		start := func(name string) *vmtest.Thread { return vm.Thread(name).Interpret(run, 0) }
		a, b, c := start("a"), start("b"), start("c")
		stock, cart := vm.Object("shop/Stock"), vm.Class("shop/Cart")
		stockMonitor, till := vm.Monitor(stock, b.Owner()), vm.Lock(a.Object)
		a.Contend(stockMonitor)
		b.Contend(vm.Monitor(cart.Mirror, c.LockLightly(cart.Mirror)))
		c.Park(till)
		start("behind").Contend(stockMonitor)
		start("idle").Wait(stockMonitor)
		start("loading").AwaitClass(cart, a)

		named := func(class string, object uint64) string { return fmt.Sprintf("%s@0x%016x", class, object) }
		want := map[string]string{
			"a":       "BLOCKED " + named("shop.Stock", stock) + " b true",
			"b":       "BLOCKED " + named("java.lang.Class for shop.Cart", cart.Mirror) + " c true",
			"c":       "WAITING " + named("java.util.concurrent.locks.ReentrantLock$Sync", till) + " a true",
			"behind":  "BLOCKED " + named("shop.Stock", stock) + " b false",
			"idle":    "WAITING " + named("shop.Stock", stock) + "  false",
			"loading": "RUNNABLE Class initialization monitor for shop.Cart a false",
		}
		if !vm.Old {
			v := vm.Virtual("virtual").Freeze(func(t *vmtest.Thread) { t.Interpret(run, 0) })
			v.Contend(stockMonitor)
			start("behind virtual").Contend(vm.Monitor(stock, v.Number))
			want["virtual"], want["behind virtual"] = want["behind"], "BLOCKED "+named("shop.Stock", stock)+" virtual false"
		}
		d := dumpOf(t, vm)
		for name, want := range want {
			w := find(t, d, name)
			if got := fmt.Sprint(w.State, " ", w.Lock, " ", w.BlockedBy, " ", w.Deadlocked); got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
		if got := find(t, d, "a").BlockedByID; got != fmt.Sprintf("0x%016x", b.Address) || d.Problems != nil {
			t.Errorf("a is blocked by %s; the problems are %q", got, d.Problems)
		}
	})
}
