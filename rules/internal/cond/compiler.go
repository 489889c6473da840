package cond

import (
	"fmt"
	"slices"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
)

// A condition past one of these limits is refused at load.
const (
	maxNodes     = 10_000
	maxDepth     = 100
	maxLoopDepth = 4
)

// maxMistakes is how many mistakes of one condition or template are reported.
const maxMistakes = 100

// A Note is a mistake or a warning. Offset counts characters of the source.
type Note struct {
	Offset  int
	Message string
}

// A Compiler makes the conditions and templates of one rule set. It is not safe
// for concurrent use, but what it makes is.
type Compiler struct {
	// Plain leaves everything to expr's machine, with nothing lowered or
	// remembered. Tests hold the tuned path against it.
	Plain bool

	lib               *builtins.Library
	walk, dump, frame *builtins.Type
	fields            map[*builtins.Field]*field
	empty             map[*builtins.Type]*builtins.Field
	parsed            map[string]ast.Node
	// shapes holds the trees that expr has checked, with their constants left out.
	shapes    map[string]bool
	shape     []byte
	functions conf.FunctionsTable
	slots     map[step]*slot
	memos     int32
	accounts  int32
}

// NewCompiler returns a compiler for the fields, enums and functions of lib.
func NewCompiler(lib *builtins.Library) *Compiler {
	return &Compiler{
		lib: lib, walk: lib.Type("walk"), dump: lib.Type("dump"), frame: lib.Type("frame"), empty: emptyFields(lib),
		fields: map[*builtins.Field]*field{}, shapes: map[string]bool{}, functions: bridges(), slots: map[step]*slot{},
	}
}

// A Condition is a compiled "when".
type Condition struct {
	compiler *Compiler
	root     *node
	account  int32
	warnings []Note

	lower sync.Once
	holds func(*Env) bool
	// explained maps each part that has been explained to its func(*Env) any.
	explained sync.Map
}

// Condition compiles source. It returns nil and every mistake if there are any.
func (c *Compiler) Condition(source string) (*Condition, []Note) {
	k := checker{Compiler: c}
	root := k.compile(source, true)
	if len(k.mistakes) > 0 {
		return nil, k.mistakes
	}
	return &Condition{compiler: c, root: root, account: c.newAccount(), warnings: k.warnings}, nil
}

func (c *Compiler) newAccount() int32 {
	c.accounts++
	return c.accounts - 1
}

// compile takes source through every stage that can find a mistake.
func (k *checker) compile(source string, isTest bool) *node {
	tree := k.parsed[source]
	if tree == nil {
		var mistake Note
		tree, mistake = parse(source)
		if tree == nil {
			k.mistakes = append(k.mistakes, mistake)
			return &node{}
		}
	}
	root := k.check(tree)
	if isTest {
		root = k.asTest(root, "a condition")
	}
	if len(k.mistakes) > 0 {
		slices.SortStableFunc(k.mistakes, func(a, b Note) int { return a.Offset - b.Offset })
		return root
	}
	k.shape = root.appendKey(k.shape[:0], true)
	if !k.shapes[string(k.shape)] {
		if _, _, err := k.checked(root); err != nil {
			k.mistakes = append(k.mistakes, noteOf(err))
			return root
		}
		k.shapes[string(k.shape)] = true
	}
	if !k.Plain {
		k.plan(root, false, false)
	}
	return root
}

// plan picks the parts to remember: those that stay the same from item to item
// of a loop, or from walk to walk of a dump. Without that they would cost the
// square of the input.
func (c *Compiler) plan(n *node, inLoop, inDumpMemo bool) {
	if n.effort == trivial {
		return
	}
	if ofDump := n.uses == 0; n.closed() && (inLoop || ofDump && !inDumpMemo) {
		if n.memo == 0 {
			c.memos++
			n.memo = c.memos
		}
		n.inLoop = n.inLoop || inLoop
		inLoop, inDumpMemo = false, ofDump
	}
	for i, arg := range n.args {
		c.plan(arg, inLoop || n.op == opLoop && i == 1, inDumpMemo)
	}
}

// Holds evaluates the condition on e's walk. A condition that has used up its
// steps on this dump fails once, and is false for the dump's other walks.
func (c *Condition) Holds(e *Env) (holds bool, err error) {
	c.lower.Do(func() {
		if c.compiler.Plain {
			c.holds = machineAs[bool](c.compiler, c.root)
		} else {
			c.holds = c.compiler.test(c.root)
		}
	})
	if !e.open(c.account) {
		return false, nil
	}
	defer e.close(c.account, &err)
	return c.holds(e) && e.err == nil, nil
}

// Key is equal for conditions that differ only in spelling or in order.
func (c *Condition) Key() string { return c.root.key() }

// UsesFinally reports whether the condition names the frame type FINALLY.
func (c *Condition) UsesFinally() bool {
	found := false
	c.root.each(func(n *node) {
		found = found || n.op == opConst && (n.value == native.FrameFinally.String() || n.typ.kind == enumKind && n.typ.toGo(n.value) == native.FrameFinally)
	})
	return found
}

func note(n ast.Node, format string, args ...any) Note {
	return Note{n.Location().From, fmt.Sprintf(format, args...)}
}
