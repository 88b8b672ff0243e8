package blindspots

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/raysim/raysim/internal/accelerator"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/internal/suggest"
)

// comparison is one Ray object before and after an edit.
type comparison struct{ was, now site }

// pair is a part of it, such as a group or an application.
type pair struct{ was, now object.Object }

// comparisons find what no single version of an object shows: that an edit takes away something that the code may need.
var comparisons = []struct {
	topic    *topic
	subjects func(comparison) []string
}{
	{smallerPods, comparison.lowerLimits},
	{smallerPods, comparison.fewerAccelerators},
	{runtimeSetting, comparison.otherDevices},
	{removedInput, comparison.lostMounts},
	{removedInput, comparison.lostCredentials},
	{removedInput, comparison.lostCode},
	{doubtfulValue, comparison.misspeltImports},
	{splitImage, comparison.newSplits},
	{renamedDeployment, comparison.renames},
	{removedModel, comparison.removedModels},
	{modelMemory, comparison.tighterModels},
	{gitOpsOrder, comparison.recreations},
	{divertedPath, comparison.takenPrefixes},
}

// cuts compares with the objects from before the first edit, so that a revert takes nothing away.
func cuts(around *surroundings, originals, now input, changes map[object.Ref]change) (found []finding) {
	was := maps.Clone(now)
	maps.Copy(was, originals)
	// A ConfigMap may hold an LLM's config.
	editsFiles := slices.ContainsFunc(slices.Collect(maps.Keys(changes)), func(ref object.Ref) bool { return ref.Kind == object.ConfigMap })
	for _, ref := range slices.SortedFunc(maps.Keys(now), object.Ref.Compare) {
		if _, edited := changes[ref]; !edited && (!editsFiles || ref.Kind != object.RayService) {
			continue
		}
		c := comparison{around.siteOf(was, ref), around.siteOf(now, ref)}
		for _, name := range around.emptied(change{was[ref], now[ref]}) {
			found = append(found, finding{emptiedValue, name, c.now})
		}
		if ref.Kind != object.RayService && ref.Kind != object.RayCluster {
			continue
		}
		for _, one := range comparisons {
			for _, subject := range one.subjects(c) {
				found = append(found, finding{one.topic, subject, c.now})
			}
		}
	}
	return found
}

// groupsOf returns a Ray object's groups by name. The head's is empty.
func groupsOf(o object.Object) map[string]object.Object {
	groups := map[string]object.Object{"": clusterSpecOf(o).Map("headGroupSpec")}
	for _, group := range clusterSpecOf(o).List("workerGroupSpecs") {
		groups[group.Text("groupName")] = group
	}
	return groups
}

func rayContainerOf(group object.Object) object.Object {
	return site{template: group.Map("template")}.rayContainer()
}

func serveConfigOf(service object.Object) object.Object {
	return rayservice.ServeConfig(service.Text("spec", "serveConfigV2"))
}

// paired matches items by a key. One with a new name is taken to replace one that is gone.
func paired(was, now []object.Object, key string) (pairs []pair) {
	indexIn := func(list []object.Object, item object.Object) int {
		return slices.IndexFunc(list, func(other object.Object) bool { return other.Text(key) == item.Text(key) })
	}
	gone := slices.DeleteFunc(slices.Clone(was), func(item object.Object) bool { return indexIn(now, item) >= 0 })
	for _, item := range now {
		if i := indexIn(was, item); i >= 0 {
			pairs = append(pairs, pair{was[i], item})
		} else if len(gone) > 0 {
			pairs, gone = append(pairs, pair{gone[0], item}), gone[1:]
		}
	}
	return pairs
}

func (c comparison) groups() []pair {
	was, now := clusterSpecOf(c.was.object()), clusterSpecOf(c.now.object())
	return append(paired(was.List("workerGroupSpecs"), now.List("workerGroupSpecs"), "groupName"), pair{was.Map("headGroupSpec"), now.Map("headGroupSpec")})
}

func (c comparison) applications() []pair {
	return paired(serveConfigOf(c.was.object()).List("applications"), serveConfigOf(c.now.object()).List("applications"), "name")
}

func amountAt(fields object.Object, path ...string) (float64, bool) {
	quantity, err := resource.ParseQuantity(site{value: fields.Get(path...)}.text())
	return quantity.AsApproximateFloat64(), err == nil
}

// lowerLimits names the limits that fall below half. A pod that outgrows its disk is evicted, so a first limit on that counts too.
func (c comparison) lowerLimits() (names []string) {
	for _, group := range c.groups() {
		for _, name := range []string{"cpu", "memory", "ephemeral-storage"} {
			was, wasLimited := limitOf(rayContainerOf(group.was), name)
			if !wasLimited {
				was, _ = amountAt(rayContainerOf(group.was), "resources", "requests", name)
			}
			if now, limited := limitOf(rayContainerOf(group.now), name); limited && (now < was/2 || !wasLimited && name == "ephemeral-storage") {
				names = append(names, name)
			}
		}
		for _, volume := range paired(group.was.List("template", "spec", "volumes"), group.now.List("template", "spec", "volumes"), "name") {
			was, wasLimited := amountAt(volume.was, "emptyDir", "sizeLimit")
			if now, limited := amountAt(volume.now, "emptyDir", "sizeLimit"); limited && (now < was/2 || !wasLimited) {
				names = append(names, "the volume "+volume.now.Text("name"))
			}
		}
	}
	return names
}

