package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/report"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

// These benchmarks run the binary that RAYSIM names, as users do. Each pair is measured turn and turn about, so that
// a machine that slows down affects both sides, and each figure is the median of the iterations.

// sample is one run of the binary.
type sample struct {
	*sim.Result
	process time.Duration
}

func (s sample) megabytes() float64 { return float64(s.Cost.EnginePeakMB + s.Cost.OperatorPeakMB) }

func measure(b *testing.B, args ...string) sample {
	binary := os.Getenv("RAYSIM")
	require.NotEmpty(b, binary, "run make bench, or set RAYSIM to a raysim binary")
	command := exec.Command(binary, append(args, "-o", "json")...)
	began := time.Now()
	output, err := command.Output()
	took := time.Since(began)
	var r report.Report
	require.NoError(b, json.Unmarshal(output, &r), "%v", err)
	return sample{r.Runs[0], took}
}

func passing(b *testing.B, file string) sample {
	s := measure(b, "run", file)
	require.Equal(b, sim.Pass, s.Verdict, s.Failures())
	return s
}

// medians reports, for each unit that iterate names, the median over the iterations.
func medians(b *testing.B, iterate func() map[string]float64) {
	all := map[string][]float64{}
	for b.Loop() {
		for unit, value := range iterate() {
			all[unit] = append(all[unit], value)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range all {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

// workload writes a scenario in which that many copies of a library scenario's service are all upgraded at once.
// With a length, it lasts that long in all.
func workload(b *testing.B, base string, services int, rps float64, length time.Duration) string {
	loaded, err := scenarios.Load(base)
	require.NoError(b, err)
	i := slices.IndexFunc(loaded.Manifests, func(m scenarios.Manifest) bool { return object.Object(m.Object).Kind() == object.RayService })
	var manifests, traffic []object.Object
	steps := []object.Object{{"wait": "ready"}}
	for n := range services {
		name := fmt.Sprint("service", n)
		manifests = append(manifests, object.Object(loaded.Manifests[i].Object).With(name, "metadata", "name"))
		traffic = append(traffic, object.Object{"service": name, "rps": rps, "latency": "1ms"})
		steps = append(steps, object.Object{"rollout": name})
	}
	write := func() string {
		text, err := json.Marshal(object.Object{"apiVersion": "raysim/v1", "kind": "Scenario", "manifests": manifests, "traffic": traffic, "steps": steps, "maxDuration": "48h"})
		require.NoError(b, err)
		file := filepath.Join(b.TempDir(), "workload.json")
		require.NoError(b, os.WriteFile(file, text, 0o600))
		return file
	}
	if length > 0 {
		const settling = 30 * time.Second
		upgrade := time.Duration(passing(b, write()).VirtualSeconds * float64(time.Second))
		steps = append(steps, object.Object{"wait": "settled"}, object.Object{"sleep": (length - upgrade - settling).String()})
	}
	return write()
}

func BenchmarkFifteenMinutes(b *testing.B) {
	for _, base := range []string{"blue-green", "incremental"} {
		b.Run(base, func(b *testing.B) {
			file := workload(b, base, 1, 10, 15*time.Minute)
			medians(b, func() map[string]float64 {
				s := passing(b, file)
				return map[string]float64{
					"x-real-time": s.VirtualSeconds / s.Cost.WallSeconds, "engine/operator-cpu": s.Cost.EngineCPUSeconds / s.Cost.OperatorCPUSeconds,
					"MB": s.megabytes(),
				}
			})
		})
	}
}

// BenchmarkStart ends the run at its first event, so the figure includes judging it and writing the report.
func BenchmarkStart(b *testing.B) {
	medians(b, func() map[string]float64 {
		s := measure(b, "run", "blue-green", "--set", "maxDuration=1ms")
		return map[string]float64{"ms": s.process.Seconds() * 1000}
	})
}

func BenchmarkRequestRate(b *testing.B) {
	low, high := workload(b, "blue-green", 1, 10, 15*time.Minute), workload(b, "blue-green", 1, 100_000, 15*time.Minute)
	medians(b, func() map[string]float64 {
		return map[string]float64{"100000rps/10rps-time": passing(b, high).Cost.WallSeconds / passing(b, low).Cost.WallSeconds}
	})
}

func BenchmarkFleet(b *testing.B) {
	few, many := workload(b, "blue-green", 10, 10, 0), workload(b, "blue-green", 100, 10, 0)
	medians(b, func() map[string]float64 {
		small, large := passing(b, few), passing(b, many)
		return map[string]float64{
			"100/10-engine-cpu": large.Cost.EngineCPUSeconds / small.Cost.EngineCPUSeconds, "MB-at-100": large.megabytes(), "s-at-100": large.Cost.WallSeconds,
			"100/10-operator-cpu": large.Cost.OperatorCPUSeconds / small.Cost.OperatorCPUSeconds, "100/10-virtual-time": large.VirtualSeconds / small.VirtualSeconds,
		}
	})
}

func BenchmarkLongRun(b *testing.B) {
	brief, long := workload(b, "blue-green", 1, 10, 144*time.Minute), workload(b, "blue-green", 1, 10, 24*time.Hour)
	medians(b, func() map[string]float64 {
		small, large := passing(b, brief), passing(b, long)
		return map[string]float64{
			"24h/2.4h-time": large.Cost.WallSeconds / small.Cost.WallSeconds, "24h/2.4h-memory": large.megabytes() / small.megabytes(), "s-for-24h": large.Cost.WallSeconds,
		}
	})
}

// BenchmarkSweepCores confines one side to a single core, operators and all, with Linux's taskset.
func BenchmarkSweepCores(b *testing.B) {
	sweep := strings.Fields("sweep blue-green --vary timing.podStart=10s,20s,30s,40s --seeds 6 -o json")
	took := func(cores string, jobs string) float64 {
		began := time.Now()
		output, err := exec.Command("taskset", slices.Concat([]string{"-c", cores, os.Getenv("RAYSIM")}, sweep, []string{"--jobs", jobs})...).CombinedOutput()
		require.NoError(b, err, "%.500s", output)
		return time.Since(began).Seconds()
	}
	medians(b, func() map[string]float64 {
		return map[string]float64{"two/one-core-speed": took("0", "1") / took("0,1", "2")}
	})
}
