package tree

import (
	"strings"
	"unicode/utf8"

	"github.com/raysim/raysim/internal/unicodetext"
)

// Text returns a file's content as UTF-8 with Unix line ends and no byte-order marks.
func Text(data []byte, source *Source) (string, error) {
	if len(data) > MaxBytes {
		return "", Place{Source: source}.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	data, err := unicodetext.ToUTF8(data)
	if err != nil {
		return "", Place{Source: source}.Errorf("the file is not text: %v", err)
	}
	// Files joined with cat keep their marks, at the start of a line.
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(string(data))
	text = strings.ReplaceAll(text, "\n"+unicodetext.ByteOrderMark, "\n")
	text = strings.TrimSuffix(text, "\x1a") // the end-of-file mark of Windows' copy
	line := 1
	for i, char := range text {
		switch {
		case char == '\n':
			line++
		case char == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return "", Place{source, line}.Errorf("the byte 0x%02X is not UTF-8; save the file as UTF-8", text[i])
		case char < ' ' && char != '\t':
			return "", Place{source, line}.Errorf("the control character %U is not allowed; is this a text file?", char)
		}
	}
	return text, nil
}
