package text

import (
	"regexp"
	"testing"

	"github.com/triage/triage/native"
)

func TestAUsersStartIsFoundByItsLiterals(t *testing.T) {
	const log = "up\nkErNeL OOPS here\nfatal error: x\npanic: y\nE12 z\nÉCHEC total\ndown\n"
	for pattern, want := range map[string]struct {
		dumps     int
		everyLine bool
	}{
		`(?i)kernel oops`:        {1, false},
		`^(panic|fatal error): `: {2, false},
		`(?i)échec|FATAL`:        {2, false},
		`(panic: )?fatal`:        {1, false},
		`panic|^E\d+`:            {2, true},
	} {
		read := func([]string) ([]*native.Dump, error) { return []*native.Dump{{}}, nil }
		format := UserFormat([]LineFormat{{Start: regexp.MustCompile(pattern), Read: read}})
		if dumps, _ := ReadAll([]byte(log), format); len(dumps) != want.dumps || format.EveryLine != want.everyLine {
			t.Errorf("%s: got %d dumps, and EveryLine is %v", pattern, len(dumps), format.EveryLine)
		}
	}
}
