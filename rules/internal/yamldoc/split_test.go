package yamldoc

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func describeTree(b *strings.Builder, n *yaml.Node) {
	n = Resolve(n)
	fmt.Fprintf(b, "%d:%d %v %v %s %q %q [", n.Line, n.Column, n.Kind, n.Style, n.Tag, n.Value, n.LineComment)
	for _, child := range n.Content {
		describeTree(b, child)
	}
	b.WriteString("]\n")
}

func TestPiecesParseAsTheWholeDoes(t *testing.T) {
	const head = "version: 1\nrules:\n"
	many := func(item string) string { return strings.Repeat(item, 4*minPiece/len(item)) }
	rule := "  - id: a # why\n    when: |+\n      - x\n\n  # next\n    tests:\n    - match: {}\n"
	for name, test := range map[string]struct {
		text  string
		isCut bool
	}{
		"plain":              {head + many(rule), true},
		"CRLF":               {strings.ReplaceAll(head+many(rule), "\n", "\r\n"), true},
		"no indent":          {head + many("- id: a\n  when: b\n"), true},
		"a key after":        {head + many(rule) + "x: 1\n", false},
		"a key between":      {head + rule + "x:\n" + many(rule), true},
		"a list in a list":   {head + rule + "x:\n- y:\n" + many(rule), false},
		"inside quotes":      {head + "  - \"" + many("a\n  - b\n") + "  \"\n", false},
		"inside a block":     {head + rule + "x: |\n" + many(rule), false},
		"an alias far below": {head + "  - &a x\n" + many(rule) + "  - *a\n", false},
		"a second document":  {head + many(rule) + "---\n" + rule, false},
		"a lone CR":          {head + "  - a\r  - b\n" + many(rule), false},
	} {
		cut := parseInPieces([]byte(test.text), 3)
		if (cut != nil) != test.isCut {
			t.Errorf("%s: cut is %v", name, cut != nil)
		}
		if cut == nil {
			continue
		}
		whole, _, err := parseStream([]byte(test.text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got, want strings.Builder
		describeTree(&got, cut.Content[0])
		if describeTree(&want, whole.Content[0]); got.String() != want.String() {
			t.Errorf("%s: the trees differ", name)
		}
	}
}
