// Package override swaps functions of a Go module for others, as a build overlay.
package override

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// File is a Go file whose functions and methods replace those of the same names in one of a module's packages.
type File struct {
	Path string
	Code []byte
}

// Error is a fault in a File.
type Error struct {
	Path  string
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Cause) }

// Overlay returns the contents to build in place of, and beside, the files under root. Each function that is
// replaced stays callable as <name>Original. what names the module in errors.
func Overlay(root, what string, files []File) (map[string][]byte, error) {
	overlay := map[string][]byte{}
	renames := map[string][]int{}
	replacedBy := map[site]string{}
	for i, file := range files {
		positions := token.NewFileSet()
		parsed, err := parser.ParseFile(positions, "", file.Code, parser.SkipObjectResolution)
		if problems, ok := errors.AsType[scanner.ErrorList](err); ok {
			return nil, &Error{file.Path, problems[0].Pos.Line, problems[0].Msg}
		}
		fail := func(at token.Pos, format string, args ...any) error {
			return &Error{file.Path, positions.Position(at).Line, fmt.Sprintf(format, args...)}
		}
		packages, err := packagesNamed(root, parsed.Name.Name)
		if err != nil {
			return nil, err
		}
		if len(packages) == 0 {
			return nil, fail(parsed.Name.Pos(), "%s has no package %s", what, parsed.Name.Name)
		}
		wanted := functions(parsed)
		if len(wanted) == 0 {
			return nil, fail(parsed.Name.Pos(), "the override has no function, so it would change nothing")
		}

		dir := bestMatch(packages, wanted)
		for _, function := range wanted {
			original, found := packages[dir][nameOf(function)]
			if !found {
				return nil, fail(function.Pos(), "%s has no function %s in package %s; an override only replaces functions, so write helpers as variables",
					what, nameOf(function), parsed.Name.Name)
			}
			if other, taken := replacedBy[original]; taken {
				return nil, fail(function.Pos(), "%s is already replaced by %s", nameOf(function), other)
			}
			replacedBy[original] = file.Path
			renames[original.file] = append(renames[original.file], original.nameEnd)
		}
		overlay[filepath.Join(dir, fmt.Sprintf("raysim_override_%d.go", i))] = compilable(file)
	}

	for path, offsets := range renames {
		code, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for _, offset := range slices.Backward(slices.Sorted(slices.Values(offsets))) {
			code = slices.Insert(code, offset, []byte("Original")...)
		}
		overlay[path] = code
	}
	return overlay, nil
}

var ignoreConstraint = regexp.MustCompile(`(?m)^//(go:build| \+build) ignore\r?$`)

// compilable drops the file's build constraint, and makes the compiler's errors name the user's file.
func compilable(file File) []byte {
	code := ignoreConstraint.ReplaceAll(bytes.TrimPrefix(file.Code, []byte("\ufeff")), nil)
	return append(fmt.Appendf(nil, "//line %s:1:1\n", strings.ReplaceAll(file.Path, "\n", " ")), code...)
}

// site is where a function is declared.
type site struct {
	file    string
	nameEnd int
}

// packagesNamed returns the functions of each package of that name, by folder.
func packagesNamed(root, name string) (map[string]map[string]site, error) {
	packages := map[string]map[string]site{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != root && (entry.Name() == "vendor" || entry.Name() == "testdata" || entry.Name()[0] == '.') {
			return filepath.SkipDir
		}
		if filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		positions := token.NewFileSet()
		// A file that does not parse is left for the compiler to complain about.
		parsed, _ := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution|parser.ParseComments)
		if parsed == nil || parsed.Name == nil || parsed.Name.Name != name || isIgnored(parsed) {
			return nil
		}
		dir := filepath.Dir(path)
		if packages[dir] == nil {
			packages[dir] = map[string]site{}
		}
		for _, function := range functions(parsed) {
			packages[dir][nameOf(function)] = site{path, positions.PositionFor(function.Name.End(), false).Offset}
		}
		return nil
	})
	return packages, err
}

// isIgnored finds overrides that are kept inside the checkout.
func isIgnored(file *ast.File) bool {
	return slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool {
		return group.Pos() < file.Package && ignoreConstraint.MatchString(group.List[0].Text)
	})
}

func bestMatch(packages map[string]map[string]site, wanted []*ast.FuncDecl) string {
	matches := func(dir string) (count int) {
		for _, function := range wanted {
			if _, found := packages[dir][nameOf(function)]; found {
				count++
			}
		}
		return count
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(packages)), func(a, b string) int { return matches(a) - matches(b) })
}

func functions(file *ast.File) []*ast.FuncDecl {
	var found []*ast.FuncDecl
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Name.Name != "init" {
			found = append(found, function)
		}
	}
	return found
}

// nameOf returns "Name" or "Receiver.Name".
func nameOf(function *ast.FuncDecl) string {
	if function.Recv != nil && len(function.Recv.List) > 0 {
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if receiver, ok := node.(*ast.Ident); ok {
				return receiver.Name + "." + function.Name.Name
			}
		}
	}
	return function.Name.Name
}
