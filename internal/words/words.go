// Package words puts numbers, times and lists into sentences.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/raysim/raysim/model/spec"
)

// Time writes a duration with as much precision as a reader wants: 250ms, 38.2s, 12m4s.
func Time(d time.Duration) string {
	switch {
	case d < time.Second:
		d = d.Round(time.Millisecond)
	case d < time.Minute:
		d = d.Round(100 * time.Millisecond)
	default:
		d = d.Round(time.Second)
	}
	return spec.Duration(d).String()
}

// Seconds is Time for a number of seconds.
func Seconds(seconds float64) string { return Time(time.Duration(seconds * float64(time.Second))) }

// Number writes a whole number with commas.
func Number[N int | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Count writes a number and its noun, which is given in the singular.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// List joins up to most items, and counts the rest.
func List(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Clip shortens text to one line of at most that many characters.
func Clip(text string, most int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}
