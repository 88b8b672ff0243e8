package explore

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnyPrefixOfASpreadLeavesNoLargeGap(t *testing.T) {
	for count := 1; count < 200; count += 7 {
		items := make([]int, count)
		for i := range items {
			items[i] = i
		}
		ordered := spread(items, count%5)
		assert.ElementsMatch(t, items, ordered)
		for taken := 1; taken <= count; taken++ {
			prefix := slices.Sorted(slices.Values(ordered[:taken]))
			for i, item := range append(prefix[1:], prefix[0]+count) {
				assert.LessOrEqual(t, item-prefix[i], 2*count/taken+1, "%d of %d", taken, count)
			}
		}
	}
}
