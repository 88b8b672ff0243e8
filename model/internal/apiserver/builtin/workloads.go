package builtin

import (
	"maps"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/raysim/raysim/model/internal/apiserver/served"
)

func defaultJob(job *batchv1.Job) {
	spec := &job.Spec
	if spec.Parallelism == nil {
		setDefault(&spec.Completions, new(int32(1)))
	}
	setDefault(&spec.Parallelism, new(int32(1)))
	if spec.BackoffLimitPerIndex != nil {
		setDefault(&spec.BackoffLimit, new(int32(math.MaxInt32)))
	}
	setDefault(&spec.BackoffLimit, new(int32(6)))
	setDefault(&spec.CompletionMode, new(batchv1.NonIndexedCompletion))
	setDefault(&spec.Suspend, new(false))
	setDefault(&spec.ManualSelector, new(false))
	if spec.PodFailurePolicy != nil {
		setDefault(&spec.PodReplacementPolicy, new(batchv1.Failed))
	}
	setDefault(&spec.PodReplacementPolicy, new(batchv1.TerminatingOrFailed))
	if len(job.Labels) == 0 {
		job.Labels = maps.Clone(spec.Template.Labels)
	}
	defaultPodSpec(&spec.Template.Spec)
}

func admitJob(job, old *batchv1.Job, _ served.Change) field.ErrorList {
	spec, path := &job.Spec, field.NewPath("spec")
	if old == nil && !*spec.ManualSelector {
		generateSelector(job)
	}
	var p problems
	p.labels(path.Child("template", "labels"), spec.Template.Labels)
	if old != nil && !*spec.ManualSelector {
		p.generatedLabels(path.Child("template", "metadata", "labels"), job)
	}
	p.add(validatePodSpec(&spec.Template.Spec, path.Child("template", "spec"))...)
	if spec.Template.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		p.add(field.Required(path.Child("template", "spec", "restartPolicy"), `valid values: "OnFailure", "Never"`))
	}
	if old != nil {
		p.add(validation.ValidateImmutableField(spec.Selector, old.Spec.Selector, path.Child("selector"))...)
		if *spec.CompletionMode == batchv1.NonIndexedCompletion {
			p.add(validation.ValidateImmutableField(spec.Completions, old.Spec.Completions, path.Child("completions"))...)
		}
		if !*old.Spec.Suspend {
			p.add(validation.ValidateImmutableField(spec.Template, old.Spec.Template, path.Child("template"))...)
		}
	}
	return p.list
}

func jobLabels(job *batchv1.Job) labels.Set {
	uid := string(job.UID)
	return labels.Set{"job-name": job.Name, batchv1.JobNameLabel: job.Name, "controller-uid": uid, batchv1.ControllerUidLabel: uid}
}

func (p *problems) generatedLabels(path *field.Path, job *batchv1.Job) {
	template, wanted := job.Spec.Template.Labels, jobLabels(job)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if template[key] == "" {
			p.add(field.Required(path.Key(key), "must be '"+wanted[key]+"'"))
		}
	}
	if template[batchv1.ControllerUidLabel] != string(job.UID) {
		p.add(field.Invalid(path, template, "`selector` does not match template `labels`"))
	}
}

// generateSelector ties a Job to its pods by its UID. A Job with no labels of its own takes its template's.
func generateSelector(job *batchv1.Job) {
	spec, uid := &job.Spec, string(job.UID)
	sharesLabels := maps.Equal(job.Labels, spec.Template.Labels)
	spec.Template.Labels = labels.Merge(jobLabels(job), spec.Template.Labels)
	setDefault(&spec.Selector, &metav1.LabelSelector{})
	spec.Selector.MatchLabels = labels.Merge(labels.Set{batchv1.ControllerUidLabel: uid}, spec.Selector.MatchLabels)
	if sharesLabels {
		job.Labels = spec.Template.Labels
	}
}

func defaultCronJob(job *batchv1.CronJob) {
	spec := &job.Spec
	setDefault(&spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
	setDefault(&spec.Suspend, new(false))
	setDefault(&spec.SuccessfulJobsHistoryLimit, new(int32(3)))
	setDefault(&spec.FailedJobsHistoryLimit, new(int32(1)))
	defaultPodSpec(&spec.JobTemplate.Spec.Template.Spec)
}

func defaultDeployment(deployment *appsv1.Deployment) {
	spec := &deployment.Spec
	setDefault(&spec.Replicas, new(int32(1)))
	setDefault(&spec.RevisionHistoryLimit, new(int32(10)))
	setDefault(&spec.ProgressDeadlineSeconds, new(int32(600)))
	setDefault(&spec.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		setDefault(&spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
		setDefault(&spec.Strategy.RollingUpdate.MaxSurge, new(intstr.FromString("25%")))
		setDefault(&spec.Strategy.RollingUpdate.MaxUnavailable, new(intstr.FromString("25%")))
	}
	defaultPodSpec(&spec.Template.Spec)
}

func defaultStatefulSet(set *appsv1.StatefulSet) {
	spec := &set.Spec
	setDefault(&spec.Replicas, new(int32(1)))
	setDefault(&spec.RevisionHistoryLimit, new(int32(10)))
	setDefault(&spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	setDefault(&spec.UpdateStrategy, appsv1.StatefulSetUpdateStrategy{
		Type:          appsv1.RollingUpdateStatefulSetStrategyType,
		RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(0))},
	})
	setDefault(&spec.PersistentVolumeClaimRetentionPolicy, &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{
		WhenDeleted: appsv1.RetainPersistentVolumeClaimRetentionPolicyType,
		WhenScaled:  appsv1.RetainPersistentVolumeClaimRetentionPolicyType,
	})
	defaultPodSpec(&spec.Template.Spec)
}

func defaultDaemonSet(set *appsv1.DaemonSet) {
	spec := &set.Spec
	setDefault(&spec.RevisionHistoryLimit, new(int32(10)))
	setDefault(&spec.UpdateStrategy, appsv1.DaemonSetUpdateStrategy{
		Type:          appsv1.RollingUpdateDaemonSetStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromInt32(1)), MaxSurge: new(intstr.FromInt32(0))},
	})
	defaultPodSpec(&spec.Template.Spec)
}
