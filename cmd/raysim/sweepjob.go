package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/spf13/cobra"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

const (
	// mostRunsInShard keeps a report well within the 10 MiB at which the kubelet rotates a log.
	mostRunsInShard = 500
	usualShards     = 4
	// shardScript gets the user's text as arguments only. It leaves the report alone in the pod's log.
	shardScript = `exec raysim "$@" --shard "$((JOB_COMPLETION_INDEX + 1))/%d" 2>` + corev1.TerminationMessagePathDefault
	jobHeader   = `# Start the sweep with kubectl create -f, then join its shards:
#   kubectl wait --for=condition=complete --timeout=24h job/%[1]s
#   kubectl get pods -l batch.kubernetes.io/job-name=%[1]s --field-selector status.phase=Succeeded -o name |
#     xargs -n 1 kubectl logs | raysim merge - --report sweep.json
`
)

var imageName = regexp.MustCompile(`^[\w][\w.:/@-]*$`)

// jobFlags turn a sweep into a Kubernetes Job.
type jobFlags struct {
	emit   bool
	shards int
	image  string
}

func (f *jobFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.emit, "emit-job", false, "run nothing, and print an Indexed Job that runs the sweep's shards on Kubernetes")
	flags.IntVar(&f.shards, "shards", 0, fmt.Sprintf("the Job's number of pods (default: %d, or one for every %d runs)", usualShards, mostRunsInShard))
	flags.StringVar(&f.image, "image", "raysim:latest", "the Job's image, built from raysim's Containerfile")
	for _, other := range []string{"shard", "report"} {
		command.MarkFlagsMutuallyExclusive("emit-job", other)
	}
}

func (f *sweepFlags) emitJob(command *cobra.Command, request sim.SweepRequest) error {
	if command.Flags().Changed("output") {
		return usage("--emit-job prints YAML; give --output to raysim merge")
	}
	if !imageName.MatchString(f.job.image) {
		return usage("--image: %q is not the name of an image", f.job.image)
	}
	files := shippedFiles{}
	request.Scenario = relativeName(request.Scenario)
	request.Options = append(request.Options, scenarios.OnRead(files.add))
	sweep, err := request.Load()
	if err != nil {
		return err
	}
	if err := needsNoToolchain(f.operator, sweep.Variants); err != nil {
		return err
	}
	runs, shards := sweep.Plan.Size(), f.job.shards
	fewest := max((runs+mostRunsInShard-1)/mostRunsInShard, 2)
	if !command.Flags().Changed("shards") {
		shards = max(fewest, min(usualShards, runs))
	} else if most := max(runs, fewest); shards < fewest || shards > most {
		return usage("--shards must be from %d to %d for a sweep of %s", fewest, most, words.Count(runs, "run"))
	}
	job := indexedJob(f.job.image, shards, f.arguments(request.Scenario))
	config, err := files.mount(&job.Spec.Template.Spec)
	if err != nil {
		return err
	}
	return writeJob(command.OutOrStdout(), job, config)
}

// arguments repeats the command line for a pod.
func (f *sweepFlags) arguments(scenario string) []string {
	args := []string{"sweep", "--output=json", "--seeds=" + strconv.Itoa(f.seeds), "--prefer=" + f.prefer}
	for _, name := range []string{"seed", "operator", "jobs"} {
		if flag := f.command.Flags().Lookup(name); flag.Changed {
			args = append(args, "--"+name+"="+flag.Value.String())
		}
	}
	for _, assignment := range f.sets {
		args = append(args, "--set="+assignment)
	}
	for _, axis := range f.vary {
		args = append(args, "--vary="+axis)
	}
	return append(args, scenario)
}

func needsNoToolchain(current string, variants []*scenarios.Scenario) error {
	program, err := sim.ParseOperator(current)
	if err != nil {
		return err
	}
	builds := program.Path != ""
	for _, variant := range variants {
		steps := append([]scenarios.Step{{Operator: &variant.Operator, CRDs: &variant.CRDs}}, variant.Steps...)
		for _, step := range steps {
			builds = builds || step.Operator != nil && (step.Operator.Path != "" || len(step.Operator.Overrides) > 0) || step.CRDs != nil && step.CRDs.Path != ""
		}
		for _, addon := range variant.Addons {
			builds = builds || addon.Path != ""
		}
	}
	if builds {
		return usage("--emit-job: the image holds released operators only, and this sweep needs a checkout or an override; run it with --shard on machines that have Go")
	}
	return nil
}

// keepDollars stops Kubernetes from expanding $(NAME) and $$ in an argument.
func keepDollars(arg string) string {
	var kept []byte
	for i := range len(arg) {
		if kept = append(kept, arg[i]); arg[i] == '$' && i+1 < len(arg) && (arg[i+1] == '$' || arg[i+1] == '(') {
			kept = append(kept, '$')
		}
	}
	return string(kept)
}

func indexedJob(image string, shards int, args []string) *batchv1.Job {
	container := corev1.Container{
		Name: "raysim", Image: image, ImagePullPolicy: corev1.PullIfNotPresent,
		Command:      []string{"sh", "-c", fmt.Sprintf(shardScript, shards), "sh"},
		VolumeMounts: []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2"), corev1.ResourceMemory: resource.MustParse("1Gi")},
			// raysim starts a run for each CPU of the limit.
			Limits: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2"), corev1.ResourceMemory: resource.MustParse("2Gi")},
		},
		SecurityContext: &corev1.SecurityContext{
			RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	for _, arg := range args {
		container.Args = append(container.Args, keepDollars(arg))
	}
	return &batchv1.Job{
		TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"},
		Spec: batchv1.JobSpec{
			CompletionMode: new(batchv1.IndexedCompletion), Completions: new(int32(shards)), Parallelism: new(int32(shards)),
			BackoffLimit: new(int32(shards)),
			PodFailurePolicy: &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
				Action:      batchv1.PodFailurePolicyActionFailJob,
				OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{Operator: batchv1.PodFailurePolicyOnExitCodesOpIn, Values: []int32{int32(exitBadInput)}},
			}}},
			Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
				RestartPolicy: corev1.RestartPolicyNever, AutomountServiceAccountToken: new(false), Containers: []corev1.Container{container},
				Volumes: []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
			}},
		},
	}
}

// writeJob names the objects after their content, so that different sweeps can share a namespace. config may be nil.
func writeJob(w io.Writer, job *batchv1.Job, config *corev1.ConfigMap) error {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode([]any{job, config}); err != nil {
		return err
	}
	name := fmt.Sprintf("raysim-sweep-%x", hash.Sum(nil)[:4])
	job.ObjectMeta = metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/name": "raysim"}}
	objects := []any{job}
	for _, volume := range job.Spec.Template.Spec.Volumes {
		if volume.ConfigMap != nil {
			config.ObjectMeta, volume.ConfigMap.Name, objects = job.ObjectMeta, name, []any{config, job}
		}
	}
	text := fmt.Sprintf(jobHeader, name)
	for i, object := range objects {
		document, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		if i > 0 {
			text += "---\n"
		}
		text += string(document)
	}
	_, err := io.WriteString(w, text)
	return err
}
