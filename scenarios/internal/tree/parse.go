package tree

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Parse returns the documents of a YAML or JSON file, without the empty ones. Its errors are of type *Error.
func Parse(data []byte, source *Source) ([]*Node, error) {
	text, err := Text(data, source)
	if err != nil {
		return nil, err
	}
	if strings.Count(text, "\n")+strings.Count(text, ",") > MaxSeparators {
		return nil, Place{Source: source}.Errorf("the file has more than the limit of %d lines and commas", MaxSeparators)
	}
	if isJSON(text) {
		return ParseJSON(text, source)
	}
	converter := converter{source: source, open: map[*yaml.Node]bool{}}
	parsed, err := parseYAML(text)
	if err != nil {
		// To YAML, the braces in {rps: ${rate}} open another map.
		if masked := maskReferences(text); masked != text {
			text, converter.masked = masked, true
			parsed, err = parseYAML(text)
		}
	}
	if err != nil {
		return nil, syntaxError(text, source, err)
	}
	var documents []*Node
	for _, root := range parsed {
		document, err := converter.convert(root, 0)
		if err != nil {
			return nil, err
		}
		if !document.IsNull() {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

func parseYAML(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

type converter struct {
	source *Source
	masked bool
	// open holds the anchors that are being expanded.
	open   map[*yaml.Node]bool
	copies budget
}

func (c *converter) convert(from *yaml.Node, depth int) (*Node, error) {
	node := &Node{Place: Place{c.source, from.Line}}
	if depth > MaxDepth {
		return nil, tooDeep(node.Place)
	}
	if len(c.open) > 0 && !c.copies.spend(from.Value) {
		return nil, tooManyCopies(node.Place, "aliases")
	}
	switch from.Kind {
	case yaml.AliasNode:
		if c.open[from.Alias] {
			return nil, node.Errorf("the alias *%s is inside its own anchor", from.Value)
		}
		c.open[from.Alias] = true
		defer delete(c.open, from.Alias)
		return c.convert(from.Alias, depth)
	case yaml.SequenceNode:
		node.Kind = List
		for _, item := range from.Content {
			converted, err := c.convert(item, depth+1)
			if err != nil {
				return nil, err
			}
			node.Items = append(node.Items, converted)
		}
		return node, nil
	case yaml.MappingNode:
		return node, c.fillMap(node, from, depth)
	}
	return node, c.fillScalar(node, from)
}

func (c *converter) fillMap(node *Node, from *yaml.Node, depth int) error {
	node.Kind = Map
	written, indexes := keySet{}, map[string]int{}
	for i := 0; i < len(from.Content); i += 2 {
		key, err := c.convert(from.Content[i], depth+1)
		if err != nil {
			return err
		}
		switch {
		case key.Kind == Map && from.Style&yaml.FlowStyle != 0:
			return UnexpandedTemplate(key.Place, "{{ ... }}")
		case key.Kind != Scalar:
			return key.Errorf("a key must be text, not %s", key.Describe())
		}
		value, err := c.convert(from.Content[i+1], depth+1)
		if err != nil {
			return err
		}
		if from.Content[i].Tag == "!!merge" && key.Text == "<<" {
			if err := merge(node, value, written, indexes); err != nil {
				return err
			}
			continue
		}
		if err := written.add(key); err != nil {
			return err
		}
		if value.Kind != Scalar {
			value.Line = key.Line // a block starts on the next line, but people look for its key
		}
		put(node, Field{Key: key, Value: value}, indexes)
	}
	return nil
}

func put(node *Node, field Field, indexes map[string]int) {
	if i, found := indexes[field.Key.Text]; found {
		node.Fields[i] = field
		return
	}
	indexes[field.Key.Text] = len(node.Fields)
	node.Fields = append(node.Fields, field)
}

func merge(node, from *Node, written keySet, indexes map[string]int) error {
	sources := []*Node{from}
	if from.Kind == List {
		sources = from.Items
	}
	merged := map[string]bool{}
	for _, source := range sources {
		if source.Kind != Map {
			return source.Errorf("the merge key << needs a map or a list of maps, not %s", source.Describe())
		}
		for _, field := range source.Fields {
			switch name := field.Key.Text; {
			case merged[name]:
			case written[name] == nil:
				put(node, field, indexes)
			case field.laterMerge != nil:
				node.Fields[indexes[name]].laterMerge = field.laterMerge
			default:
				node.Fields[indexes[name]].laterMerge = field.Value
			}
			merged[field.Key.Text] = true
		}
	}
	return nil
}

func (c *converter) fillScalar(node *Node, from *yaml.Node) error {
	node.Text = from.Value
	if c.masked {
		node.Text = unmaskReferences(node.Text)
	}
	if truth, isBool := ParseBool(node.Text); isBool && (from.Style == 0 || from.Tag == "!!bool") {
		node.Value = truth
		return nil
	}
	node.Value = node.Text
	switch from.Tag {
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
		var value any
		if err := from.Decode(&value); err != nil {
			return node.Errorf("%s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		switch value := value.(type) {
		case int:
			node.Value = int64(value)
		case uint64:
			node.Value = float64(value)
		case string:
			node.Text = string([]rune(value)) // as JSON does, replaces each byte that is not UTF-8
			node.Value = node.Text
		default:
			node.Value = value
		}
	}
	return nil
}

// ParseBool reads the booleans of YAML 1.1.
func ParseBool(text string) (truth, ok bool) {
	switch text {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE":
		return true, true
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE":
		return false, true
	}
	return false, false
}

type keySet map[string]*Node

func (s keySet) add(key *Node) error {
	if first, found := s[key.Text]; found {
		if key.Text == "apiVersion" || key.Text == "kind" {
			return key.Errorf("duplicate key %q, first on line %d; is a --- missing between two objects?", key.Text, first.Line)
		}
		return key.Errorf("duplicate key %q, first on line %d", key.Text, first.Line)
	}
	s[key.Text] = key
	return nil
}

// budget counts what expansion has added to a file.
type budget struct{ values, bytes int }

func (b *budget) spend(text string) bool {
	b.values++
	b.bytes += len(text)
	return b.values <= MaxCopies && b.bytes <= MaxBytes
}

func tooDeep(at Place) error {
	return at.Errorf("values are nested deeper than the limit of %d levels", MaxDepth)
}

func tooManyCopies(at Place, what string) error {
	return at.Errorf("%s expand to more than the limit of %d values or %d MiB", what, MaxCopies, MaxBytes>>20)
}
