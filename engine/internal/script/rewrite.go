package script

import (
	"slices"

	"go.starlark.net/syntax"
)

// rewrite routes operators through the guards. No value can hook into them:
// the interpreter calls values of two types unequal without asking either, and
// allocates whatever a repetition needs.
func rewrite(stmts []syntax.Stmt) {
	for _, stmt := range stmts {
		switch s := stmt.(type) {
		case *syntax.AssignStmt:
			rewriteAssignment(s)
		case *syntax.DefStmt:
			rewriteArguments(s.Params)
			rewrite(s.Body)
		case *syntax.ExprStmt:
			rewriteEach(&s.X)
		case *syntax.IfStmt:
			rewriteEach(&s.Cond)
			rewrite(s.True)
			rewrite(s.False)
		case *syntax.ForStmt:
			rewriteEach(&s.X)
			rewrite(s.Body)
		case *syntax.WhileStmt:
			rewriteEach(&s.Cond)
			rewrite(s.Body)
		case *syntax.ReturnStmt:
			rewriteEach(&s.Result)
		}
	}
}

func rewriteAssignment(s *syntax.AssignStmt) {
	rewriteEach(&s.RHS)
	if target, ok := s.LHS.(*syntax.IndexExpr); ok {
		rewriteEach(&target.X, &target.Y)
	}
	switch {
	case s.Op == syntax.PLUS_EQ && !isLiteral(s.RHS):
		s.RHS = guardCall(sizedName, s.OpPos, s.RHS)
	case s.Op == syntax.STAR_EQ:
		s.RHS = guardCall(factorName, s.OpPos, s.RHS)
	}
}

func rewriteEach(exprs ...*syntax.Expr) {
	for _, e := range exprs {
		*e = rewritten(*e)
	}
}

func rewriteList(list []syntax.Expr) {
	for i := range list {
		list[i] = rewritten(list[i])
	}
}

// rewriteArguments leaves "name =" as it is, in a call and in a def.
func rewriteArguments(args []syntax.Expr) {
	for i, arg := range args {
		if named, ok := arg.(*syntax.BinaryExpr); ok && named.Op == syntax.EQ {
			rewriteEach(&named.Y)
		} else {
			args[i] = rewritten(arg)
		}
	}
}

func rewritten(expr syntax.Expr) syntax.Expr {
	switch e := expr.(type) {
	case *syntax.BinaryExpr:
		return rewrittenBinary(e)
	case *syntax.CallExpr:
		return rewrittenCall(e)
	case *syntax.IndexExpr:
		rewriteEach(&e.X, &e.Y)
		e.X = guardCall(indexedName, e.Lbrack, e.X)
	case *syntax.Comprehension:
		return rewrittenComprehension(e)
	case *syntax.LambdaExpr:
		rewriteArguments(e.Params)
		rewriteEach(&e.Body)
	case *syntax.CondExpr:
		rewriteEach(&e.Cond, &e.True, &e.False)
	case *syntax.SliceExpr:
		rewriteEach(&e.X, &e.Lo, &e.Hi, &e.Step)
	case *syntax.DictEntry:
		rewriteEach(&e.Key, &e.Value)
	case *syntax.DictExpr:
		rewriteList(e.List)
	case *syntax.ListExpr:
		rewriteList(e.List)
	case *syntax.TupleExpr:
		rewriteList(e.List)
	case *syntax.DotExpr:
		rewriteEach(&e.X)
	case *syntax.ParenExpr:
		rewriteEach(&e.X)
	case *syntax.UnaryExpr:
		rewriteEach(&e.X)
	}
	return expr
}

func rewrittenComprehension(e *syntax.Comprehension) syntax.Expr {
	for _, clause := range e.Clauses {
		switch c := clause.(type) {
		case *syntax.ForClause:
			rewriteEach(&c.X)
		case *syntax.IfClause:
			rewriteEach(&c.Cond)
		}
	}
	parts := []*syntax.Expr{&e.Body}
	if entry, ok := e.Body.(*syntax.DictEntry); ok {
		parts = []*syntax.Expr{&entry.Key, &entry.Value}
	}
	collects := false
	for _, part := range parts {
		builds := mayBuild(*part)
		rewriteEach(part)
		if builds {
			*part, collects = guardCall(collectName, e.Lbrack, *part), true
		}
	}
	if !collects {
		return e
	}
	return guardCall(collectedName, e.Lbrack, guardCall(collectingName, e.Lbrack), e)
}

// mayBuild is false for an expression whose value is small, or exists already.
func mayBuild(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Ident, *syntax.DotExpr, *syntax.Literal:
		return false
	case *syntax.BinaryExpr:
		return !slices.Contains(comparisons[:], e.Op)
	}
	return true
}

func rewrittenBinary(e *syntax.BinaryExpr) syntax.Expr {
	rewriteEach(&e.X, &e.Y)
	switch {
	case slices.Contains(comparisons[:], e.Op):
		return guardCall(comparisonName(e.Op), e.OpPos, e.X, e.Y)
	case e.Op == syntax.STAR:
		return guardCall(multiplyName, e.OpPos, e.X, e.Y)
	case e.Op == syntax.PLUS && !isLiteral(e.X) && !isLiteral(e.Y), e.Op == syntax.PERCENT && !isLiteral(e.Y):
		return guardCall(sizedName, e.OpPos, e)
	}
	return e
}

func rewrittenCall(e *syntax.CallExpr) syntax.Expr {
	rewriteEach(&e.Fn)
	rewriteArguments(e.Args)
	switch fn := e.Fn.(type) {
	case *syntax.DotExpr:
		if slices.Contains(guardedMethods[:], fn.Name.Name) {
			return guardCall(methodName, e.Lparen, append([]syntax.Expr{fn}, e.Args...)...)
		}
	case *syntax.Ident:
		if fn.Name == "str" || fn.Name == "repr" {
			return guardCall(sizedName, e.Lparen, e)
		}
	}
	return e
}

func isLiteral(e syntax.Expr) bool {
	_, ok := e.(*syntax.Literal)
	return ok
}

func guardCall(name string, pos syntax.Position, args ...syntax.Expr) *syntax.CallExpr {
	return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: pos, Name: name}, Lparen: pos, Args: args, Rparen: pos}
}
