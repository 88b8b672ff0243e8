package expr_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/expr"
	"github.com/raysim/raysim/internal/object"
)

var errUnknownKind = errors.New("unknown kind")

type world struct {
	now     time.Duration
	service object.Object
	pods    []object.Object
}

func newWorld(pods int) *world {
	w := &world{now: 90 * time.Second, service: object.Object{
		"kind":     "RayService",
		"metadata": map[string]any{"name": "demo", "labels": map[string]any{"d": "", "b": "", "e": "", "a": "", "c": ""}},
		"spec":     map[string]any{"weight": int64(40), "share": 0.5, "none": nil},
		"status": map[string]any{"conditions": []any{
			map[string]any{"type": "Ready", "status": "True"},
			map[string]any{"type": "UpgradeInProgress", "status": "False"},
		}},
	}}
	for i := range pods {
		w.pods = append(w.pods, object.Object{"kind": "Pod", "metadata": map[string]any{"name": fmt.Sprint("pod-", i)}})
	}
	return w
}

func (w *world) Now() time.Duration                { return w.now }
func (w *world) Service() object.Object            { return w.service }
func (w *world) Shifted(service object.Object) int { return service.Int("spec", "weight") }

func (w *world) Object(ref string) (object.Object, error) {
	if strings.HasPrefix(ref, "widget/") {
		return nil, errUnknownKind
	}
	if ref == "rayservice/demo" {
		return w.service, nil
	}
	return nil, nil
}

func (w *world) Objects(kind string) ([]object.Object, error) {
	if kind != "pod" {
		return nil, errUnknownKind
	}
	return w.pods, nil
}

func (w *world) Calls(controller string) map[string]int {
	return map[string]map[string]int{"kuberay": {"discover": 4}}[controller]
}

func (w *world) Request(service object.Object, path string) (expr.Answer, error) {
	if path != "/" {
		return expr.Answer{Status: 404}, nil
	}
	return expr.Answer{Status: 200, Cluster: service.Name() + "-abc", UserConfig: map[string]any{"threshold": 2.0}}, nil
}

func compile(t testing.TB, source string, variables ...string) *expr.Expr {
	t.Helper()
	compiled, err := expr.Compile(source, variables)
	require.NoError(t, err, source)
	return compiled
}

