package sim

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// leftOutOfLibrary says why no scenario sets each of these.
var leftOutOfLibrary = map[string]string{
	"--config":                "operator.config passes it",
	"--log-file-path":         "raysim removes it, so that a run writes no file",
	"KubernetesWAS":           "it needs an API that Kubernetes 1.34 lacks",
	"SidecarSubmitterRestart": "it needs Kubernetes 1.35",
}

// A release of KubeRay that adds a setting fails this test until the regression gate runs that setting.
func TestTheLibrarySetsAllThatKubeRayOffers(t *testing.T) {
	t.Parallel()
	source := func(paths ...string) string { return textOf(t, kubeRayDir(t), ".go", paths...) }
	library := regexp.MustCompile(`(?m)^\s*(#|description:|source:).*$`).ReplaceAllString(textOf(t, "../scenarios", ".yaml", "library"), "")

	var flags []string
	for _, name := range captured(`flag\.\w+Var\(\s*&\w+,\s*"([\w-]+)"`, source("main.go")) {
		flags = append(flags, "--"+name)
	}
	var missing []string
	for sort, names := range map[string][]string{
		"fields":        fieldsUnder("RayServiceSpec", source("apis/ray/v1")),
		"flags":         flags,
		"feature gates": captured(`featuregate\.Feature = "(\w+)"`, source("pkg/features")),
		"variables":     variablesRead(source("main.go", "controllers")),
	} {
		require.Greater(t, len(names), 5, "KubeRay's source no longer declares its %s in the form that is looked for", sort)
		for _, name := range names {
			// A name is set if it is a key, a flag, a gate or the end of a JSON patch's path.
			if !regexp.MustCompile(`(?m)(^|[^\w-])` + name + `("?:|=|[,\]]|$)`).MatchString(library) {
				missing = append(missing, name)
			}
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(leftOutOfLibrary)), missing)
}

// textOf joins the files with an extension, other than tests, that are at or under the paths.
func textOf(t *testing.T, root, extension string, paths ...string) string {
	var text strings.Builder
	for _, path := range paths {
		require.NoError(t, filepath.WalkDir(filepath.Join(root, path), func(file string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(file) != extension || strings.HasSuffix(file, "_test.go") {
				return err
			}
			content, err := os.ReadFile(file)
			text.Write(content)
			return err
		}))
	}
	return text.String()
}

// captured returns the different texts that a pattern's group matches.
func captured(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// fieldsUnder names the fields of a struct and of those in it, as far as they are KubeRay's and not Kubernetes'.
func fieldsUnder(structName, source string) (names []string) {
	for _, body := range captured(`(?s)\ntype `+structName+` struct \{(.*?)\n\}`, source) {
		names = append(names, captured("`json:\"(\\w+)", body)...)
		for _, inner := range captured("(?m)^\\s*\\w+\\s+[\\[\\]*]*(\\w+)\\s+`json:", body) {
			names = append(names, fieldsUnder(inner, source)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func variablesRead(source string) (names []string) {
	const read = `os\.(?:Getenv|LookupEnv)\(`
	names = captured(read+`"(\w+)"\)`, source)
	for _, constant := range captured(read+`(?:\w+\.)?(\w+)\)`, source) {
		names = append(names, captured(`\b`+constant+`\s*=\s*"(\w+)"`, source)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
