package houserules

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/raysim/raysim/"

var repository = os.DirFS("../..")

// sources parses the product's Go files, by path.
func sources(t *testing.T) map[string]*ast.File {
	files := map[string]*ast.File{}
	require.NoError(t, fs.WalkDir(repository, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && slices.Contains([]string{"testdata", "library", "bin", "dist", ".git"}, entry.Name()) {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			files[path], err = parser.ParseFile(token.NewFileSet(), filepath.Join("../..", path), nil, parser.SkipObjectResolution)
		}
		return err
	}))
	require.NotEmpty(t, files)
	return files
}

func imports(file *ast.File) (paths []string) {
	for _, spec := range file.Imports {
		paths = append(paths, strings.Trim(spec.Path.Value, `"`))
	}
	return paths
}

func within(path string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

func TestImportsPointDown(t *testing.T) {
	layers := [][]string{
		{"cmd/"}, {"report/"}, {"sim/"}, {"scenarios/"}, {"reconcile/"}, {"model/"}, {"model/clock/", "model/history/", "model/spec/", "internal/"},
	}
	layerOf := func(path string) int {
		for i, layer := range slices.Backward(layers) {
			if within(path, layer...) {
				return i
			}
		}
		t.Fatalf("%s is in no layer", path)
		return 0
	}
	for path, file := range sources(t) {
		for _, imported := range imports(file) {
			if own, isOurs := strings.CutPrefix(imported, module); isOurs {
				assert.GreaterOrEqual(t, layerOf(own+"/"), layerOf(path), "%s imports %s", path, own)
			}
			assert.NotContains(t, imported, "ray-project/kuberay", "%s: a typed round trip would hide version skew", path)
		}
	}
}

func TestTheHostImportsOnlyWhatEveryOperatorHas(t *testing.T) {
	for path, file := range sources(t) {
		for _, imported := range imports(file) {
			if first, _, _ := strings.Cut(imported, "/"); within(path, "reconcile/internal/host/") && strings.Contains(first, ".") {
				// logr is part of controller-runtime's own API.
				assert.True(t, within(imported, "k8s.io/client-go", "k8s.io/apimachinery", "sigs.k8s.io/controller-runtime", "github.com/go-logr/logr", module+"reconcile/internal/host/"),
					"%s imports %s", path, imported)
			}
		}
	}
}

func TestTheCoreHasNoWallClockOrGlobalRandomness(t *testing.T) {
	banned := regexp.MustCompile(`^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$|^metav1\.Now$|^uuid\.New|^rand\.(Int|Uint|Float|Perm|Shuffle|Read|String|N$)`)
	for path, file := range sources(t) {
		if !within(path, "model/", "sim/internal/") || within(path, "model/real.go", "model/internal/realapi/", "sim/internal/runner/", "sim/internal/record/") {
			continue
		}
		for node := range ast.Preorder(file) {
			_, isGo := node.(*ast.GoStmt)
			assert.False(t, isGo, "%s starts a goroutine", path)
			if selector, ok := node.(*ast.SelectorExpr); ok {
				if pkg, ok := selector.X.(*ast.Ident); ok {
					assert.NotRegexp(t, banned, pkg.Name+"."+selector.Sel.Name, path)
				}
			}
		}
	}
}

func TestGoModHasNoReplaceDirective(t *testing.T) {
	text, err := fs.ReadFile(repository, "go.mod")
	require.NoError(t, err)
	assert.NotRegexp(t, `(?m)^replace`, string(text), "go install refuses a module that has one")
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages, err := fs.Glob(repository, "docs/*.md")
	require.NoError(t, err)
	readme, err := fs.ReadFile(repository, "README.md")
	require.NoError(t, err)
	for _, page := range append(pages, "README.md") {
		text, err := fs.ReadFile(repository, page)
		require.NoError(t, err)
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`).FindAllStringSubmatch(string(text), -1) {
			_, err := fs.Stat(repository, filepath.Join(filepath.Dir(page), link[1]))
			require.NoError(t, err, "linked from %s", page)
		}
		if page != "README.md" {
			assert.Contains(t, string(readme), "("+page+")", "the README lists every page")
		}
	}
}
