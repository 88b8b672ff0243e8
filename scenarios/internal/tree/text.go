package tree

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\uFEFF"

// Text returns a file's content as UTF-8 with Unix line ends and no byte-order marks.
func Text(data []byte, source *Source) (string, error) {
	if len(data) > MaxBytes {
		return "", Place{Source: source}.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20)
	}
	if wide := wideEncoding(data); wide != nil {
		var err error
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return "", Place{Source: source}.Errorf("the file is not text: %v", err)
		}
	}
	// Files joined with cat keep their marks, at the start of a line.
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(string(data))
	text = strings.ReplaceAll(strings.TrimLeft(text, byteOrderMark), "\n"+byteOrderMark, "\n")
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

// wideEncoding recognises UTF-16 and UTF-32 by a mark, or by the zero bytes of a first ASCII character.
func wideEncoding(data []byte) encoding.Encoding {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case len(data) < 2:
		return nil
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"), data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"), data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}
