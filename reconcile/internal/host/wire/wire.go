// Package wire is what the engine and a hosted controller say to each other over their pipes.
//
// The engine opens with a Hello. From then on they take turns: a Command, then a Report. Times count from the start
// of the run.
package wire

import (
	"bufio"
	"encoding/gob"
	"io"
	"os"
	"time"
)

// The descriptors that the host inherits.
const (
	CommandFD = 3
	ReportFD  = 4
)

// APIHost is the API server's name in URLs. The .invalid domain never resolves.
const APIHost = "kubernetes.invalid"

// Hello sets the host up.
type Hello struct {
	Epoch time.Time
	Now   time.Duration
	Seed  int64
	// Logs keeps the controller's informational logs, and asks for a Report after each reconcile to date them by.
	Logs bool
	// Skips lets the host leave out the passes that are sure to repeat an earlier one.
	Skips bool
}

// Command hands over answers and lets time run, to Until or to the first moment with something to report.
type Command struct {
	Answers []Answer
	Until   time.Duration
	// Calm is until when only the controller itself can change the world. The host may skip passes up to then, past Until.
	Calm time.Duration
	// Stirred means that a call might get another answer than it would have at the last Command, or has had an effect.
	Stirred bool
}

// Answer is the response to a request or, after one with More set, the next part of its body.
type Answer struct {
	ID uint64
	// At is when the controller gets it.
	At          time.Duration
	Status      int
	ContentType string
	Warnings    []string
	Body        []byte
	More        bool
	// Error is a failure to connect, in place of a response.
	Error string
	// Echo marks what comes of a write that at most renewed the times in a status.
	Echo bool
}

// Report is what the controller did.
type Report struct {
	Now time.Duration
	// Discovery must be answered at once, by a Command that holds that one answer and does not count as a turn.
	Discovery *Request
	Requests  []Request
	// Abandoned lists the requests that the controller no longer waits for.
	Abandoned []uint64
	Outcomes  []Outcome
	Skipped   []Skipped
	// Started is set once, when every controller's caches have synced.
	Started bool
}

// Eventful reports whether the engine has anything to do.
func (r *Report) Eventful() bool {
	return len(r.Requests) > 0 || len(r.Abandoned) > 0 || len(r.Outcomes) > 0 || r.Started
}

// Request is an HTTP call.
type Request struct {
	ID          uint64
	Method      string
	URL         string
	ContentType string
	Accept      string
	Body        []byte
}

// Skipped is a pass that was left out a number of times, and the method and URL of each call that it would have made.
type Skipped struct {
	Calls []Request
	Times int
	// Until is when the last would have ended.
	Until time.Duration
}

// Outcome is a reconcile that failed or, with no Error, the first to succeed after one.
type Outcome struct {
	Controller string
	Key        string
	Error      string
	Panicked   bool
	Conflict   bool
}

// Conn is one end of the pipes.
type Conn struct {
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// NewConn returns a Conn that reads from in and writes to out.
func NewConn(in io.Reader, out io.Writer) *Conn {
	if file, isFile := in.(*os.File); isFile {
		in = pipe{file, file.Fd()}
	}
	return &Conn{encoder: gob.NewEncoder(out), decoder: gob.NewDecoder(bufio.NewReaderSize(in, 1<<16))}
}

// pipe is a file in blocking mode, which spares every turn a trip through Go's poller.
type pipe struct {
	file *os.File
	fd   uintptr
}

// beforeRead is replaced on Linux. The host's files cannot have build constraints of their own.
var beforeRead = func(uintptr) {}

func (p pipe) Read(buffer []byte) (int, error) {
	beforeRead(p.fd)
	return p.file.Read(buffer)
}

// Message is anything that crosses a Conn.
type Message interface{ Hello | Command | Report }

// Send writes a message.
func Send[M Message](conn *Conn, message *M) error { return conn.encoder.Encode(message) }

// Receive waits for a message.
func Receive[M Message](conn *Conn) (*M, error) {
	message := new(M)
	return message, conn.decoder.Decode(message)
}
