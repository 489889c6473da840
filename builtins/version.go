package builtins

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// CompareVersions returns -1, 0 or 1 as a is older than, the same as or newer
// than b. It reports false if either is no version.
//
// It reads 0.60.0, 21.0.7+6, 1.8.0_392-b08, 8u392 and 10.0.0-rc.1.25451, after
// an optional prefix such as "v" or "openj9-". Missing numbers are zeros. A
// pre-release comes before its release, and build numbers count only where both
// versions have one.
func CompareVersions(a, b string) (int, bool) {
	first, second := parseVersion(a), parseVersion(b)
	if first == nil || second == nil {
		return 0, false
	}
	return first.compare(second), true
}

type version struct {
	numbers []int
	// update is set for Java 8's notations, in which 1.8.0_392 is 8.0.392.
	update bool
	// stage orders the kinds of pre-release, and stageNumbers those of one kind.
	stage        int
	stageNumbers []int
	build        []int
}

const released = 7

func stageOf(word string) int {
	switch word {
	case "dev", "snapshot", "internal", "nightly":
		return 1
	case "alpha":
		return 2
	case "beta", "ea":
		return 3
	case "m", "milestone":
		return 4
	case "pre", "preview":
		return 5
	case "rc", "cr":
		return 6
	}
	return released
}

// parseVersion returns nil for text that is no version.
func parseVersion(text string) *version {
	text = strings.ToLower(strings.TrimSpace(text))
	for _, prefix := range [...]string{"openj9-", "jdk-", "jdk", "v"} {
		text = strings.TrimPrefix(text, prefix)
	}
	v := &version{stage: released}
	v.numbers, text = cutNumbers(text)
	if v.numbers == nil {
		return nil
	}
	if strings.HasPrefix(text, "_") || strings.HasPrefix(text, "u") {
		var update []int
		update, text = cutNumbers(text[1:])
		if update == nil {
			return nil
		}
		if len(v.numbers) == 1 {
			v.numbers = append(v.numbers, 0)
		}
		v.numbers, v.update = append(v.numbers, update...), true
	}
	if text != "" && !strings.ContainsRune("-+ ", rune(text[0])) {
		// Only a pre-release may follow without a separator: "0.60.x" is no version.
		if word, _ := cutWord(strings.TrimPrefix(text, ".")); stageOf(word) == released {
			return nil
		}
	}
	text, build, _ := strings.Cut(text, "+")
	v.build, _ = cutNumbers(build)
	word, rest := cutWord(strings.TrimLeft(text, "-."))
	numbers, _ := cutNumbers(strings.TrimLeft(rest, "-."))
	v.stage = stageOf(word)
	if v.stage != released {
		v.stageNumbers = numbers
	} else if word == "b" {
		v.build = numbers
	}
	return v
}

func requireVersion(text string) (*version, error) {
	if v := parseVersion(text); v != nil {
		return v, nil
	}
	return nil, fmt.Errorf("%.60q is no version; write one such as \"0.60.0\", \"21.0.7+6\" or \"1.8.0_392\"", text)
}

// cutNumbers splits off the dotted numbers that text starts with.
func cutNumbers(text string) (numbers []int, rest string) {
	rest = text
	for {
		after := strings.TrimLeft(text, "0123456789")
		n, err := strconv.Atoi(text[:len(text)-len(after)])
		if err != nil {
			return numbers, rest
		}
		numbers, rest = append(numbers, n), after
		var more bool
		text, more = strings.CutPrefix(after, ".")
		if !more {
			return numbers, rest
		}
	}
}

func cutWord(text string) (word, rest string) {
	rest = strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyz")
	return text[:len(text)-len(rest)], rest
}

func (v *version) compare(other *version) int {
	a, b := v.numbers, other.numbers
	if v.update || other.update {
		a, b = javaNumbers(a), javaNumbers(b)
	}
	order := cmp.Or(compareNumbers(a, b), cmp.Compare(v.stage, other.stage), slices.Compare(v.stageNumbers, other.stageNumbers))
	if order == 0 && v.build != nil && other.build != nil {
		return compareNumbers(v.build, other.build)
	}
	return order
}

func javaNumbers(numbers []int) []int {
	if len(numbers) > 1 && numbers[0] == 1 {
		return numbers[1:]
	}
	return numbers
}

func compareNumbers(a, b []int) int {
	trimZeros := func(numbers []int) []int {
		for len(numbers) > 0 && numbers[len(numbers)-1] == 0 {
			numbers = numbers[:len(numbers)-1]
		}
		return numbers
	}
	return slices.Compare(trimZeros(a), trimZeros(b))
}

func versionAtLeast(text string, limit *version) bool {
	v := parseVersion(text)
	return v != nil && v.compare(limit) >= 0
}

func versionBefore(text string, limit *version) bool {
	v := parseVersion(text)
	return v != nil && v.compare(limit) < 0
}
