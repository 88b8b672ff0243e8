package tree

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// flowWidth is the most text that a list or map of scalars may hold and still be written on one line.
const flowWidth = 70

// Other YAML 1.1 readers take 1:30 for a number.
var sexagesimal = regexp.MustCompile(`^[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?$`)

// YAML writes the node so that Parse and kubectl read it back unchanged.
func (n *Node) YAML() ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	root := n.format(false)
	root.Style &^= yaml.FlowStyle
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return text.Bytes(), err
}

func (n *Node) format(isItem bool) *yaml.Node {
	out := &yaml.Node{Kind: yaml.MappingNode}
	switch n.Kind {
	case Scalar:
		return n.formatScalar()
	case List:
		out.Kind = yaml.SequenceNode
	}
	for _, item := range n.Items {
		out.Content = append(out.Content, item.format(true))
	}
	for _, field := range n.Fields {
		out.Content = append(out.Content, field.Key.formatScalar(), field.Value.format(false))
	}
	width := 0
	for _, child := range out.Content {
		width += len(child.Value) + 2
		if child.Kind != yaml.ScalarNode || strings.ContainsAny(child.Value, "\n?") {
			return out
		}
	}
	if isStep := isItem && len(n.Fields) == 1; width <= flowWidth && !isStep {
		out.Style = yaml.FlowStyle
	}
	return out
}

func (n *Node) formatScalar() *yaml.Node {
	out := &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	if _, isText := n.Value.(string); !isText {
		return out
	}
	out.Tag = "!!str"
	_, isBool := ParseBool(n.Text)
	unusual := strings.ContainsFunc(n.Text, func(char rune) bool { return char != '\n' && !unicode.IsPrint(char) })
	// The library indents a block wrongly if its first line is blank or indented.
	if isBool || unusual || n.Text == "<<" || sexagesimal.MatchString(n.Text) || strings.TrimLeft(n.Text, " \n") != n.Text {
		out.Style = yaml.DoubleQuotedStyle
	}
	return out
}
