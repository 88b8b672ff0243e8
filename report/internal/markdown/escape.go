package markdown

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/raysim/raysim/internal/words"
)

const longestText = 1000

var (
	// GitHub finds mentions, issue numbers, addresses and emoji after it has undone escapes, but not in code.
	linkable = regexp.MustCompile(`(?i)(?:@[\w./-]+|#\d+|\bgh-\d+|[a-z]+://[\w./%?=:-]*|www\.[\w./-]*|:[\w+-]*[a-z][\w+-]*:)+`)
	// An underscore within a word is no emphasis.
	special     = regexp.MustCompile("[\\\\`*\\[\\]<>|&~#$]|\\b_+|_+\\b")
	blockOpener = regexp.MustCompile(`^(\d*)([-+=.)])`)
	backticks   = regexp.MustCompile("`+")
)

func visible(r rune) rune {
	if unicode.IsControl(r) && !unicode.IsSpace(r) {
		return unicode.ReplacementChar
	}
	return r
}

// escape turns any text into one line that shows as itself, at the start of a block or in a table's cell.
func escape(text string) string {
	text = words.Clip(strings.Map(visible, text), longestText)
	var line strings.Builder
	plain := func(part string) {
		line.WriteString(special.ReplaceAllStringFunc(part, func(marks string) string {
			return `\` + strings.Join(strings.Split(marks, ""), `\`)
		}))
	}
	done := 0
	for _, span := range linkable.FindAllStringIndex(text, -1) {
		plain(text[done:span[0]])
		line.WriteString("`" + text[span[0]:span[1]] + "`")
		done = span[1]
	}
	plain(text[done:])
	if isNumber.MatchString(text) {
		return line.String()
	}
	return blockOpener.ReplaceAllString(line.String(), `$1\$2`)
}

var isNumber = regexp.MustCompile(`^[-+]?\d+(\.\d|[^.)\d]|$)`)

// fenced returns a code block that nothing in the code can end.
func fenced(code string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(code, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "\n" + strings.TrimRight(strings.Map(visible, code), "\n") + "\n" + fence + "\n\n"
}
