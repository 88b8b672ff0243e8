package tree

import (
	"encoding/json"
	"regexp"
	"strings"
)

// NamePattern matches the name in a ${name} reference.
const NamePattern = `[A-Za-z_][A-Za-z0-9_-]*`

// Private-use characters stand in for a reference's braces while YAML is parsed.
const maskedOpen, maskedClose = "\uE000", "\uE001"

var (
	reference        = regexp.MustCompile(`\$\{(` + NamePattern + `)\}`)
	escapedReference = regexp.MustCompile(`\$?` + reference.String())
	maskedReference  = regexp.MustCompile(`\$` + maskedOpen + `(` + NamePattern + `)` + maskedClose)
)

func maskReferences(text string) string {
	return reference.ReplaceAllString(text, "$$"+maskedOpen+"${1}"+maskedClose)
}

func unmaskReferences(text string) string { return maskedReference.ReplaceAllString(text, "$${${1}}") }

// References returns the names of the ${name} references in text.
func References(text string) []string {
	var names []string
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// Escape protects the references to these names from an Expander, by doubling their dollar signs.
func (n *Node) Escape(names []string) {
	_ = n.Walk(func(node *Node, _ bool) error {
		if text, isText := node.Value.(string); isText && strings.Contains(text, "${") {
			for _, name := range names {
				text = strings.ReplaceAll(text, "${"+name+"}", "$${"+name+"}")
			}
			node.Text, node.Value = text, text
		}
		return nil
	})
}

// Expander replaces ${name} with a value, and $${name} with the text ${name}, for the names that it knows.
type Expander struct {
	// Has reports whether a name is known.
	Has func(name string) bool
	// Value returns the value of a known name.
	Value func(name string) (*Node, error)

	copies budget
}

// Expand changes root in place. A reference that is a whole value keeps the type of what it names.
func (e *Expander) Expand(root *Node) error {
	return root.Walk(func(node *Node, isKey bool) error {
		if node.Kind == Map {
			seen := keySet{}
			for _, field := range node.Fields {
				if err := seen.add(field.Key); err != nil {
					return err
				}
			}
		}
		if _, isText := node.Value.(string); !isText || !strings.Contains(node.Text, "${") {
			return nil
		}
		if names := References(node.Text); !isKey && len(names) == 1 && node.Text == "${"+names[0]+"}" && e.Has(names[0]) {
			return e.replace(node, names[0])
		}
		text, err := e.ExpandText(node.Place, node.Text)
		node.Text, node.Value = text, text
		return err
	})
}

func (e *Expander) replace(node *Node, name string) error {
	value, err := e.Value(name)
	if err != nil {
		return err
	}
	at := node.Place
	err = value.Walk(func(part *Node, _ bool) error {
		if !e.copies.spend(part.Text) {
			return tooManyCopies(at, "references")
		}
		return nil
	})
	if err != nil {
		return err
	}
	*node = *value.Copy()
	if node.Source == at.Source {
		node.Place = at
	}
	return nil
}

// ExpandText puts scalars into text as they were typed, and lists and maps as JSON.
func (e *Expander) ExpandText(at Place, text string) (string, error) {
	var failure error
	expanded := escapedReference.ReplaceAllStringFunc(text, func(match string) string {
		name := strings.Trim(match, "${}")
		switch {
		case failure != nil || !e.Has(name):
			return match
		case strings.HasPrefix(match, "$$"):
			return match[1:]
		}
		match, failure = e.text(name)
		if failure == nil && !e.copies.spend(match) {
			failure = tooManyCopies(at, "references")
		}
		return match
	})
	return expanded, failure
}

func (e *Expander) text(name string) (string, error) {
	value, err := e.Value(name)
	if err != nil {
		return "", err
	}
	if value.Kind == Scalar {
		return value.Text, nil
	}
	encoded, err := value.JSON()
	return string(encoded), err
}

// JSON returns the node's Plain form as compact JSON with sorted keys.
func (n *Node) JSON() (json.RawMessage, error) {
	value, err := n.Plain()
	if err != nil {
		return nil, err
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(value)
	return json.RawMessage(strings.TrimSuffix(encoded.String(), "\n")), err
}
