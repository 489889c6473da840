package builtins

import "testing"

func BenchmarkStandard(b *testing.B) {
	for b.Loop() {
		Standard()
	}
}
