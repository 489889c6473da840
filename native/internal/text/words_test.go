package text

import "testing"

func TestLeadingNumber(t *testing.T) {
	for s, want := range map[string]int{"": 0, "12 (0xC)": 12, "007": 7, "-1": 0, " 1": 0, "2147483647,": 1<<31 - 1, "2147483648": 0} {
		if got := LeadingNumber(s); got != want {
			t.Errorf("LeadingNumber(%q) = %d, want %d", s, got, want)
		}
	}
}
