package reconcile

import (
	"context"
	"embed"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed internal/exposure/*.go
var exposureSource embed.FS

const (
	exposureName = "dashboard-exposure"
	// exposureDir is where the add-on's main package goes inside KubeRay's module.
	exposureDir  = "internal/raysimexposure"
	exposureMain = "package main\n\nimport %q\n\nfunc main() { exposure.Main() }\n"
)

// DashboardExposure returns the built-in add-on that gives RayClusters Routes and Ingresses. It is built inside the
// newest release's module, whose dependencies are compiled already, so that raysim itself need not link them.
func DashboardExposure() Program { return Program{Release: NewestRelease, exposure: true} }

// exposureFiles returns the add-on's files by their paths in a module.
func exposureFiles(module string) map[string][]byte {
	files := map[string][]byte{filepath.Join(exposureDir, "main.go"): fmt.Appendf(nil, exposureMain, module+"/"+exposureDir+"/exposure")}
	entries, _ := exposureSource.ReadDir("internal/exposure")
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "_test.go") {
			files[filepath.Join(exposureDir, "exposure", entry.Name())], _ = exposureSource.ReadFile("internal/exposure/" + entry.Name())
		}
	}
	return files
}

func (b *Builder) buildExposure(ctx context.Context, program Program) (string, error) {
	files := exposureFiles(kubeRayModule)
	parts := [][]byte{[]byte(fingerprint(program, b.platform()))}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parts = append(parts, files[name])
	}
	return b.buildRelease(ctx, program, binaryName(exposureName, shortHash(parts...)))
}
