package gateway

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/golden"
	"github.com/raysim/raysim/model/spec"
)

func TestProfilesAreThoseThatScenariosMayName(t *testing.T) {
	var names []string
	for _, p := range profiles {
		names = append(names, p.Profile)
		class := withDefaults(spec.GatewayClass{Name: "class", Profile: p.Profile, Gateway: "infra/shared"})
		require.NoError(t, class.Validate())
		keys := []string{}
		for field, value := range reflect.ValueOf(class).Fields() {
			assert.False(t, value.IsZero(), "%s has no %s", p.Profile, field.Name)
			keys = append(keys, keyOf(field))
		}
		for key := range p.sources {
			assert.Contains(t, keys, key)
		}
	}
	field, _ := reflect.TypeFor[spec.GatewayClass]().FieldByName("Profile")
	assert.Equal(t, field.Tag.Get("enum"), strings.Join(names, ","))
}

func TestZeroSettingsBeatTheProfile(t *testing.T) {
	w := newWorld(t, "{profile: traefik, routeDelay: 0s, programmedAfter: 0s, endpointDelay: 0s, mergeGateways: false, entryPoints: []}",
		gatewayOf("edge", httpListener("http", 81, "")), routeOf("demo", toEdge+", "+sendTo("blue")))
	w.sleep(0)
	assert.Equal(t, allBlue, sharesOf(w.Route(Address{Gateway: edge, Port: 81}, "/")).String())
	assert.False(t, *w.controllerOf("class").MergeGateways)
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

func fieldTable() string {
	table := "| Field | Meaning |\n|---|---|\n"
	for field := range reflect.TypeFor[spec.GatewayClass]().Fields() {
		meaning := field.Tag.Get("doc")
		if choices := field.Tag.Get("enum"); choices != "" {
			meaning += " One of `" + strings.ReplaceAll(choices, ",", "`, `") + "`."
		}
		table += fmt.Sprintf("| `%s` | %s |\n", keyOf(field), meaning)
	}
	return table
}

func profileTable() string {
	shown := slices.DeleteFunc(slices.Clone(profiles), func(p profile) bool { return p.Profile == noController })
	table := "| |"
	for _, p := range shown {
		table += " `" + p.Profile + "` |"
	}
	table += "\n|---|" + strings.Repeat("---|", len(shown)) + "\n"
	var sources []string
	for field := range reflect.TypeFor[spec.GatewayClass]().Fields() {
		key := keyOf(field)
		if key == "name" || key == "profile" || key == "gateway" {
			continue
		}
		table += "| `" + key + "` |"
		for _, p := range shown {
			value := reflect.Indirect(reflect.ValueOf(withDefaults(p.GatewayClass)).FieldByIndex(field.Index))
			text := strings.NewReplacer("[]", "any", "[", "", "]", "", " ", ", ").Replace(fmt.Sprint(value))
			source := p.sources[key]
			if source == "" && reflect.ValueOf(p.GatewayClass).FieldByIndex(field.Index).IsZero() {
				source = commonDefaults.sources[key]
			}
			if source == "" {
				table += " " + text + " (assumed) |"
				continue
			}
			if !slices.Contains(sources, source) {
				sources = append(sources, source)
			}
			table += fmt.Sprintf(" %s [%d] |", text, slices.Index(sources, source)+1)
		}
		table += "\n"
	}
	table += "\n"
	for i, source := range sources {
		table += fmt.Sprintf("%d. %s\n", i+1, source)
	}
	return table
}

func TestDocsAreCurrent(t *testing.T) {
	const path, end = "../../../docs/gateways.md", "<!-- end -->"
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	page := string(text)
	for name, table := range map[string]string{"fields": fieldTable(), "profiles": profileTable()} {
		start := "<!-- generated: " + name + " -->\n"
		before, rest, found := strings.Cut(page, start)
		require.True(t, found, name)
		_, rest, _ = strings.Cut(rest, end)
		page = before + start + table + end + rest
	}
	golden.Equal(t, path, page)
}
