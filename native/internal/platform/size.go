package platform

import (
	"math"
	"strconv"
	"strings"
)

// LeadingSize returns the bytes in a size that starts s, such as "512m", "4027704 kB" or
// "4,800,301 bytes". It gives 0 for no size, and for the huge one that stands for no limit.
func LeadingSize(s string) int64 {
	s = strings.TrimSpace(s)
	unit := strings.TrimLeft(s, "0123456789,")
	n, err := strconv.ParseInt(strings.ReplaceAll(s[:len(s)-len(unit)], ",", ""), 10, 64)
	shift := 0
	unit = strings.TrimPrefix(unit, " ")
	if unit != "" {
		shift = 10 * (1 + strings.IndexByte("kmgt", unit[0]|0x20))
	}
	if err != nil || n >= math.MaxInt64/8>>shift {
		return 0
	}
	return n << shift
}
