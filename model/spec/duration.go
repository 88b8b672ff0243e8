// Package spec holds the settings of the models, as a scenario writes them.
//
// A field's doc tag is its description in the scenario's JSON Schema, and its enum tag lists the values allowed.
package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Duration is written as in "90s" or "1h30m", and is never negative.
type Duration time.Duration

// ParseDuration reads a Duration.
func ParseDuration(text string) (Duration, error) {
	parsed, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration; write a number and a unit, as in 500ms, 30s or 2m", text)
	}
	if parsed < 0 {
		return 0, fmt.Errorf("the duration %s is negative", text)
	}
	return Duration(parsed), nil
}

// String leaves out trailing zero units: 2m, not 2m0s.
func (d Duration) String() string {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDuration(string(text))
	return err
}

// Delay is written as a duration, or as {min, max} to be drawn from the seed at each use.
type Delay struct{ Min, Max time.Duration }

// Fixed returns a Delay that is always d.
func Fixed(d time.Duration) Delay { return Delay{Min: d, Max: d} }

func (d Delay) String() string {
	if d.Max <= d.Min {
		return Duration(d.Min).String()
	}
	return fmt.Sprintf("%s to %s", Duration(d.Min), Duration(d.Max))
}

type delayRange struct {
	Min *Duration `json:"min"`
	Max *Duration `json:"max"`
}

// MarshalJSON implements json.Marshaler.
func (d Delay) MarshalJSON() ([]byte, error) {
	if d.Max <= d.Min {
		return json.Marshal(Duration(d.Min))
	}
	return json.Marshal(delayRange{Min: new(Duration(d.Min)), Max: new(Duration(d.Max))})
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Delay) UnmarshalJSON(data []byte) error {
	if !strings.HasPrefix(string(data), "{") {
		fixed, err := ParseDuration(strings.Trim(string(data), `"`))
		*d = Fixed(time.Duration(fixed))
		return err
	}
	var bounds delayRange
	if err := json.Unmarshal(data, &bounds); err != nil {
		return err
	}
	if bounds.Min == nil || bounds.Max == nil || *bounds.Max < *bounds.Min {
		return errors.New("a range needs min and max, with min no greater than max")
	}
	*d = Delay{Min: time.Duration(*bounds.Min), Max: time.Duration(*bounds.Max)}
	return nil
}
