// Package files reads from the disk and from the embedded library through one kind of path.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Library starts the path of a file in the library.
const Library = "library:"

// System is the disk, with a library beside it.
type System struct {
	Library fs.FS
	// MaxBytes is the size past which Read stops, one byte later.
	MaxBytes int64
}

// InLibrary reports whether name is a path in the library.
func InLibrary(name string) bool { return strings.HasPrefix(name, Library) }

func libraryPath(name string) string { return path.Clean(strings.TrimPrefix(name, Library)) }

// Dir returns the folder that holds a file.
func Dir(name string) string {
	if InLibrary(name) {
		return Library + path.Dir(libraryPath(name))
	}
	return filepath.Dir(name)
}

// Resolve returns the path that name stands for when it is written in a file of dir.
func (s System) Resolve(dir, name string) string {
	resolved := join(dir, name)
	if _, err := s.Stat(resolved); err == nil {
		return resolved
	}
	// The name may have been typed on Windows, or lead out of a folder that is a link.
	name = strings.ReplaceAll(name, `\`, "/")
	others := []string{join(dir, name)}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		others = append(others, join(target, name))
	}
	for _, other := range others {
		if _, err := s.Stat(other); err == nil {
			return other
		}
	}
	return resolved
}

func join(dir, name string) string {
	if rest, found := strings.CutPrefix(name, "~/"); found {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	switch {
	case InLibrary(name):
		return Library + libraryPath(name)
	case filepath.IsAbs(name):
		return filepath.Clean(name)
	case InLibrary(dir):
		return Library + path.Join(libraryPath(dir), name)
	}
	return filepath.Join(dir, name)
}

// Abs makes a path independent of the working directory.
func Abs(name string) (string, error) {
	if InLibrary(name) {
		return name, nil
	}
	return filepath.Abs(name)
}

// Stat describes a file or folder, following links.
func (s System) Stat(name string) (fs.FileInfo, error) {
	if InLibrary(name) {
		return fs.Stat(s.Library, libraryPath(name))
	}
	return os.Stat(name)
}

// IsDir reports whether name is a folder.
func (s System) IsDir(name string) bool {
	info, err := s.Stat(name)
	return err == nil && info.IsDir()
}

// Read returns a file's content.
func (s System) Read(name string) ([]byte, error) {
	if InLibrary(name) {
		return fs.ReadFile(s.Library, libraryPath(name))
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return s.ReadAll(file)
}

// ReadAll reads a stream that may have no end.
func (s System) ReadAll(reader io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(reader, s.MaxBytes+1))
}

// List returns the YAML and JSON files at any depth of a folder, sorted.
// It passes over hidden files and folders, and does not follow links to folders.
func (s System) List(dir string) ([]string, error) {
	var entries []fs.DirEntry
	var err error
	if InLibrary(dir) {
		entries, err = fs.ReadDir(s.Library, libraryPath(dir))
	} else {
		entries, err = os.ReadDir(dir)
	}
	if err != nil {
		return nil, err
	}
	var found []string
	for _, entry := range entries {
		switch name := join(dir, "./"+entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			below, err := s.List(name)
			if err != nil {
				return nil, err
			}
			found = append(found, below...)
		case IsData(name):
			if info, err := s.Stat(name); err != nil || info.Mode().IsRegular() {
				found = append(found, name)
			}
		}
	}
	slices.Sort(found)
	return found, nil
}

// IsData reports whether a file is named as YAML or JSON.
func IsData(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// Reason says why a file could not be read, without repeating its name.
func Reason(err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return "no such file or folder"
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Sprint(err)
}
