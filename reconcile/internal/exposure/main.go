// Package exposure is the dashboard-exposure add-on: a controller that gives each RayCluster's dashboard and client
// port a Route or an Ingress. It is raysim's own code. Its original behavior follows the design of the CodeFlare
// operator's RayCluster controller as first merged; its recommended behavior mends that design's faults.
//
// It is compiled inside KubeRay's module, so it may import only what KubeRay depends on.
package exposure

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// controllerName is also the field manager, and the source of Events.
const controllerName = "dashboard-exposure"

// settings is the administrator's configuration.
type settings struct {
	oauth  bool
	domain string
}

// Main is the add-on's main function.
func Main() {
	var config settings
	var logging zap.Options
	behavior := flag.String("behavior", "recommended", "original or recommended")
	flag.BoolVar(&config.oauth, "oauth", true, "put dashboards behind the OAuth proxy")
	flag.StringVar(&config.domain, "ingress-domain", "", "the domain of the hosts")
	logging.BindFlags(flag.CommandLine)
	flag.Parse()
	ctrl.SetLogger(zap.New(zap.UseFlagOptions(&logging)))
	if err := run(*behavior, config); err != nil {
		ctrl.Log.Error(err, "cannot go on")
		os.Exit(1)
	}
}

func run(behavior string, config settings) error {
	setUp := map[string]func(ctrl.Manager, settings) error{"original": setUpOriginal, "recommended": setUpRecommended}[behavior]
	if setUp == nil {
		return fmt.Errorf("there is no behavior %q", behavior)
	}
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Client: client.Options{Cache: &client.CacheOptions{Unstructured: true}}})
	if err != nil {
		return err
	}
	if err := setUp(manager, config); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}

// isOpenShift asks the API server for its groups.
func isOpenShift(config *rest.Config) (bool, error) {
	discoverer, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return false, err
	}
	served, err := discoverer.ServerGroups()
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(served.Groups, func(group metav1.APIGroup) bool { return strings.HasSuffix(group.Name, ".openshift.io") }), nil
}
