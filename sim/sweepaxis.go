package sim

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var axisParts = regexp.MustCompile(`(?s)^((?:"[^"]*"|'[^']*'|[^="'])+)=(.*)$`)

// ParseAxis reads "path=a,b,c". A comma inside brackets, braces, parentheses or quotes belongs to its value.
func ParseAxis(text string) (Axis, error) {
	parts := axisParts.FindStringSubmatch(text)
	if parts == nil {
		return Axis{}, errors.New("expected path=a,b,c, as in cluster.nodes[0].count=2,3,4")
	}
	values, err := splitValues(parts[2])
	if err != nil {
		return Axis{}, err
	}
	axis := Axis{Path: strings.TrimPrefix(strings.TrimSpace(parts[1]), "."), Values: values}
	return axis, axis.validate()
}

func (a Axis) validate() error {
	switch {
	case a.Path == "seed":
		return errors.New("variants share their seeds; use --seeds for how many, and --seed for the first")
	case len(a.Values) == 0 || slices.Contains(a.Values, ""):
		return errors.New(`a value is missing; write "" for empty text`)
	}
	seen := map[string]bool{}
	for _, value := range a.Values {
		if seen[value] {
			return fmt.Errorf("the value %s is given twice", value)
		}
		seen[value] = true
	}
	return nil
}

func splitValues(text string) ([]string, error) {
	var values []string
	var quote byte
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case quote == '"' && char == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case quote != 0:
			if char == quote {
				quote = 0
			}
		// The apostrophe in "it's" opens nothing.
		case (char == '"' || char == '\'') && (i == 0 || strings.IndexByte(" ,:=([{", text[i-1]) >= 0):
			quote = char
		case char == '(' || char == '[' || char == '{':
			depth++
		case char == ')' || char == ']' || char == '}':
			depth = max(depth-1, 0)
		case char == ',' && depth == 0:
			values, start = append(values, strings.TrimSpace(text[start:i])), i+1
		}
	}
	if quote != 0 || depth > 0 {
		return nil, fmt.Errorf("a quote or bracket in %s is never closed", strings.TrimSpace(text[start:]))
	}
	return append(values, strings.TrimSpace(text[start:])), nil
}
