package builtins

import (
	"fmt"
	"regexp"
	"strings"
)

// regexpGroups returns the groups of the first match, or the whole match if the expression has no group.
func regexpGroups(text string, expression *regexp.Regexp) []string {
	groups := expression.FindStringSubmatch(text)
	if len(groups) > 1 {
		return groups[1:]
	}
	return groups
}

func regexpFind(text string, expression *regexp.Regexp) string {
	if groups := regexpGroups(text, expression); groups != nil {
		return groups[0]
	}
	return ""
}

// maxReplacedBytes bounds what regexpReplace puts in, which can be the product of its arguments' sizes.
const maxReplacedBytes = 64 << 20

func regexpReplace(text string, expression *regexp.Regexp, with string) (string, error) {
	if (len(text)+1)*len(with) > maxReplacedBytes {
		size, groups := 0, strings.Count(with, "$")
		expression.ReplaceAllStringFunc(text, func(match string) string {
			size += len(with) + groups*len(match)
			return ""
		})
		if size > maxReplacedBytes {
			return "", fmt.Errorf("the replacements are over the limit of %d MiB", maxReplacedBytes>>20)
		}
	}
	return expression.ReplaceAllString(text, with), nil
}
