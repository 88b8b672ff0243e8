package realparts

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Options shape a control plane. The zero value gives etcd and kube-apiserver alone.
type Options struct {
	// Controllers are those that kube-controller-manager runs, as in "garbage-collector-controller".
	Controllers []string
	// APIServerFlags replace or add to envtest's, and are named without dashes.
	APIServerFlags map[string]string
}

// ControlPlane is a running etcd and kube-apiserver, and perhaps more. Its programs listen on loopback only, and end
// with this process even if that is killed.
type ControlPlane struct {
	// Config is an administrator's.
	Config *rest.Config
	// Kubeconfig is the path of a file that says the same as Config.
	Kubeconfig string

	tether      *tether
	environment *envtest.Environment
	controllers []string
	manager     *exec.Cmd
	programs    []*exec.Cmd
}

// startTimeout allows for a busy machine. An idle one takes about 3 s.
const startTimeout = 2 * time.Minute

// StartControlPlane returns once the API server is ready.
func StartControlPlane(options Options) (*ControlPlane, error) {
	// With no logger, controller-runtime prints a stack trace to say so.
	ctrllog.SetLogger(logr.Discard())
	tether, err := newTether()
	if err != nil {
		return nil, err
	}
	plane := &ControlPlane{tether: tether, controllers: options.Controllers}
	if err = plane.startAPIServer(options.APIServerFlags); err == nil {
		err = plane.RestartControllers()
	}
	if err != nil {
		_ = plane.Stop()
		return nil, err
	}
	return plane, nil
}

func (p *ControlPlane) startAPIServer(flags map[string]string) error {
	etcdPath, etcdErr := p.tether.wrap("etcd")
	serverPath, serverErr := p.tether.wrap("kube-apiserver")
	if err := errors.Join(etcdErr, serverErr); err != nil {
		return err
	}
	log, err := p.openLog("kube-apiserver")
	if err != nil {
		return err
	}
	defer log.Close()
	server := &envtest.APIServer{Path: serverPath, CertDir: p.tether.folder, Out: log, Err: log}
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	for name, value := range flags {
		server.Configure().Set(name, value)
	}
	p.environment = &envtest.Environment{
		// USE_EXISTING_CLUSTER must never point a run at someone's cluster.
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: startTimeout,
		ControlPlane: envtest.ControlPlane{
			APIServer: server,
			Etcd:      &envtest.Etcd{Path: etcdPath, DataDir: filepath.Join(p.tether.folder, "data"), Out: log, Err: log},
		},
		WebhookInstallOptions: envtest.WebhookInstallOptions{LocalServingHost: "127.0.0.1"},
	}
	if p.Config, err = p.environment.Start(); err != nil {
		return fmt.Errorf("starting etcd and kube-apiserver: %w\n%s", err, p.Log("kube-apiserver"))
	}
	// No webhook is served, and its certificates would be left behind by a kill.
	if err := p.environment.WebhookInstallOptions.Cleanup(); err != nil {
		return err
	}
	p.Kubeconfig = filepath.Join(p.tether.folder, "kubeconfig")
	return os.WriteFile(p.Kubeconfig, p.environment.KubeConfig, 0o600)
}

// RestartControllers starts kube-controller-manager afresh, if there are controllers to run, and does not wait for
// it. Left alone, its garbage collector takes up to 30 s to notice a new CRD.
func (p *ControlPlane) RestartControllers() (err error) {
	if len(p.controllers) == 0 {
		return nil
	}
	if p.manager != nil {
		end(p.manager)
	}
	p.manager, err = p.start("kube-controller-manager", "--kubeconfig="+p.Kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--kube-api-qps=500", "--kube-api-burst=1000", "--controllers="+strings.Join(p.controllers, ","))
	return err
}

// Run starts another program, such as traefik, that ends with the control plane.
func (p *ControlPlane) Run(name string, arguments ...string) error {
	_, err := p.start(name, arguments...)
	return err
}

func (p *ControlPlane) start(name string, arguments ...string) (*exec.Cmd, error) {
	path, err := p.tether.wrap(name)
	if err != nil {
		return nil, err
	}
	log, err := p.openLog(name)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := exec.Command(path, arguments...)
	command.Env = append(os.Environ(), "KUBECONFIG="+p.Kubeconfig)
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	p.programs = append(p.programs, command)
	return command, nil
}

// end kills a program and its tether's reader, unless that has been done.
func end(command *exec.Cmd) {
	if command.ProcessState == nil {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
	}
}

func (p *ControlPlane) openLog(name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(p.tether.folder, name+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}

// Log returns the end of what a program has printed.
func (p *ControlPlane) Log(name string) string {
	const tail = 2000
	text, _ := os.ReadFile(filepath.Join(p.tether.folder, name+".log"))
	return string(text[max(0, len(text)-tail):])
}

// Stop ends every program and removes its files. A second call does nothing.
func (p *ControlPlane) Stop() (err error) {
	for _, command := range p.programs {
		end(command)
	}
	// This kills the servers, where envtest would wait for their watches to drain.
	_ = p.tether.pipe.Close()
	if p.environment != nil {
		err = p.environment.Stop()
		p.environment = nil
	}
	return errors.Join(err, os.RemoveAll(p.tether.folder))
}
