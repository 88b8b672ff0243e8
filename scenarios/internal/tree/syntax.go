package tree

import (
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// searchBytes bounds the files that are parsed again and again to find an error's line.
const searchBytes = 256 << 10

var (
	yamlError    = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	template     = regexp.MustCompile(`\{\{.*?\}\}|\{%.*?%\}`)
	noBreakSpace = regexp.MustCompile(`^ *-?\x{a0}|^[^#"']*:\x{a0}`)
	templateLine = regexp.MustCompile(`(?m)^[ \t]*(\{\{.*\}\}|\{%.*%\})[ \t]*$`)
)

// UnexpandedTemplate is the error for text that Helm or its like should have replaced.
func UnexpandedTemplate(at Place, text string) error {
	return at.Errorf("unexpanded template %.80s; render the file first, as with helm template", text)
}

func splitError(err error) (line int, problem string) {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(parts[1])
	return max(line, 1), parts[2]
}

func syntaxError(text string, source *Source, err error) error {
	if strings.Contains(err.Error(), "exceeded max depth") {
		line, _ := splitError(err)
		return tooDeep(Place{source, line})
	}
	lines := strings.SplitAfter(text, "\n")
	at := Place{source, faultyLine(lines, err)}
	_, problem := splitError(err)

	// Braces may also be part of a string, so templates are blamed only if the error goes with them.
	_, remaining := parseYAML(template.ReplaceAllString(templateLine.ReplaceAllString(text, ""), "x"))
	if remaining == nil || remaining.Error() != err.Error() {
		for i := at.Line; i > 0; i-- {
			if found := template.FindString(lines[i-1]); found != "" {
				return UnexpandedTemplate(Place{source, i}, unmaskReferences(found))
			}
		}
	}
	line, pasted := lines[at.Line-1], slices.IndexFunc(lines[:at.Line], noBreakSpace.MatchString)
	switch indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]; {
	case strings.Contains(indent, "\t"):
		problem += "; indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		problem = "remove the Markdown code fence"
	case pasted >= 0:
		at.Line = pasted + 1
		problem += "; the line has a no-break space, as text copied from a web page often does"
	case strings.HasPrefix(line, "<<<<<<<"), strings.HasPrefix(line, "======="):
		problem = "the file has an unresolved merge conflict"
	case strings.Contains(line, ": !"), strings.Count(line, ": ") > 1 && !strings.Contains(line, "{"):
		problem += `; text that starts with "!" or holds ": " needs quotes`
	}
	return at.Errorf("invalid YAML: %s", problem)
}

// faultyLine finds the first line after which the text gives err. The parser itself names the start of the enclosing block.
func faultyLine(lines []string, err error) int {
	named, problem := splitError(err)
	named = min(named, len(lines))
	if len(strings.Join(lines, "")) > searchBytes {
		return named
	}
	later := sort.Search(len(lines)-named, func(i int) bool {
		_, partial := parseYAML(strings.Join(lines[:named+i], ""))
		if partial == nil {
			return false
		}
		line, found := splitError(partial)
		return found == problem && line >= named
	})
	return named + later
}
