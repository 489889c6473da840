package yamldoc

import (
	"bytes"
	"slices"
	"sync"

	"go.yaml.in/yaml/v4"
)

// minPiece is how many bytes are worth a goroutine.
const minPiece = 16 << 10

// parseInPieces parses a large file that ends in a long list on several cores,
// since nothing else can start until the rules have loaded. It cuts the list
// before some of its items. A cut inside quotes or brackets, or between an anchor
// and its alias, makes a piece invalid; then, as for any file of another form, it
// returns nil and the file is parsed whole.
func parseInPieces(text []byte, most int) *yaml.Node {
	pieces, indent := cutList(text, min(most, len(text)/minPiece))
	if len(pieces) < 2 {
		return nil
	}
	roots := make([]*yaml.Node, len(pieces))
	var workers sync.WaitGroup
	linesBefore := 0
	for i, piece := range pieces {
		shift := linesBefore
		linesBefore += bytes.Count(piece, []byte("\n"))
		workers.Go(func() {
			if first, second, err := parseStream(piece); err == nil && first != nil && second == nil {
				roots[i] = first.Content[0]
				moveDown(roots[i], shift)
			}
		})
	}
	workers.Wait()
	if slices.Contains(roots, nil) || roots[0].Kind != yaml.MappingNode || len(roots[0].Content) == 0 {
		return nil
	}
	roots = slices.Insert(roots, 1, roots[0].Content[len(roots[0].Content)-1])
	for _, list := range roots[1:] {
		if list.Kind != yaml.SequenceNode || list.Style != 0 || list.Anchor != "" || list.Column != indent+1 {
			return nil
		}
	}
	for _, list := range roots[2:] {
		roots[1].Content = append(roots[1].Content, list.Content...)
	}
	return &yaml.Node{Kind: yaml.DocumentNode, Content: roots[:1]}
}

// cutList cuts text into about count pieces, before lines that start as the first rule does.
func cutList(text []byte, count int) (pieces [][]byte, indent int) {
	// YAML counts a lone CR and three other characters as line ends too.
	if count < 2 || bytes.Count(text, []byte("\r")) != bytes.Count(text, []byte("\r\n")) ||
		bytes.Contains(text, []byte("\u0085")) || bytes.Contains(text, []byte("\u2028")) || bytes.Contains(text, []byte("\u2029")) {
		return nil, 0
	}
	_, list, _ := bytes.Cut(text, []byte("\nrules:"))
	for line := range bytes.Lines(list) {
		if item := bytes.TrimLeft(line, " "); bytes.HasPrefix(item, []byte("- ")) {
			indent = len(line) - len(item)
			break
		}
	}
	mark := slices.Concat([]byte("\n"), bytes.Repeat([]byte(" "), indent), []byte("- "))
	for ; count > 1; count-- {
		from := len(text) / count
		at := bytes.Index(text[from:], mark)
		if at < 0 {
			break
		}
		pieces, text = append(pieces, text[:from+at+1]), text[from+at+1:]
	}
	return append(pieces, text), indent
}

func moveDown(n *yaml.Node, lines int) {
	n.Line += lines
	for _, child := range n.Content {
		moveDown(child, lines)
	}
}
