//go:build conformance

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/raysim/raysim/internal/realparts"
)

func TestARealAPIServerAcceptsTheJob(t *testing.T) {
	plane, err := realparts.StartControlPlane(realparts.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, plane.Stop()) })
	client, err := kubernetes.NewForConfig(plane.Config)
	require.NoError(t, err)
	config, job := emitSweepJob(t)

	const namespace = "sweeps"
	ctx, strict := t.Context(), metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}
	restricted := metav1.ObjectMeta{Name: namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}}
	_, err = client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: restricted}, strict)
	require.NoError(t, err)
	_, err = client.CoreV1().ConfigMaps(namespace).Create(ctx, &config, strict)
	require.NoError(t, err)
	stored, err := client.BatchV1().Jobs(namespace).Create(ctx, &job, strict)
	require.NoError(t, err)
	assert.Equal(t, batchv1.IndexedCompletion, *stored.Spec.CompletionMode)
	assert.EqualValues(t, 4, *stored.Spec.Completions)
	assert.Equal(t, job.Name, stored.Spec.Template.Labels[batchv1.JobNameLabel], "the label that logs are collected by")

	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "shard"}, Spec: stored.Spec.Template.Spec}
	_, err = client.CoreV1().Pods(namespace).Create(ctx, pod, strict)
	require.NoError(t, err, "the restricted Pod Security level admits its pods")
}
