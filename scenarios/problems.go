package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/raysim/raysim/scenarios/internal/tree"
)

// maxProblems keeps the report of a thoroughly wrong file to a screen.
const maxProblems = 20

// problems collects bad input, so that one attempt shows it all.
type problems []*Error

func (p *problems) add(at Position, format string, args ...any) {
	if len(*p) == maxProblems {
		return
	}
	found := &Error{Position: at, Cause: fmt.Sprintf(format, args...)}
	if !slices.ContainsFunc(*p, func(known *Error) bool { return *known == *found }) {
		*p = append(*p, found)
	}
}

// addError keeps the place that err names, and otherwise puts it at fallback.
func (p *problems) addError(fallback Position, err error) {
	if placed, ok := errors.AsType[*tree.Error](err); ok {
		fallback = positionOf(placed.Place)
	}
	p.add(fallback, "%v", err)
}

func (p *problems) err() error {
	if len(*p) == 1 {
		return (*p)[0]
	}
	all := make([]error, len(*p))
	for i, problem := range *p {
		all[i] = problem
	}
	return errors.Join(all...)
}

func positionOf(place tree.Place) Position {
	if place.Source.IsFlag {
		return Position{File: place.Source.Name}
	}
	return Position{File: place.Source.Name, Line: place.Line}
}

// keyPath leads from the top of a scenario to a value. Indexes are held with their brackets.
type keyPath []string

func (p keyPath) key(names ...string) keyPath { return slices.Concat(p, names) }

func (p keyPath) index(i int) keyPath { return p.key("[" + strconv.Itoa(i) + "]") }

func (p keyPath) String() string { return strings.ReplaceAll(strings.Join(p, "."), ".[", "[") }

// prefix starts a cause with the path.
func (p keyPath) prefix() string {
	if len(p) == 0 {
		return ""
	}
	return p.String() + ": "
}

// find returns the deepest node that the file has along the path.
func (p keyPath) find(node *tree.Node) *tree.Node {
	for _, part := range p {
		next := node.Get(part)
		if i, err := strconv.Atoi(strings.Trim(part, "[]")); err == nil && i >= 0 && i < len(node.Items) {
			next = node.Items[i]
		}
		if next == nil {
			break
		}
		node = next
	}
	return node
}
