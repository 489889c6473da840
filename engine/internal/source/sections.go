package source

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hmarr/codeowners"
)

// A section has rules of which the last that fits decides. GitHub's files are one
// section. In GitLab's, each section adds its owners.
type section struct {
	name  string
	rules codeowners.Ruleset
	// excluded has the patterns that were written with "!".
	excluded codeowners.Ruleset
}

// heading matches "[Name]", "^[Optional]" and "[Name][2]", with the section's default owners after it.
var heading = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\^?\[([^\]]+)\](?:\[\d+\])?(\s.*)?$`) })

// anyOwner also takes what the library's own matchers refuse, such as GitLab's subgroups and names with dots.
var anyOwner = codeowners.WithOwnerMatchers([]codeowners.OwnerMatcher{
	codeowners.OwnerMatchFunc(func(name string) (codeowners.Owner, error) {
		if !strings.Contains(name, "@") {
			return codeowners.Owner{}, codeowners.ErrNoMatch
		}
		// This type prints as it was written.
		return codeowners.Owner{Value: name, Type: codeowners.EmailOwner}, nil
	}),
})

func parseSections(text string) ([]*section, error) {
	current := &section{}
	sections := []*section{current}
	var defaults []codeowners.Owner
	for i, line := range strings.Split(text, "\n") {
		line, isExcluded := strings.CutPrefix(strings.TrimSpace(line), "!")
		head := heading().FindStringSubmatch(line)
		if head != nil {
			// The owners stay in their column, for an error's sake.
			line = strings.Repeat("x", len(line)-len(head[2])) + head[2]
		}
		rules, err := codeowners.ParseFile(strings.NewReader(line), anyOwner)
		switch {
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", i+1, cmp.Or(errors.Unwrap(err), err))
		case len(rules) == 0:
		case rules[0].RawPattern() == "/":
			// As in a .gitignore file it names no path, and the library would panic on it.
		case head != nil:
			at := slices.IndexFunc(sections, func(s *section) bool { return strings.EqualFold(s.name, head[1]) })
			if at < 0 {
				at = len(sections)
				sections = append(sections, &section{name: head[1]})
			}
			current, defaults = sections[at], rules[0].Owners
		case isExcluded:
			current.excluded = append(current.excluded, rules[0])
		default:
			if len(rules[0].Owners) == 0 {
				rules[0].Owners = defaults
			}
			current.rules = append(current.rules, rules[0])
		}
	}
	return sections, nil
}

func (s *section) ownersOf(path string) (names []string) {
	// Matching has no way to fail.
	rule, _ := s.rules.Match(path)
	exclusion, _ := s.excluded.Match(path)
	if rule == nil || exclusion != nil {
		return nil
	}
	for _, owner := range rule.Owners {
		names = append(names, owner.String())
	}
	return names
}
