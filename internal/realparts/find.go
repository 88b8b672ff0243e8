// Package realparts finds and starts the real programs that the simulation is compared with.
package realparts

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Find returns the path of a program such as etcd, kube-apiserver or traefik. It looks in KUBEBUILDER_ASSETS, then
// where `make conformance` installs programs, then on the PATH.
func Find(name string) (string, error) {
	var folders []string
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		folders = append(folders, assets)
	}
	if cache := cacheFolder(); cache != "" {
		folders = append(folders, filepath.Join(cache, "real", "kubernetes", "bin"))
	}
	for _, folder := range folders {
		absolute, err := filepath.Abs(filepath.Join(folder, name))
		if err != nil {
			return "", err
		}
		if path, err := exec.LookPath(absolute); err == nil {
			return path, nil
		}
	}
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	return "", fmt.Errorf("%s is not in %s: `make conformance` installs it", name, strings.Join(append(folders, "the PATH"), " or "))
}

// cacheFolder is empty for a user who has none.
func cacheFolder() string {
	if folder := os.Getenv("RAYSIM_CACHE"); folder != "" {
		return folder
	}
	folder, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "raysim")
}
