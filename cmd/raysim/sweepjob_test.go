package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

const awkwardValues = "description=it's $(JOB_COMPLETION_INDEX); $$ `id` $HOME,\"a, b\"\n---\nc"

// emitSweepJob emits a sweep whose manifest lies above the working directory and has a byte-order mark.
func emitSweepJob(t *testing.T) (config corev1.ConfigMap, job batchv1.Job) {
	t.Helper()
	manifest, err := os.ReadFile("../../scenarios/library/manifests/ranker.yaml")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "tests"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "my service.yaml"), append([]byte("\uFEFF"), manifest...), 0o600))
	t.Chdir(filepath.Join(dir, "tests"))
	require.NoError(t, os.WriteFile("s.yaml", []byte("apiVersion: raysim/v1\nkind: Scenario\nmanifests: [../my service.yaml]\n"), 0o600))

	text, _ := exits(t, exitOK, "sweep", "s.yaml", "--vary", strings.ReplaceAll(awkwardValues, "\n---\nc", ""), "--set", "source="+awkwardValues, "--seeds", "2", "--emit-job", "--shards", "4")
	documents := strings.Split(text, "\n---\n")
	require.Len(t, documents, 2)
	require.NoError(t, yaml.UnmarshalStrict([]byte(documents[0]), &config))
	require.NoError(t, yaml.UnmarshalStrict([]byte(documents[1]), &job))
	return config, job
}

// The test plays the kubelet: it lays out the volume, expands the command and runs it.
func TestAJobsPodRunsTheSameShardAsThisMachine(t *testing.T) {
	config, job := emitSweepJob(t)
	root, pod := t.TempDir(), job.Spec.Template.Spec
	container := pod.Containers[0]
	require.Equal(t, config.Name, pod.Volumes[1].ConfigMap.Name)
	for _, item := range pod.Volumes[1].ConfigMap.Items {
		file := filepath.Join(root, container.VolumeMounts[1].MountPath, item.Path)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
		require.NoError(t, os.WriteFile(file, append(config.BinaryData[item.Key], config.Data[item.Key]...), 0o600))
	}
	require.NoError(t, os.WriteFile(filepath.Join(root, "raysim"), []byte("#!/bin/sh\nprintf '%s\\0' \"$@\"\n"), 0o700))

	expansion := strings.NewReplacer("$$", "$", "$(JOB_COMPLETION_INDEX)", "2")
	var command []string
	for _, arg := range append(container.Command, container.Args...) {
		command = append(command, strings.ReplaceAll(expansion.Replace(arg), corev1.TerminationMessagePathDefault, os.DevNull))
	}
	shell := exec.Command(command[0], command[1:]...)
	shell.Env = []string{"PATH=" + root, "JOB_COMPLETION_INDEX=2"}
	printed, err := shell.Output()
	require.NoError(t, err)
	args := strings.Split(strings.TrimSuffix(string(printed), "\x00"), "\x00")
	assert.Contains(t, args, "--set=source="+awkwardValues)
	assert.Equal(t, []string{"s.yaml", "--shard", "3/4"}, args[len(args)-3:])

	here, _ := exits(t, exitOK, args...)
	t.Chdir(filepath.Join(root, container.WorkingDir))
	inPod, _ := exits(t, exitOK, args...)
	cost := regexp.MustCompile(`"cost": \{[^}]*\}`)
	assert.Equal(t, cost.ReplaceAllString(here, ""), cost.ReplaceAllString(inPod, ""))
}

func TestAJobCannotReadAnAbsolutePath(t *testing.T) {
	manifest, err := filepath.Abs("../../scenarios/library/manifests/ranker.yaml")
	require.NoError(t, err)
	_, complaint := exits(t, exitBadInput, "sweep", deployScenario, "--set", "manifests="+manifest, "--emit-job")
	assert.Contains(t, complaint, manifest+" is named by an absolute path")
}
