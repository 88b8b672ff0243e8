package result

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestManyViolationsHideNoOther(t *testing.T) {
	alike := slices.Repeat([]Violation{{Object: "rayservice/a", Expected: "readiness"}}, 50)
	var various []Violation
	for i := range 50 {
		various = append(various, Violation{Expected: fmt.Sprint("assert ", i)})
	}
	other := Violation{Object: "rayservice/b", Expected: "readiness"}
	for kept, many := range map[int][]Violation{MostAlike: alike, 50: various} {
		before, after := Thinned(Check{Violations: many}), Thinned(Check{Violations: append(slices.Clip(many), other)})
		assert.Len(t, before.Violations, kept)
		assert.Equal(t, 50, before.ViolationCount)
		found, _ := NewViolation(before, after)
		assert.Equal(t, other, found)
		_, isNew := NewViolation(after, before)
		assert.False(t, isNew)
		_, isNew = NewViolation(before, Thinned(Check{Violations: slices.Concat(many, many[:1])}))
		assert.True(t, isNew, "it happens once more")
		_, isNew = NewViolation(Check{Violations: many[:MostAlike]}, before)
		assert.False(t, isNew, "an older report holds only the first")
	}
}
