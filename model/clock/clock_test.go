package clock

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEventsRunByTimeThenByScheduling(t *testing.T) {
	type event struct {
		at    time.Duration
		order int
	}
	random, c := Stream(1, "test"), New(time.Time{})
	var want, got []event
	for order := range 500 {
		at := time.Duration(random.IntN(20))
		timer := c.At(at, func() { got = append(got, event{c.Now(), order}) })
		if random.IntN(4) == 0 {
			timer.Stop()
			assert.False(t, timer.Pending())
		} else {
			want = append(want, event{at, order})
		}
	}
	c.RunUntil(time.Second)
	slices.SortStableFunc(want, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	assert.Equal(t, want, got)
	assert.Equal(t, time.Second, c.Now())
}

func TestStreamsDependOnSeedAndNameAlone(t *testing.T) {
	assert.Equal(t, Stream(1, "a").Int64(), Stream(1, "a").Int64()) //nolint:testifylint // two streams, not one value
	assert.NotEqual(t, Stream(1, "a").Int64(), Stream(1, "b").Int64())
	assert.NotEqual(t, Stream(1, "a").Int64(), Stream(2, "a").Int64())
}
