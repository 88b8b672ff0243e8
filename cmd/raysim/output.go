package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/raysim/raysim/internal/atomicfile"
	"github.com/raysim/raysim/internal/unicodetext"
	"github.com/raysim/raysim/report"
)

var formatsByEnding = map[string]report.Format{".txt": report.Text, ".json": report.JSON, ".xml": report.JUnit, ".md": report.Markdown, ".html": report.HTML, ".csv": report.CSV}

// outputFlags say where a report goes.
type outputFlags struct {
	format  string
	files   []string
	verbose bool
}

func formatNames() []string {
	var names []string
	for _, format := range formatsByEnding {
		names = append(names, string(format))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *outputFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.format, "output", "o", string(report.Text), "the `format` of standard output: "+strings.Join(formatNames(), ", "))
	flags.StringArrayVar(&f.files, "report", nil, "also write this `file`, in the format of its ending (repeatable)")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show every check, event and assumption")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formatNames(), cobra.ShellCompDirectiveNoFileComp))
}

func formatOf(file string) report.Format { return formatsByEnding[strings.ToLower(filepath.Ext(file))] }

// showsLogs reports whether some output has a place for the controllers' logs.
func (f *outputFlags) showsLogs() bool {
	return f.format == string(report.HTML) || slices.ContainsFunc(f.files, func(file string) bool { return formatOf(file) == report.HTML })
}

// check refuses, before any run starts, what could not be written afterwards.
func (f *outputFlags) check() error {
	if !slices.Contains(formatNames(), f.format) {
		return usage("--output: there is no format %q; use one of %s", f.format, strings.Join(formatNames(), ", "))
	}
	for _, file := range f.files {
		if formatOf(file) == "" {
			return usage("--report %s: the ending must be one of %s", file, strings.Join(slices.Sorted(maps.Keys(formatsByEnding)), ", "))
		}
		if kind := kindIn(file); kind != "" && kind != "Report" {
			return usage("--report %s: the file holds a %s, which would be lost", file, kind)
		}
		if err := atomicfile.Check(file); err != nil {
			return usage("--report: %w", err)
		}
	}
	return nil
}

// kindIn returns the kind of the scenario, manifest or report in a JSON file, or "".
func kindIn(file string) string {
	var header struct{ Kind string }
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && formatOf(file) == report.JSON {
		content, _ := os.ReadFile(file)
		content, _ = unicodetext.ToUTF8(content)
		_ = json.NewDecoder(bytes.NewReader(content)).Decode(&header)
	}
	return header.Kind
}

func (f *outputFlags) write(command *cobra.Command, r *report.Report) error {
	var problems []error
	for _, file := range f.files {
		var content bytes.Buffer
		err := r.Write(&content, formatOf(file), report.Options{Verbose: f.verbose})
		if err == nil {
			err = atomicfile.Write(file, content.Bytes())
		}
		problems = append(problems, err)
	}
	options := report.Options{Verbose: f.verbose}
	if width, isTerminal := terminalWidth(command.OutOrStdout()); isTerminal {
		options.Width, options.Color = min(width, 120), os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return errors.Join(append(problems, r.Write(command.OutOrStdout(), report.Format(f.format), options))...)
}

func terminalWidth(w io.Writer) (width int, isTerminal bool) {
	file, isFile := w.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return 0, false
	}
	width, _, _ = term.GetSize(int(file.Fd()))
	return width, true
}
