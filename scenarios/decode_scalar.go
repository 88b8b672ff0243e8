package scenarios

import (
	"encoding"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/raysim/raysim/scenarios/internal/tree"
)

func (d *decoder) decodeScalar(node *tree.Node, into reflect.Value, path keyPath) {
	switch {
	case into.Kind() != reflect.String && d.postpone(node, path):
	case into.Type() == quantityType:
		d.decodeQuantity(node, into, path)
	case readsText(into.Type()):
		d.decodeText(node, into, path)
	case readsJSON(into.Type()):
		d.decodeJSON(node, into, path)
	case into.Kind() == reflect.String && node.Kind == tree.Scalar:
		into.SetString(node.Text)
	case into.Kind() == reflect.String:
		d.expected(node, path, `text (in quotes if it holds ": " or starts with a bracket)`)
	case into.Kind() == reflect.Bool:
		truth, ok := tree.ParseBool(node.Text)
		if !ok {
			d.expected(node, path, "true or false")
		}
		into.SetBool(truth)
	case into.CanFloat():
		number, ok := numberOf(node)
		if !ok {
			d.expected(node, path, "a number")
		}
		into.SetFloat(number)
	default:
		d.decodeWhole(node, into, path)
	}
}

// postpone keeps a let reference that a typed field cannot hold until the step is bound.
func (d *decoder) postpone(node *tree.Node, path keyPath) bool {
	if d.step == nil || !mentions(node.Text, d.lets) {
		return false
	}
	d.step.unbound = append(d.step.unbound, unboundValue{path: path[len(keyPath{"steps"}.index(0)):], text: node.Text})
	slices.SortFunc(d.step.unbound, func(a, b unboundValue) int { return slices.Compare(a.path, b.path) })
	return true
}

func (d *decoder) decodeText(node *tree.Node, into reflect.Value, path keyPath) {
	if node.Kind != tree.Scalar || len(tree.References(node.Text)) > 0 {
		what := "a single value"
		if into.Type() == durationType {
			what = "a duration such as 30s"
		}
		d.expected(node, path, what)
	} else if err := into.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(node.Text)); err != nil {
		d.fail(node, path, "%v", err)
	}
}

func (d *decoder) decodeJSON(node *tree.Node, into reflect.Value, path keyPath) {
	encoded, err := node.JSON()
	if err != nil {
		d.addError(positionOf(node.Place), err)
	} else if err := json.Unmarshal(encoded, into.Addr().Interface()); err != nil {
		d.fail(node, path, "%v", err)
	}
}

func (d *decoder) decodeQuantity(node *tree.Node, into reflect.Value, path keyPath) {
	// A long exponent would take ParseQuantity minutes.
	text := strings.TrimSpace(node.Text)
	if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); len(exponent) <= 3 && len(text) <= 40 {
		if quantity, err := resource.ParseQuantity(text); err == nil {
			// Its canonical form makes equal amounts equal values.
			if canonical, err := resource.ParseQuantity(quantity.String()); err == nil {
				into.Set(reflect.ValueOf(canonical))
				return
			}
		}
	}
	d.expected(node, path, "a quantity such as 8, 500m or 32Gi")
}

func (d *decoder) decodeWhole(node *tree.Node, into reflect.Value, path keyPath) {
	whole, err := strconv.ParseInt(strings.TrimSpace(node.Text), 10, 64)
	if err != nil {
		number, ok := numberOf(node)
		if !ok || number != math.Trunc(number) {
			d.expected(node, path, "a whole number")
			return
		}
		if math.Abs(number) > 1<<53 {
			d.fail(node, path, "%s is out of range", node.Text)
			return
		}
		whole = int64(number)
	}
	switch {
	case into.CanInt() && !into.OverflowInt(whole):
		into.SetInt(whole)
	case into.CanUint() && whole >= 0 && !into.OverflowUint(uint64(whole)):
		into.SetUint(uint64(whole))
	default:
		d.fail(node, path, "%s is out of range", node.Text)
	}
}

// numberOf takes a number in quotes too, and 010 as ten.
func numberOf(node *tree.Node) (float64, bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(node.Text), 64)
	if err == nil {
		return number, !math.IsNaN(number) && !math.IsInf(number, 0)
	}
	whole, isWhole := node.Value.(int64)
	return float64(whole), isWhole
}