func TestEval(t *testing.T) {
	variables := map[string]any{"start": 30 * time.Second, "names": []any{"pod-1"}}
	for source, want := range map[string]any{
		`now - start`:                                               time.Minute,
		`now > duration("1m")`:                                      true,
		`service.metadata.name.upperAscii()`:                        "DEMO",
		`object("rayservice/demo").spec.share`:                      0.5,
		`object("rayservice/demo") == service`:                      true,
		`service.spec.none`:                                         nil,
		`size(objects("pod"))`:                                      int64(2),
		`objects("pod")[0].metadata`:                                map[string]any{"name": "pod-0"},
		`objects("pod").map(p, p.metadata.name)`:                    []any{"pod-0", "pod-1"},
		`objects("pod")[1].metadata.name in names`:                  true,
		`present("rayservice/demo")`:                                true,
		`calls("kuberay", "discover")`:                              int64(4),
		`calls("kuberay", "delete pods")`:                           int64(0),
		`present("pod/gone")`:                                       false,
		`present("pod/gone") && object("pod/gone").spec.x`:          false,
		`condition(service, "Ready")`:                               true,
		`condition(service, "UpgradeInProgress")`:                   false,
		`condition(objects("pod")[0], "Ready")`:                     false,
		`shifted(service)`:                                          int64(40),
		`shifted(service) == 40.0`:                                  true,
		`shifted(service) != 40.5`:                                  true,
		`shifted(service) in [20.0, 40.0]`:                          true,
		`shifted(service) > 39.5`:                                   true,
		`request(service, "/").userConfig.threshold == 2`:           true,
		`request(service, "/").cluster`:                             "demo-abc",
		`request(service, "/x")`:                                    map[string]any{"status": int64(404), "cluster": "", "userConfig": map[string]any(nil)},
		`service.?spec.?missing.orValue(7)`:                         int64(7),
		`service.?spec.?missing`:                                    nil,
		`has(service.status.conditions)`:                            true,
		`[3, 1, 2].sort()`:                                          []any{int64(1), int64(2), int64(3)},
		`{"a": [1u, b"x"]}`:                                         map[string]any{"a": []any{int64(1), "x"}},
		`service.metadata.labels.map(k, k).join()`:                  "abcde",
		`{"d": 1, "b": 1, "e": 1, "a": 1, "c": 1}.map(k, k).join()`: "abcde",
	} {
		got, err := compile(t, source, "start", "names").Eval(newWorld(2), variables)
		require.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
}

func TestOnlyMissingThingsAreAbsent(t *testing.T) {
	for source, absent := range map[string]bool{
		`object("pod/gone").spec.x == 1`:                        true,
		`condition(object("pod/gone"), "Ready")`:                true,
		`service.status.pending.name == ""`:                     true,
		`service.spec.none.deeper == 1`:                         true,
		`objects("pod")[5].kind == "Pod"`:                       true,
		`service.status.conditions[2].type == ""`:               true,
		`objects("pod").all(p, p.status.ready)`:                 true,
		`request(service, "/x").userConfig.a == 1`:              true,
		`objects("pod").filter(p, false).first().value().ready`: true,
		`calls("kubray", "discover") == 0`:                      true,
		`notYetSet == 1`:                                        true,
		`present("widget/a")`:                                   false,
		`size(objects("widget")) == 0`:                          false,
		`service.spec.weight / 0 == 1`:                          false,
		`service.spec.weight > "a"`:                             false,
		`service.spec.weight`:                                   false,
		`shifted(objects("pod")[0]) == 0`:                       false,
		`condition(service.metadata.name, "Ready")`:             false,
	} {
		_, err := compile(t, source, "notYetSet").Holds(newWorld(2), nil)
		require.Error(t, err, source)
		assert.Equal(t, absent, expr.IsAbsent(err), "%s: %v", source, err)
	}
	_, err := compile(t, `condition(service, "Ready")`).Holds(&world{}, nil)
	assert.True(t, expr.IsAbsent(err), err)
	_, err = compile(t, `present("widget/a")`).Holds(&world{}, nil)
	assert.ErrorIs(t, err, errUnknownKind)
}

func TestCompileErrors(t *testing.T) {
	for source, want := range map[string]string{
		`servce.spec`:              "undeclared reference to 'servce' (column 1)",
		"true &&\n  nope":          "(its line 2, column 3)",
		`size(objects("pod")) = 1`: "Syntax error",
		`shifted(service) == "1"`:  "no matching overload for '_==_'",
		`objects(1)`:               "'objects' applied to '(int)'",
		`shifted()`:                "shifted takes 1 argument(s), not 0",
		`present("demo")`:          "write kind/name",
		`now > duration("soon")`:   "invalid duration",
		`"a".matches("(")`:         "invalid matches argument",
		strings.Repeat("1+", 6000): "limit of 10000 characters",
	} {
		_, err := expr.Compile(source, nil)
		require.ErrorContains(t, err, want)
	}
	_, err := expr.Compile("true", []string{"service"})
	assert.ErrorContains(t, err, "already has a meaning")
}

func TestCheckBoolean(t *testing.T) {
	require.NoError(t, compile(t, `service.spec.suspend`).CheckBoolean())
	assert.ErrorContains(t, compile(t, `shifted(service)`).CheckBoolean(), "its type is int")
}

func TestUsesTime(t *testing.T) {
	assert.True(t, compile(t, `objects("pod").all(p, now > duration("1s"))`).UsesTime())
	assert.True(t, compile(t, `calls("kuberay", "discover") > 4`).UsesTime())
	assert.False(t, compile(t, `service.now == "now"`).UsesTime())
}

func TestCostIsBounded(t *testing.T) {
	for _, source := range []string{
		`lists.range(1000).all(a, lists.range(1000).all(b, lists.range(1000).all(c, true))) || true`,
		`size(lists.range(2000000000)) > 0`,
		`"aaaaaaaaaa"` + strings.Repeat(`.replace("a", "aaaaaaaaaaaaaaaaaaaa")`, 12) + ` == ""`,
		`["aaaaaaaaaa"]` + strings.Repeat(`.map(s, s+s+s+s+s+s+s+s)`, 12) + ` == []`,
	} {
		_, err := compile(t, source).Holds(newWorld(0), nil)
		require.Error(t, err, source)
		assert.False(t, expr.IsAbsent(err))
	}
	holds, err := compile(t, `objects("pod").all(a, objects("pod").exists(b, a.metadata.name == b.metadata.name))`).Holds(newWorld(300), nil)
	require.NoError(t, err)
	assert.True(t, holds)
}

func TestOneExprServesParallelWorlds(t *testing.T) {
	compiled := compile(t, `size(objects("pod").filter(p, p.kind == "Pod")) + offset`, "offset")
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			for range 200 {
				got, err := compiled.Eval(newWorld(i), map[string]any{"offset": int64(100 * i)})
				if assert.NoError(t, err) {
					assert.Equal(t, int64(101*i), got)
				}
			}
		})
	}
	group.Wait()
}

func FuzzEval(f *testing.F) {
	for _, seed := range []string{`condition(service, "Ready")`, `request(service, "/").status == 200.0`, `objects("pod").map(p, {1: p})`, `object(service.kind).?a`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if compiled, err := expr.Compile(source, nil); err == nil {
			if _, err := compiled.Eval(newWorld(2), nil); err != nil {
				assert.NotContains(t, err.Error(), "internal error", "CEL recovered a panic")
			}
		}
	})
}

func BenchmarkHolds(b *testing.B) {
	for name, source := range map[string]string{
		"condition": `condition(service, "Ready") && shifted(service) >= 20`,
		"filter":    `objects("pod").filter(p, p.kind == "Pod").size() == 300`,
		"300 pods":  `objects("pod").all(p, p.metadata.name != "")`,
	} {
		b.Run(name, func(b *testing.B) {
			compiled, w := compile(b, source), newWorld(300)
			for b.Loop() {
				if holds, err := compiled.Holds(w, nil); !holds {
					b.Fatal(err)
				}
			}
		})
	}
}
