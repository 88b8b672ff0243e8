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

// These benchmarks run the binaries that RAYSIM and RAYSIM_BASELINE name, as users do. Each pair is measured in turn,
// so that a machine that slows down affects both sides, and each figure is the median of the iterations.

// sample is one run of the binary.
type sample struct {
	*sim.Result
	process time.Duration
}

func (s sample) megabytes() float64 { return float64(s.Cost.EnginePeakMB + s.Cost.OperatorPeakMB) }

func measure(b *testing.B, variable string, args ...string) sample {
	binary := os.Getenv(variable)
	require.NotEmpty(b, binary, "run make bench, or set %s to a raysim binary", variable)
	command := exec.Command(binary, append(args, "-o", "json")...)
	began := time.Now()
	output, err := command.Output()
	took := time.Since(began)
	var r report.Report
	require.NoError(b, json.Unmarshal(output, &r), "%v", err)
	return sample{r.Runs[0], took}
}

func passing(b *testing.B, file string) sample {
	s := measure(b, "RAYSIM", "run", file)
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

// againstBaseline compares whole processes, from their start to their report.
func againstBaseline(b *testing.B, args ...string) {
	medians(b, func() map[string]float64 {
		old, now := measure(b, "RAYSIM_BASELINE", args...), measure(b, "RAYSIM", args...)
		require.Equal(b, old.Verdict, now.Verdict)
		return map[string]float64{
			"x-baseline": old.process.Seconds() / now.process.Seconds(), "s": now.process.Seconds(), "baseline-s": old.process.Seconds(),
			"MB": now.megabytes(), "baseline-MB": old.megabytes(), "virtual-s": now.VirtualSeconds, "baseline-virtual-s": old.VirtualSeconds,
		}
	})
}

func workloadFile(b *testing.B, body string) string {
	file := filepath.Join(b.TempDir(), "workload.yaml")
	require.NoError(b, os.WriteFile(file, []byte("apiVersion: raysim/v1\nkind: Scenario\nmaxDuration: 48h\n"+body), 0o600))
	return file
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

func BenchmarkLLMRollout(b *testing.B) {
	againstBaseline(b, "run", workloadFile(b, `manifests: [library:manifests/llm.yaml]
cluster:
  nodes: [{name: cpu, count: 2, resources: {cpu: 8, memory: 32Gi}}, {name: gpu, count: 5, resources: {cpu: 16, memory: 96Gi, nvidia.com/gpu: 2}}]
timing: {podStart: {min: 3m, max: 7m}, gpuReplicaStart: {min: 3m, max: 5m}}
traffic: [{rps: 10, latency: 12s, timeout: 2m}]
steps:
  - patch:
      target: rayservice/chat
      merge:
        spec:
          upgradeStrategy:
            type: NewClusterWithIncrementalUpgrade
            clusterUpgradeOptions: {gatewayClassName: mesh, stepSizePercent: 25, intervalSeconds: 30, maxSurgePercent: 25}
  - wait: ready
  - rollout: chat
`))
}

func BenchmarkQuietDay(b *testing.B) {
	againstBaseline(b, "run", workload(b, "blue-green", 1, 10, 24*time.Hour))
}

func BenchmarkFifteenMinutes(b *testing.B) {
	for _, base := range []string{"blue-green", "incremental"} {
		b.Run(base, func(b *testing.B) { againstBaseline(b, "run", workload(b, base, 1, 10, 15*time.Minute)) })
	}
}

// BenchmarkStart ends the run at its first event, so the figure includes judging it and writing the report.
func BenchmarkStart(b *testing.B) {
	againstBaseline(b, "run", "blue-green", "--set", "maxDuration=1ms")
}

// BenchmarkLargeFleet drops a few requests: with so many services, KubeRay's passes are as far apart as in shift-on-stale-status.
func BenchmarkLargeFleet(b *testing.B) {
	file := workload(b, "incremental", 100, 10, 0)
	medians(b, func() map[string]float64 {
		s := measure(b, "RAYSIM", "run", file)
		require.Equal(b, sim.Passed, s.Check("upgrade-completes").Status)
		return map[string]float64{"MB": s.megabytes(), "s": s.process.Seconds()}
	})
}

// BenchmarkQueue lets an overload that no client gives up on last ten times as long.
func BenchmarkQueue(b *testing.B) {
	overload := func(length string) string {
		return workloadFile(b, "manifests: [library:manifests/ranker.yaml]\ntraffic: [{rps: 2000, latency: 100ms, timeout: 40h}]\nsteps: [{wait: ready}, {sleep: "+length+"}]")
	}
	brief, long := overload("30m"), overload("5h")
	medians(b, func() map[string]float64 {
		small, large := measure(b, "RAYSIM", "run", brief), measure(b, "RAYSIM", "run", long)
		return map[string]float64{"long/brief-time": large.Cost.WallSeconds / small.Cost.WallSeconds, "s": large.Cost.WallSeconds}
	})
}

func BenchmarkLargeCluster(b *testing.B) {
	cluster := func(workers int) string {
		return workloadFile(b, fmt.Sprintf(`manifests: [library:manifests/ranker.yaml]
steps:
  - patch:
      target: rayservice/ranker
      json: [{op: add, path: /spec/rayClusterConfig/workerGroupSpecs/0/maxReplicas, value: %[1]d}, {op: add, path: /spec/rayClusterConfig/workerGroupSpecs/0/replicas, value: %[1]d}]
  - wait: ready
`, workers))
	}
	few, many := cluster(200), cluster(2000)
	medians(b, func() map[string]float64 {
		small, large := passing(b, few), passing(b, many)
		return map[string]float64{
			"2000/200-engine-cpu": large.Cost.EngineCPUSeconds / small.Cost.EngineCPUSeconds, "s": large.Cost.WallSeconds, "MB": large.megabytes(),
		}
	})
}

func BenchmarkLargeMargins(b *testing.B) {
	medians(b, func() map[string]float64 {
		return map[string]float64{"s": measure(b, "RAYSIM", "margins", "incremental").process.Seconds()}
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
