package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

// mutant is one small change of the operator. All are built into one binary, in which a variable switches one on.
type mutant struct {
	id               int
	file             string
	line             int
	function, change string
	kind             kind
}

type kind int

const (
	mechanical kind = iota
	plantedBug
	harmless
)

func (m mutant) String() string {
	return fmt.Sprintf("%5d  %s:%d (%s): %s", m.id, m.file, m.line, m.function, m.change)
}

var (
	// The gate must pass over a change of what the operator only says.
	onlySays = regexp.MustCompile(`^(\w+\.)*(log|logger|setupLog|Log|Recorder|recorder)\.|^ctrl\.LoggerFrom\(`)
	// Whether a call failed is not mutated: most calls go to a cache that cannot fail.
	errorTest = regexp.MustCompile(`^\w*[eE]rr\w* [!=]= nil$`)
	opposites = map[token.Token]token.Token{
		token.LSS: token.LEQ, token.LEQ: token.LSS, token.GTR: token.GEQ, token.GEQ: token.GTR, token.SUB: token.ADD, token.MUL: token.ADD,
	}
)

// mutator wraps parts of one file in calls of Pick, and keeps every line at its number.
type mutator struct {
	name, code, function string
	positions            *token.FileSet
	mutants              []mutant
	insertions           []insertion
}

type insertion struct {
	at int
	// These order those of one place: ends before starts, and the outer around the inner.
	span, id int
	text     string
}

// mutate returns a file with all its mutants built in, and adds them to the list.
func mutate(name, code string, mutants []mutant) (string, []mutant, error) {
	m := &mutator{name: name, code: code, positions: token.NewFileSet(), mutants: mutants}
	file, err := parser.ParseFile(m.positions, name, code, parser.SkipObjectResolution)
	if err != nil {
		return "", nil, err
	}
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
			m.function = function.Name.Name
			ast.PreorderStack(function.Body, nil, m.visit)
		}
	}
	if err := m.plant(); err != nil {
		return "", nil, err
	}
	imported := insertion{at: m.offset(file.Name.End()), text: fmt.Sprintf("; import %q", module+"/"+switchDir)}
	m.insertions = append(m.insertions, imported)
	slices.SortFunc(m.insertions, func(a, b insertion) int { return cmp.Or(a.at-b.at, a.span-b.span, a.id-b.id) })
	var mutated strings.Builder
	done := 0
	for _, next := range m.insertions {
		mutated.WriteString(code[done:next.at] + next.text)
		done = next.at
	}
	return mutated.String() + code[done:], m.mutants, nil
}

func (m *mutator) visit(node ast.Node, stack []ast.Node) bool {
	if m.saysOnly(node) {
		return false
	}
	switch node := node.(type) {
	case *ast.GenDecl:
		return node.Tok != token.CONST
	case *ast.IfStmt:
		if !errorTest.MatchString(m.text(node.Cond)) {
			m.replace(node.Cond, "false")
			m.replace(node.Cond, "true")
		}
	case *ast.BinaryExpr:
		m.visitOperator(node)
	case *ast.Ident:
		if opposite, ok := map[string]string{"true": "false", "false": "true"}[node.Name]; ok {
			m.replace(node, opposite)
		}
	case ast.Stmt:
		if len(stack) > 0 && canDrop(node, stack[len(stack)-1]) {
			m.wrap(node, "drop "+m.brief(node), "if Pick(ID, true, false) { ", " }")
		}
	}
	return true
}

func (m *mutator) visitOperator(node *ast.BinaryExpr) {
	if node.Op == token.LAND || node.Op == token.LOR {
		for _, operand := range []ast.Expr{node.X, node.Y} {
			if chain, ok := operand.(*ast.BinaryExpr); (!ok || chain.Op != node.Op) && !errorTest.MatchString(m.text(operand)) {
				m.replace(operand, fmt.Sprint(node.Op == token.LAND))
			}
		}
	} else if opposite, ok := opposites[node.Op]; ok && !strings.Contains(m.text(node), "\n") && !isLiteral(node) {
		m.replace(node, fmt.Sprintf("%s %s %s", m.text(node.X), opposite, m.text(node.Y)))
	}
}

// isLiteral reports whether an expression is a number written out, such as 1<<63 - 1, whose mutant might not compile.
func isLiteral(expression ast.Expr) bool {
	for node := range ast.Preorder(expression) {
		if _, isName := node.(*ast.Ident); isName {
			return false
		}
	}
	return true
}

func canDrop(statement ast.Stmt, parent ast.Node) bool {
	switch parent.(type) {
	case *ast.BlockStmt, *ast.CaseClause:
	default:
		return false
	}
	switch statement := statement.(type) {
	case *ast.AssignStmt:
		return statement.Tok != token.DEFINE
	case *ast.BranchStmt:
		return statement.Tok != token.FALLTHROUGH
	case *ast.ExprStmt:
		call, ok := statement.X.(*ast.CallExpr)
		return ok && fmt.Sprint(call.Fun) != "panic"
	case *ast.IncDecStmt:
		return true
	}
	return false
}

// saysOnly reports whether a statement does nothing but log, or record an Event.
func (m *mutator) saysOnly(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.ExprStmt:
		return onlySays.MatchString(m.text(node))
	case *ast.BlockStmt:
		return len(node.List) > 0 && !slices.ContainsFunc(node.List, func(statement ast.Stmt) bool { return !m.saysOnly(statement) })
	case *ast.IfStmt:
		return node.Init == nil && m.saysOnly(node.Body) && (node.Else == nil || m.saysOnly(node.Else))
	}
	return false
}

func (m *mutator) replace(expression ast.Expr, with string) {
	m.wrap(expression, m.brief(expression)+" → "+with, "Pick(ID, ", ", "+with+")")
}

func (m *mutator) wrap(node ast.Node, change, before, after string) {
	m.add(mutant{line: m.positions.Position(node.Pos()).Line, function: m.function, change: change}, m.offset(node.Pos()), m.offset(node.End()), before, after)
}

// add puts text around a part of the file. In that text, ID stands for the mutant's number.
func (m *mutator) add(next mutant, from, to int, before, after string) {
	next.id, next.file = len(m.mutants)+1, m.name
	numbered := strings.NewReplacer("Pick(ID,", fmt.Sprintf("raysimmutant.Pick(%d,", next.id)).Replace
	m.mutants = append(m.mutants, next)
	m.insertions = append(m.insertions, insertion{from, from - to, next.id, numbered(before)}, insertion{to, to - from - 2*len(m.code), -next.id, numbered(after)})
}

func (m *mutator) offset(at token.Pos) int { return m.positions.Position(at).Offset }

func (m *mutator) text(node ast.Node) string {
	return m.code[m.offset(node.Pos()):m.offset(node.End())]
}

func (m *mutator) brief(node ast.Node) string {
	return fmt.Sprintf("%.110s", strings.Join(strings.Fields(m.text(node)), " "))
}