// mostAccelerators returns how many the largest pod offers to Ray.
func mostAccelerators(o object.Object) (most float64) {
	for _, group := range groupsOf(o) {
		for name := range rayContainerOf(group).Map("resources", "limits") {
			count, _ := limitOf(rayContainerOf(group), name)
			if stated, err := strconv.ParseFloat(group.Text("rayStartParams", "num-gpus"), 64); err == nil && rayservice.IsGPU(name) {
				count = min(count, stated)
			}
			_, each := rayservice.Accelerator(name)
			most = max(most, each*count)
		}
	}
	return most
}

// claimsAccelerators reports whether part of a Serve config says what its replicas take, so that the model can judge a cut.
func claimsAccelerators(config object.Object) (claims bool) {
	eachMap(config, func(key string, fields object.Object) {
		claims = claims || key == "placement_group_bundles" || key == "model_loading_config" ||
			key == "ray_actor_options" && cmp.Or(fields["num_gpus"], fields["resources"]) != nil
	})
	return claims
}

// fewerAccelerators is for pods whose replicas claim them in code, and for replicas whose config claims fewer.
func (c comparison) fewerAccelerators() (names []string) {
	was, now := c.was.object(), c.now.object()
	if now.Kind() == object.RayService && mostAccelerators(now) < mostAccelerators(was) && !c.now.hasResourceHints() && !claimsAccelerators(serveConfigOf(now)) {
		names = append(names, "accelerators")
	}
	for _, app := range c.applications() {
		if len(app.now.List("deployments")) == 0 && claimsAccelerators(app.was) && !claimsAccelerators(app.now) && c.keepsCode(app) {
			names = append(names, "the accelerators of "+rayservice.AppName(app.now))
		}
		for _, d := range paired(app.was.List("deployments"), app.now.List("deployments"), "name") {
			// Options in the config replace all of the code's, its GPUs too.
			replacesCodes := d.was["ray_actor_options"] == nil && d.now["ray_actor_options"] != nil && mostAccelerators(now) > 0 && !claimsAccelerators(app.now)
			if replacesCodes || acceleratorsOf(d.now) < acceleratorsOf(d.was) {
				names = append(names, "the accelerators of "+d.now.Text("name"))
			}
		}
	}
	return names
}

// otherDevices names a processor, or a make or slice of accelerator, that takes the place of another.
func (c comparison) otherDevices() (names []string) {
	for _, group := range c.groups() {
		was, now := accelerator.Device(group.was.Map("template", "spec")), accelerator.Device(group.now.Map("template", "spec"))
		if was != "" && now != "" && was != now {
			names = append(names, was+" to "+now)
		}
		if armImage.MatchString(imageOf(group.was)) != armImage.MatchString(imageOf(group.now)) {
			names = append(names, "the image's architecture")
		}
	}
	return names
}

// isSlip reports whether a new name looks like a slip of the keyboard. A new version number is meant.
func isSlip(was, now string) bool {
	letters := func(name string) string { return strings.Join(strings.FieldsFunc(name, unicode.IsDigit), "") }
	return suggest.Nearest(now, []string{was}) != "" && letters(was) != letters(now) && max(len(was)-len(now), len(now)-len(was)) < 2
}

// keepsCode reports whether an application is made of the same files as before.
func (c comparison) keepsCode(app pair) bool {
	return headsImage(c.was) == headsImage(c.now) && reflect.DeepEqual(app.was["runtime_env"], app.now["runtime_env"])
}

// renames returns the new names of deployments whose code stays as it is, or that look like a slip.
func (c comparison) renames() (names []string) {
	for _, app := range c.applications() {
		buildsSame := c.keepsCode(app) && app.was.Text("import_path") == app.now.Text("import_path") && reflect.DeepEqual(app.was["args"], app.now["args"])
		for _, d := range paired(app.was.List("deployments"), app.now.List("deployments"), "name") {
			if was, now := d.was.Text("name"), d.now.Text("name"); was != now && (buildsSame || isSlip(was, now)) {
				names = append(names, now)
			}
		}
	}
	return names
}

// misspeltImports is for two letters that change places, since a name that differs in one may well be the next version.
func (c comparison) misspeltImports() (names []string) {
	for _, app := range c.applications() {
		was, now := app.was.Text("import_path"), app.now.Text("import_path")
		if c.keepsCode(app) && isSlip(was, now) && slices.Equal(slices.Sorted(slices.Values([]rune(was))), slices.Sorted(slices.Values([]rune(now)))) {
			names = append(names, "import_path")
		}
	}
	return names
}

// recreations names the annotations by which a tool deletes the object to make this edit.
func (c comparison) recreations() (keys []string) {
	was, now := c.was.object(), c.now.object()
	if was == nil || reflect.DeepEqual(was, now) {
		return nil
	}
	for key, value := range now.TextMap("metadata", "annotations") {
		if slices.Contains(strings.Fields(hookMarks), key) || key == syncOptions && forcesSync(value) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
