package tally

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
)

const (
	// maxFlameDepth is how many frames of a stack count, from the outermost in.
	maxFlameDepth = 200
	// maxStacks bounds memory. A stack first seen after that counts in the total alone.
	maxStacks = 1 << 20
	// flameResolution makes a node narrower than this part of the whole too thin to draw.
	flameResolution = 2000
	// maxFlameNodes bounds the tree, which grows a level at a time. Thin nodes, which a
	// search may want, have as many again to themselves.
	maxFlameNodes = 50_000
)

// stacks counts walks by their functions. The zero value is empty.
type stacks struct {
	names []string
	ids   map[string]uint32
	// counts is keyed by a stack's ids as varints, outermost first.
	counts  map[string]int
	scratch []byte
}

// A stackTable is the stored form of stacks.
type stackTable struct {
	Names  []string             `json:"names"`
	Stacks []outcome.StackCount `json:"stacks"`
}

// A FlameNode is a call path.
type FlameNode struct {
	Function string
	Walks    int
	Children []FlameNode
}

// addDump counts each walk that has a frame to show.
func (s *stacks) addDump(d *native.Dump) {
	for i := range d.Walks {
		if path := s.pathOf(d.Walks[i].Frames); len(path) > 0 {
			s.count(path, 1)
		}
	}
}

// rows returns what addDump would count, for add to count later.
func (s *stacks) rows(d *native.Dump) []outcome.StackCount {
	var rows []outcome.StackCount
	position := map[string]int{}
	for i := range d.Walks {
		path := s.pathOf(d.Walks[i].Frames)
		if at, known := position[string(path)]; known {
			rows[at].Walks++
		} else if len(path) > 0 {
			position[string(path)], rows = len(rows), append(rows, outcome.StackCount{Path: slices.Clone(path), Walks: 1})
		}
	}
	return rows
}

// add counts rows that came from s.
func (s *stacks) add(rows []outcome.StackCount) {
	for _, row := range rows {
		s.count(row.Path, row.Walks)
	}
}

// pathOf counts direct recursion as one frame. Its result holds until the next call.
func (s *stacks) pathOf(frames []native.Frame) []byte {
	path, depth, last := s.scratch[:0], 0, ""
	for j := len(frames) - 1; j >= 0 && depth < maxFlameDepth; j-- {
		if f := &frames[j]; !f.Hidden && f.Kind != native.KindRuntime && f.Function != "" && f.Function != last {
			path, depth, last = s.appendName(path, f.Function), depth+1, f.Function
		}
	}
	s.scratch = path
	return path
}

func (s *stacks) appendName(path []byte, name string) []byte {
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

func (s *stacks) count(path []byte, walks int) {
	if s.counts == nil {
		s.counts = map[string]int{}
	}
	if len(s.counts) >= maxStacks && s.counts[string(path)] == 0 {
		path = nil
	}
	s.counts[string(path)] += walks
}

// table returns the stacks in a fixed order.
func (s *stacks) table() stackTable {
	table := stackTable{Names: s.names}
	for _, path := range slices.Sorted(maps.Keys(s.counts)) {
		table.Stacks = append(table.Stacks, outcome.StackCount{Path: []byte(path), Walks: s.counts[path]})
	}
	return table
}

// adopt returns a table's rows as if they came from s, or false if the table is damaged.
func (s *stacks) adopt(table stackTable) ([]outcome.StackCount, bool) {
	var rows []outcome.StackCount
	for _, row := range table.Stacks {
		var path []byte
		for rest := row.Path; len(rest) > 0; {
			id, n := binary.Uvarint(rest)
			if n <= 0 || id >= uint64(len(table.Names)) {
				return nil, false
			}
			path, rest = s.appendName(path, table.Names[id]), rest[n:]
		}
		rows = append(rows, outcome.StackCount{Path: path, Walks: row.Walks})
	}
	return rows, true
}

// tree returns the root, with children in the order of their names, and how many walks are cut short in it.
func (s *stacks) tree() (root FlameNode, leftOut int) {
	type branch struct {
		node *FlameNode
		rows []outcome.StackCount
	}
	var rows []outcome.StackCount
	for path, walks := range s.counts {
		rows = append(rows, outcome.StackCount{Path: []byte(path), Walks: walks})
		root.Walks += walks
	}
	leftOut = s.counts[""]
	var wide, thin int
	for queue := []branch{{&root, rows}}; len(queue) > 0; queue = queue[1:] {
		parent := queue[0].node
		byName, walks := map[string][]outcome.StackCount{}, map[string]int{}
		for _, row := range queue[0].rows {
			if id, n := binary.Uvarint(row.Path); n > 0 {
				name := s.names[id]
				byName[name], walks[name] = append(byName[name], outcome.StackCount{Path: row.Path[n:], Walks: row.Walks}), walks[name]+row.Walks
			}
		}
		queue[0].rows = nil
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			nodes := &thin
			if walks[name] > root.Walks/flameResolution {
				nodes = &wide
			}
			if *nodes == maxFlameNodes {
				leftOut += walks[name]
				continue
			}
			*nodes++
			parent.Children = append(parent.Children, FlameNode{Function: name, Walks: walks[name]})
		}
		for i := range parent.Children {
			queue = append(queue, branch{&parent.Children[i], byName[parent.Children[i].Function]})
		}
	}
	return root, leftOut
}
