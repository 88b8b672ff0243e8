package blindspots

import (
	"regexp"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/accelerator"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayllm"
	"github.com/raysim/raysim/internal/rayversion"
)

// This file finds what the names of images show about the Ray and Python in them.

var (
	rayTag = regexp.MustCompile(`:(\d+\.\d+\.\d+|latest|nightly)(?:[^@]*-(py\d+))?[^:/]*(?:@|$)`)
	// stockImage is one that Ray's makers publish, and that has no vLLM.
	stockImage = regexp.MustCompile(`(?:^|/)rayproject/ray(?:-ml)?:`)
	armImage   = regexp.MustCompile(`aarch64|arm64`)
	pinnedRay  = regexp.MustCompile(`(?i)(?:^|[\s\[:])ray(?:\[[\w, -]*])?\s*==\s*(\d+\.\d+\.\d+)`)
	bringsVLLM = regexp.MustCompile(`(?i)install.*(vllm|\[.*llm|-r )|(?s:\b(pip|uv|conda|py_executable|image_uri)"?:)`)
)

// release is what the tag of one of Ray's images says. Either part may be empty.
type release struct{ ray, python string }

func releaseOf(image string) release {
	_, isRays := rayversion.Of(image, "")
	if tag := rayTag.FindStringSubmatch(image); tag != nil && (isRays || strings.Contains(image, "rayproject/ray")) {
		return release{tag[1], tag[2]}
	}
	return release{}
}

// mayBeDefault reports whether a tag that names no Python may have this one. That was 3.9 at most up to Ray 2.48, and is
// assumed to be 3.10 at most since.
func (r release) mayBeDefault() bool {
	version, _ := rayversion.Of("", r.ray)
	return slices.Contains([]string{"", "py37", "py38", "py39"}, r.python) || r.python == "py310" && version.Minor > 48
}

func (r release) clashesWith(other release) bool {
	switch {
	case r.ray == "" || other.ray == "":
		return false
	case r.python == "" || other.python == "":
		return r.ray != other.ray || !r.mayBeDefault() || !other.mayBeDefault()
	}
	return r != other
}

func imageOf(group object.Object) string { return rayContainerOf(group).Text("image") }

func headsImage(s site) string { return imageOf(groupsOf(s.object())[""]) }

// differsFromHead reports whether a worker's image has another Ray or Python than the head's, which Ray refuses.
func differsFromHead(s site) bool { return releaseOf(s.text()).clashesWith(releaseOf(headsImage(s))) }

// mayHaveOtherRay is for the autoscaler's image.
func mayHaveOtherRay(s site) bool {
	own, known := rayversion.Of(s.text(), "")
	heads, _ := headsRay(s)
	return s.text() != headsImage(s) && (!known || own != heads)
}

// otherRayIn returns a release of Ray that a list of packages pins, if the cluster has another. Ray refuses to install it.
func otherRayIn(packages site) string {
	pin := pinnedRay.FindStringSubmatch(packages.text())
	if pin == nil {
		return ""
	}
	pinned, _ := rayversion.Of("", pin[1])
	own, known := rayversion.Of(headsImage(packages), clusterSpecOf(packages.object()).Text("rayVersion"))
	if exact := releaseOf(headsImage(packages)).ray; known && (pinned != own || strings.Contains(exact, ".") && exact != pin[1]) {
		return "ray==" + pin[1]
	}
	return ""
}

// lacksVLLM reports whether a group that holds accelerators runs Ray's LLM builder on an image with no engine, and nothing installs one.
func lacksVLLM(s site) bool {
	return stockImage.MatchString(s.text()) && accelerator.Device(s.template.Map("spec")) != "" &&
		!bringsVLLM.MatchString(s.object().Text("spec", "serveConfigV2")+"\n"+scriptOf(s.parent)+scriptOf(s.parent.Map("lifecycle", "postStart", "exec"))) &&
		servesLLM(s.object())
}

func servesLLM(service object.Object) bool {
	return slices.ContainsFunc(serveConfigOf(service).List("applications"), func(app object.Object) bool { return rayllm.BuilderOf(app) != "" })
}

func repositoryOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}

// variant matches the parts of a tag that tell apart the images of one build.
var variant = regexp.MustCompile(`[-_.]?\b(cpu|gpu|tpu|cu\d+|cuda[\d.]*|rocm[\d.]*|head|worker)\b[-_.]?`)

// splitImages returns the tags of an image of the user's own that differ from the head's. Ray's own are judged by their versions.
func splitImages(s site) (images []string) {
	head := headsImage(s)
	for _, group := range clusterSpecOf(s.object()).List("workerGroupSpecs") {
		image := imageOf(group)
		if repositoryOf(image) == repositoryOf(head) && variant.ReplaceAllString(image, "") != variant.ReplaceAllString(head, "") &&
			(releaseOf(image).ray == "" || releaseOf(head).ray == "") {
			images = append(images, image)
		}
	}
	return images
}

// newSplits passes over a cluster whose groups had different tags before.
func (c comparison) newSplits() []string {
	if splitImages(c.was) != nil {
		return nil
	}
	return splitImages(c.now)
}
