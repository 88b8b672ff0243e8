// Package tree reads YAML and JSON into values that remember their line and the text that was typed.
//
// Scalars mean what they mean to kubectl, which follows YAML 1.1. Aliases and merge keys are expanded.
package tree

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
)

// The limits on one file.
const (
	MaxBytes = 32 << 20
	MaxDepth = 200
	// MaxSeparators bounds lines and commas, and so the values that parsing will have to hold in memory.
	MaxSeparators = 2_000_000
	// MaxCopies bounds the values that aliases, or references, add to a file.
	MaxCopies = 1_000_000
)

// Source is where text came from.
type Source struct {
	// Name is what errors call it.
	Name string
	// Dir is what its paths are relative to.
	Dir string
	// IsFlag marks a value from the command line, which has no lines.
	IsFlag bool
}

// Place is a line of a Source.
type Place struct {
	Source *Source
	Line   int
}

// Error is bad input at a place.
type Error struct {
	Place Place
	Cause string
}

func (e *Error) Error() string { return e.Cause }

// Errorf returns an *Error at this place.
func (p Place) Errorf(format string, args ...any) error {
	return &Error{Place: p, Cause: fmt.Sprintf(format, args...)}
}

// Kind is the shape of a Node.
type Kind int

// The kinds of Node.
const (
	Scalar Kind = iota
	List
	Map
)

// Node is one value. No Node is in a tree twice, so any may be changed.
type Node struct {
	Place
	Kind Kind
	// Text is a scalar as typed, without its quotes.
	Text string
	// Value is a scalar's meaning: nil, a bool, int64, float64 or string.
	Value  any
	Items  []*Node
	Fields []Field
}

// Field is an entry of a map.
type Field struct {
	Key, Value *Node
	// laterMerge is what a merge key further down gives this key. YAML ignores it, but kubectl prefers it.
	laterMerge *Node
}

// String returns a scalar that holds text.
func String(at Place, text string) *Node { return &Node{Place: at, Text: text, Value: text} }

// IsNull reports whether the node is missing or null.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Scalar && n.Value == nil }

// Get returns the value of a map's key, or nil.
func (n *Node) Get(key string) *Node {
	if i := n.index(key); i >= 0 {
		return n.Fields[i].Value
	}
	return nil
}

// TextOf returns the scalar at a map's key as typed, or "".
func (n *Node) TextOf(key string) string {
	if value := n.Get(key); !value.IsNull() {
		return value.Text
	}
	return ""
}

// Set gives a map's key this value.
func (n *Node) Set(key string, value *Node) {
	if i := n.index(key); i >= 0 {
		n.Fields[i] = Field{Key: n.Fields[i].Key, Value: value}
		return
	}
	n.Fields = append(n.Fields, Field{Key: String(value.Place, key), Value: value})
}

// Delete removes a map's key.
func (n *Node) Delete(key string) {
	if i := n.index(key); i >= 0 {
		n.Fields = slices.Delete(n.Fields, i, i+1)
	}
}

// Keys returns a map's keys as typed.
func (n *Node) Keys() []string {
	if n == nil {
		return nil
	}
	keys := make([]string, len(n.Fields))
	for i, field := range n.Fields {
		keys[i] = field.Key.Text
	}
	return keys
}

func (n *Node) index(key string) int {
	if n == nil {
		return -1
	}
	return slices.IndexFunc(n.Fields, func(field Field) bool { return field.Key.Text == key })
}

// Walk visits the node and all below it, keys too, and stops at the first error.
// It visits a node after its children, so visit may replace what the node holds.
func (n *Node) Walk(visit func(node *Node, isKey bool) error) error {
	for _, item := range n.Items {
		if err := item.Walk(visit); err != nil {
			return err
		}
	}
	for _, field := range n.Fields {
		if err := visit(field.Key, true); err != nil {
			return err
		}
		for _, value := range []*Node{field.Value, field.laterMerge} {
			if value == nil {
				continue
			}
			if err := value.Walk(visit); err != nil {
				return err
			}
		}
	}
	return visit(n, false)
}

// Copy returns a deep copy.
func (n *Node) Copy() *Node {
	if n == nil {
		return nil
	}
	copied := *n
	copied.Items, copied.Fields = slices.Clone(n.Items), slices.Clone(n.Fields)
	for i, item := range n.Items {
		copied.Items[i] = item.Copy()
	}
	for i, field := range n.Fields {
		copied.Fields[i] = Field{field.Key.Copy(), field.Value.Copy(), field.laterMerge.Copy()}
	}
	return &copied
}

// Describe names the node for an error that did not expect it.
func (n *Node) Describe() string {
	switch {
	case n.Kind == List:
		return "a list"
	case n.Kind == Map:
		return "a map"
	case n.Value == nil:
		return "nothing"
	}
	return fmt.Sprintf("%.60q", n.Text)
}

// Plain returns the data that kubectl would send for this node.
func (n *Node) Plain() (any, error) {
	switch n.Kind {
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			var err error
			if items[i], err = item.Plain(); err != nil {
				return nil, err
			}
		}
		return items, nil
	case Map:
		return n.plainMap()
	}
	number, isFloat := n.Value.(float64)
	switch {
	case !isFloat:
		return n.Value, nil
	case math.IsNaN(number) || math.IsInf(number, 0):
		return nil, n.Errorf("%s is not a number that JSON can hold; put it in quotes if it is text", n.Text)
	}
	// On its way through JSON a whole number loses its decimal point.
	if whole, err := strconv.ParseInt(strconv.FormatFloat(number, 'f', -1, 64), 10, 64); err == nil {
		return whole, nil
	}
	return number, nil
}

func (n *Node) plainMap() (any, error) {
	fields := make(map[string]any, len(n.Fields))
	for _, field := range n.Fields {
		key := fmt.Sprint(field.Key.Value)
		switch number := field.Key.Value.(type) {
		case nil:
			return nil, field.Key.Errorf("a key cannot be null; put it in quotes if it is text")
		case float64:
			if _, err := field.Key.Plain(); err != nil {
				return nil, err
			}
			key = strconv.FormatFloat(number, 'g', -1, 32)
		}
		if _, taken := fields[key]; taken {
			return nil, field.Key.Errorf("duplicate key %q, which is how kubectl reads %s", key, field.Key.Text)
		}
		value := field.Value
		if field.laterMerge != nil {
			value = field.laterMerge
		}
		var err error
		if fields[key], err = value.Plain(); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// FromPlain is the reverse of Plain. It takes a value of any other type as the text that it prints as.
func FromPlain(at Place, value any) *Node {
	node := &Node{Place: at}
	switch value := value.(type) {
	case map[string]any:
		node.Kind = Map
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Fields = append(node.Fields, Field{Key: String(at, key), Value: FromPlain(at, value[key])})
		}
	case []any:
		node.Kind = List
		for _, item := range value {
			node.Items = append(node.Items, FromPlain(at, item))
		}
	case nil:
		node.Text = "null"
	case int:
		return FromPlain(at, int64(value))
	case float64:
		node.Text, node.Value = strconv.FormatFloat(value, 'f', -1, 64), value
	case bool, int64:
		node.Text, node.Value = fmt.Sprint(value), value
	default:
		return String(at, fmt.Sprint(value))
	}
	return node
}
