package margins

import (
	"math"
	"slices"

	"github.com/raysim/raysim/internal/result"
)

const (
	// seeds is how many must agree before the verdict is said to hold at a bound.
	seeds = 3
	// closeEnough is the ratio at which two values on either side of a turn are left.
	closeEnough = 1.15
	// roughlyRight takes its place for a turn that is a factor of farOut from the figure, where its exact value matters less.
	roughlyRight, farOut = 1.4, 5
	// wideRange is in seconds. Where no delay's range is wider, seeds disagree only close to a turn.
	wideRange = 3
)

// probe is the runs at one value of a figure.
type probe struct {
	value float64
	runs  []*result.Result
}

// search follows one figure. run returns nil for a value that cannot be tried.
type search struct {
	figure
	verdict result.Verdict
	run     func(value float64, seed int) *result.Result
	// probes are in order of value, and include the figure's own.
	probes []*probe
}

// departure returns a run whose verdict is not the question's own, or nil.
func (s *search) departure(p *probe) *result.Result {
	if i := slices.IndexFunc(p.runs, func(run *result.Result) bool { return run.Verdict != s.verdict }); i >= 0 {
		return p.runs[i]
	}
	return nil
}

func (s *search) holds(p *probe) bool { return s.departure(p) == nil }

func (s *search) try(value float64, count int) bool {
	if slices.ContainsFunc(s.probes, func(p *probe) bool { return p.value == value }) {
		return false
	}
	p := &probe{value: value}
	if s.repeat(p, count); len(p.runs) == 0 {
		return false
	}
	i, _ := slices.BinarySearchFunc(s.probes, value, func(p *probe, value float64) int { return int(math.Copysign(1, p.value-value)) })
	s.probes = slices.Insert(s.probes, i, p)
	return true
}

// repeat brings a probe up to that many seeds, and reports whether it made a run.
func (s *search) repeat(p *probe, count int) (ran bool) {
	for len(p.runs) < count {
		run := s.run(p.value, len(p.runs))
		if run == nil {
			break
		}
		p.runs, ran = append(p.runs, run), true
	}
	return ran
}

// explore tries every starting point, since a verdict may turn and turn back, and then closes in on each turn.
func (s *search) explore() {
	for _, factor := range s.factors {
		s.try(s.round(s.value*factor), 1)
	}
	for _, p := range s.probes {
		if s.holds(p) && p.runs[0].WidestRangeSeconds > wideRange {
			s.repeat(p, seeds)
		}
	}
	for s.narrowOne() {
	}
}

// narrowOne does the next piece of work at the first turn that needs any. A further seed can move a turn.
func (s *search) narrowOne() bool {
	for i := 1; i < len(s.probes); i++ {
		below, above := s.probes[i-1], s.probes[i]
		if s.holds(below) == s.holds(above) {
			continue
		}
		middle := math.Sqrt(below.value * above.value)
		if below.value == 0 {
			middle = above.value / 4
		}
		ratio := closeEnough
		if below.value >= farOut*s.value || above.value*farOut <= s.value {
			ratio = roughlyRight
		}
		isWide := above.value > below.value*ratio && above.value > s.value/50 || s.unit == Nodes
		// Once the seeds have disagreed here, one of them no longer tells.
		count := max(1, min(len(below.runs), len(above.runs)))
		if middle = s.round(middle); s.unit == Nodes {
			middle = math.Floor((below.value + above.value) / 2)
		}
		if isWide && middle > below.value && middle < above.value && s.try(middle, count) {
			return true
		}
		if s.repeat(below, seeds) || s.repeat(above, seeds) {
			return true
		}
	}
	return false
}
