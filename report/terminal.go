package report

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// style is an ANSI graphic rendition.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

// page is text being laid out for a terminal.
type page struct {
	strings.Builder
	Options
}

func (p *page) paint(s style, text string) string {
	if !p.Color || s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

var renditions = regexp.MustCompile("\x1b\\[[0-9;]*m")

func widthOf(text string) int { return utf8.RuneCountInString(renditions.ReplaceAllString(text, "")) }

// printable keeps a user's text from moving the cursor or changing the colours.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// item writes a label, which may be painted, and then text wrapped beside it.
func (p *page) item(label string, s style, format string, args ...any) {
	indent := widthOf(label)
	room := max(cmp.Or(p.Width, 100)-indent, 30)
	line := ""
	for word := range strings.FieldsSeq(printable(fmt.Sprintf(format, args...))) {
		if line != "" && widthOf(line)+1+widthOf(word) > room {
			p.WriteString(label + p.paint(s, line) + "\n")
			label, line = strings.Repeat(" ", indent), ""
		}
		line = strings.TrimPrefix(line+" "+word, " ")
	}
	p.WriteString(strings.TrimRight(label+p.paint(s, line), " ") + "\n")
}

func (p *page) heading(text string) { p.WriteString("\n" + p.paint(bold, printable(text)) + "\n") }

// table writes rows in aligned columns. Cells may be painted, and must be printable.
func (p *page) table(indent string, rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], widthOf(cell))
		}
	}
	for _, row := range rows {
		line := indent
		for i, cell := range row {
			line += cell + strings.Repeat(" ", widths[i]-widthOf(cell)+2)
		}
		p.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}
