package scenarios

import (
	"fmt"
	"strings"

	"golang.org/x/mod/semver"
)

// CheckRelease returns an error unless release is Current or a version such as v1.8.0, v1.8.0-rc.0 or a Go pseudo-version.
func CheckRelease(release string) error { return checkVersion(release, Current, "v1.8.0") }

func checkVersion(version, word, example string) error {
	if version == word || version != "" && semver.Canonical(version) == version {
		return nil
	}
	if meant := semver.Canonical("v" + strings.TrimLeft(strings.TrimSpace(version), "vV")); meant != "" {
		return fmt.Errorf("%q is not a release; write %s", version, meant)
	}
	return fmt.Errorf("%q is not a release; write a version such as %s, or %s", version, example, word)
}
