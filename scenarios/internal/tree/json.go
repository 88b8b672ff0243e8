package tree

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// isJSON reports whether text is one or more JSON objects or arrays. YAML parsers refuse some of those.
func isJSON(text string) bool {
	if trimmed := strings.TrimSpace(text); !strings.HasPrefix(trimmed, "{") && !strings.HasPrefix(trimmed, "[") {
		return false
	}
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

type jsonParser struct {
	decoder *json.Decoder
	text    string
	offset  int64
	place   Place
}

// ParseJSON reads a stream of JSON values.
func ParseJSON(text string, source *Source) ([]*Node, error) {
	parser := jsonParser{decoder: json.NewDecoder(strings.NewReader(text)), text: text, place: Place{source, 1}}
	parser.decoder.UseNumber()
	var documents []*Node
	for parser.decoder.More() {
		document, err := parser.value(0)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return documents, nil
}

func (p *jsonParser) token() (json.Token, error) {
	token, err := p.decoder.Token()
	if err != nil {
		return nil, p.place.Errorf("invalid JSON: %v", err)
	}
	end := p.decoder.InputOffset()
	p.place.Line += strings.Count(p.text[p.offset:end], "\n")
	p.offset = end
	return token, nil
}

func (p *jsonParser) value(depth int) (*Node, error) {
	if depth > MaxDepth {
		return nil, tooDeep(p.place)
	}
	token, err := p.token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Delim:
		return p.collection(token, depth)
	case json.Number:
		node := &Node{Place: p.place, Text: token.String()}
		if node.Value, err = token.Int64(); err != nil {
			node.Value, _ = token.Float64() // Plain refuses the infinity that an overflow gives
		}
		return node, nil
	}
	return FromPlain(p.place, token), nil
}

func (p *jsonParser) collection(opening json.Delim, depth int) (*Node, error) {
	node := &Node{Place: p.place, Kind: List}
	if opening == '{' {
		node.Kind = Map
	}
	seen := keySet{}
	for p.decoder.More() {
		first, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if node.Kind == List {
			node.Items = append(node.Items, first)
			continue
		}
		if err := seen.add(first); err != nil {
			return nil, err
		}
		value, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		value.Line = first.Line
		node.Fields = append(node.Fields, Field{Key: first, Value: value})
	}
	_, err := p.token()
	return node, err
}
