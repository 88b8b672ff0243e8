package reconcile

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// logFile takes a process's output. Unlike a pipe it never fills, and is complete whenever the process is at rest.
type logFile struct {
	file *os.File
	read int64
}

func newLogFile(dir string) (*logFile, error) {
	path := filepath.Join(dir, "log")
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	return &logFile{file: file}, os.Remove(path)
}

func (l *logFile) from(offset int64) []byte {
	text, _ := io.ReadAll(io.NewSectionReader(l.file, offset, math.MaxInt64-offset))
	return text
}

// newLines returns the whole lines written since the last call.
func (l *logFile) newLines() []string {
	text := l.from(l.read)
	end := bytes.LastIndexByte(text, '\n')
	if end < 0 {
		return nil
	}
	l.read += int64(end) + 1
	return strings.Split(string(text[:end]), "\n")
}

func (l *logFile) tail() string {
	const size = 1 << 20
	end, _ := l.file.Seek(0, io.SeekEnd)
	return strings.TrimSpace(string(l.from(max(0, end-size))))
}

// lastWords returns why a process exited, without the times, addresses and stacks that vary between runs.
func (l *logFile) lastWords() string {
	lines := strings.Split(l.tail(), "\n")
	for _, line := range slices.Backward(lines) {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			return line
		}
	}
	for _, line := range slices.Backward(lines) {
		var entry struct{ Level, Msg, Error string }
		if json.Unmarshal([]byte(line), &entry) == nil {
			if entry.Level == "error" {
				return strings.TrimSuffix(entry.Msg+": "+entry.Error, ": ")
			}
		} else if _, message, isConsoleError := strings.Cut(line, "\tERROR\t"); isConsoleError {
			return message
		} else if line != "" && !strings.Contains(line, "\t") && strings.Contains(line, " ") {
			return line
		}
	}
	return "it logged no error"
}

var runtimeNoise = regexp.MustCompile(`\nruntime\..*\n.*| \+0x.*| gp=\S+ m=\S+`)

// busyStacks picks from Go's dump the goroutines that stop the clock: those not waiting on anything in virtual time.
func (l *logFile) busyStacks() string {
	const mostLines = 13
	var stacks strings.Builder
	for stack := range strings.SplitSeq(l.tail(), "\n\n") {
		header, _, _ := strings.Cut(stack, "\n")
		if strings.Contains(header, "synctest bubble") && !strings.Contains(header, "(durable)") {
			lines := strings.Split(runtimeNoise.ReplaceAllString(stack, ""), "\n")
			stacks.WriteString("\n" + strings.Join(lines[:min(len(lines), mostLines)], "\n"))
		}
	}
	return stacks.String()
}
