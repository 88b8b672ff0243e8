// Package unicodetext reads text in whichever form of Unicode it was saved.
package unicodetext

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// ByteOrderMark may begin a file, and so may stand inside files that were joined.
const ByteOrderMark = "\uFEFF"

// ToUTF8 converts UTF-16 and UTF-32, leaves other data as it is, and drops the marks at the start.
func ToUTF8(data []byte) (_ []byte, err error) {
	if wide := wideEncoding(data); wide != nil {
		data, err = wide.NewDecoder().Bytes(data)
	}
	return bytes.TrimLeft(data, ByteOrderMark), err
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
