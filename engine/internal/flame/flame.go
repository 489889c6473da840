// Package flame counts distinct stacks, and merges them into the tree of a flame graph.
package flame

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/triage/triage/native"
)

const (
	// maxDepth is how many frames of a stack count, from the outermost in.
	maxDepth = 200
	// maxStacks bounds memory. A stack first seen after that counts in the total alone.
	maxStacks = 1 << 20
	// resolution makes a node narrower than this part of the whole too thin to draw.
	resolution = 2000
	// maxNodes bounds the tree, which grows a level at a time.
	maxNodes = 50_000
)

// Stacks counts walks by their functions. The zero value is empty.
type Stacks struct {
	names []string
	ids   map[string]uint32
	// counts is keyed by a stack's ids as varints, outermost first.
	counts  map[string]int
	scratch []byte
}

// A Table is the stored form of Stacks.
type Table struct {
	Names  []string `json:"names"`
	Stacks []Row    `json:"stacks"`
}

// A Row is one distinct stack. Path holds its indexes in Names as varints.
type Row struct {
	Path  []byte `json:"path"`
	Walks int    `json:"walks"`
}

// A Node is a call path.
type Node struct {
	Function string
	Walks    int
	Children []Node
}

// AddDump counts each walk that has a frame to show.
func (s *Stacks) AddDump(d *native.Dump) {
	for i := range d.Walks {
		if path := s.pathOf(d.Walks[i].Frames); len(path) > 0 {
			s.count(path, 1)
		}
	}
}

// Rows returns what AddDump would count, for [Stacks.Add] to count later.
func (s *Stacks) Rows(d *native.Dump) []Row {
	var rows []Row
	position := map[string]int{}
	for i := range d.Walks {
		path := s.pathOf(d.Walks[i].Frames)
		if at, known := position[string(path)]; known {
			rows[at].Walks++
		} else if len(path) > 0 {
			position[string(path)], rows = len(rows), append(rows, Row{slices.Clone(path), 1})
		}
	}
	return rows
}

// Add counts rows that came from s.
func (s *Stacks) Add(rows []Row) {
	for _, row := range rows {
		s.count(row.Path, row.Walks)
	}
}

// pathOf counts direct recursion as one frame. Its result holds until the next call.
func (s *Stacks) pathOf(frames []native.Frame) []byte {
	path, depth, last := s.scratch[:0], 0, ""
	for j := len(frames) - 1; j >= 0 && depth < maxDepth; j-- {
		if f := &frames[j]; !f.Hidden && f.Kind != native.KindRuntime && f.Function != "" && f.Function != last {
			path, depth, last = s.appendName(path, f.Function), depth+1, f.Function
		}
	}
	s.scratch = path
	return path
}

func (s *Stacks) appendName(path []byte, name string) []byte {
	id, known := s.ids[name]
	if !known {
		if s.ids == nil {
			s.ids = map[string]uint32{}
		}
		id, name = uint32(len(s.names)), strings.Clone(name)
		s.ids[name], s.names = id, append(s.names, name)
	}
	return binary.AppendUvarint(path, uint64(id))
}

func (s *Stacks) count(path []byte, walks int) {
	if s.counts == nil {
		s.counts = map[string]int{}
	}
	if len(s.counts) >= maxStacks && s.counts[string(path)] == 0 {
		path = nil
	}
	s.counts[string(path)] += walks
}

// Table returns the stacks in a fixed order.
func (s *Stacks) Table() Table {
	table := Table{Names: s.names}
	for _, path := range slices.Sorted(maps.Keys(s.counts)) {
		table.Stacks = append(table.Stacks, Row{[]byte(path), s.counts[path]})
	}
	return table
}

// Adopt returns a table's rows as if they came from s, or false if the table is damaged.
func (s *Stacks) Adopt(table Table) ([]Row, bool) {
	var rows []Row
	for _, row := range table.Stacks {
		var path []byte
		for rest := row.Path; len(rest) > 0; {
			id, n := binary.Uvarint(rest)
			if n <= 0 || id >= uint64(len(table.Names)) {
				return nil, false
			}
			path, rest = s.appendName(path, table.Names[id]), rest[n:]
		}
		rows = append(rows, Row{path, row.Walks})
	}
	return rows, true
}

// Tree returns the root, with children in the order of their names.
func (s *Stacks) Tree() Node {
	type branch struct {
		node *Node
		rows []Row
	}
	root := Node{}
	var rows []Row
	for path, walks := range s.counts {
		rows = append(rows, Row{[]byte(path), walks})
		root.Walks += walks
	}
	nodes := 0
	for queue := []branch{{&root, rows}}; len(queue) > 0 && nodes < maxNodes; queue = queue[1:] {
		parent := queue[0].node
		byName, walks := map[string][]Row{}, map[string]int{}
		for _, row := range queue[0].rows {
			if id, n := binary.Uvarint(row.Path); n > 0 {
				name := s.names[id]
				byName[name], walks[name] = append(byName[name], Row{row.Path[n:], row.Walks}), walks[name]+row.Walks
			}
		}
		queue[0].rows = nil
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			if walks[name] > root.Walks/resolution {
				parent.Children = append(parent.Children, Node{Function: name, Walks: walks[name]})
			}
		}
		nodes += len(parent.Children)
		for i := range parent.Children {
			queue = append(queue, branch{&parent.Children[i], byName[parent.Children[i].Function]})
		}
	}
	return root
}
