//go:build conformance && linux

package serve_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	dashboardURL = "http://127.0.0.1:8265" + servePath
	proxyURL     = "http://127.0.0.1:8000"
	// patience is for what the model says will happen, so it costs time only when the two differ.
	patience = 60 * time.Second
	// hangTime is how long a request must go unanswered to be said to hang.
	hangTime = 1500 * time.Millisecond
	// restTime is how long a step's last state must hold.
	restTime = 600 * time.Millisecond
	pollTime = 40 * time.Millisecond
	// burstGap lets each request of a burst take its place before the next comes.
	burstGap = 400 * time.Millisecond
)

// realServe is Ray Serve in the sandbox.
type realServe struct {
	home   string
	client http.Client
}

func (r *realServe) call(method, address string, body []byte, timeout time.Duration) (status string, answer []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err.Error(), nil
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	response, err := r.client.Do(request)
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		answer, err = io.ReadAll(response.Body)
	}
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return refused, nil
	case errors.Is(err, context.DeadlineExceeded):
		return hangs, nil
	case err != nil:
		return err.Error(), nil
	}
	return strconv.Itoa(response.StatusCode), answer
}

func (r *realServe) look(t *testing.T, since time.Time) (l look) {
	status, body := r.call(http.MethodGet, dashboardURL+"?api_type=declarative", nil, patience)
	l.at = time.Since(since)
	require.Equal(t, "200", status, string(body))
	require.NoError(t, json.Unmarshal(body, &l.details))
	l.health, _ = r.call(http.MethodGet, proxyURL+"/-/healthz", nil, patience)
	return l
}

func (r *realServe) request(timeout time.Duration) string {
	status, body := r.call(http.MethodGet, proxyURL+route, nil, timeout)
	if status == "200" {
		return status + " " + string(body)
	}
	return status
}

// play takes a step, and watches until Serve rests where the model did or patience runs out.
func (r *realServe) play(t *testing.T, step step, expected outcome) (o outcome, putTook time.Duration) {
	o.before = r.look(t, time.Now())
	began := time.Now()
	if step.put != "" {
		o.put, _ = r.call(http.MethodPut, dashboardURL, toJSON(t, step.put), 2*patience)
		putTook, began = time.Since(began), time.Now()
		r.watch(t, &o, began, expected, nil)
	}
	if step.burst > 0 {
		answers := make(chan string, step.burst)
		go r.burst(step, answers)
		r.watch(t, &o, began, expected, answers)
		o.answers = map[string]int{}
		for range step.burst {
			o.answers[<-answers]++
		}
	}
	if expected.request == hangs {
		o.request = r.request(hangTime)
	} else if !step.quiet {
		o.request = r.request(patience)
	}
	return o, putTook
}

// watch also waits for the channel, if there is one, to fill.
func (r *realServe) watch(t *testing.T, o *outcome, began time.Time, expected outcome, answers chan string) {
	for differed := time.Since(began); time.Since(began) < 3*patience; time.Sleep(pollTime) {
		l := r.look(t, began)
		if o.looks = append(o.looks, l); l.String() != expected.last().String() || len(answers) < cap(answers) {
			differed = l.at
		} else if l.at-differed >= restTime || o.put == "400" {
			return
		}
		if phases := o.phases(look.String); phases[len(phases)-1].lasted > patience {
			return
		}
	}
}

func (r *realServe) burst(step step, answers chan<- string) {
	gate := filepath.Join(r.home, step.name)
	query := url.Values{"until": {gate}, "seconds": {fmt.Sprint(step.work.Seconds())}}
	for range step.burst {
		go func() {
			status, _ := r.call(http.MethodGet, proxyURL+route+"?"+query.Encode(), nil, patience)
			answers <- status
		}()
		time.Sleep(burstGap)
	}
	_ = os.WriteFile(gate, nil, 0o600) // without it the requests time out, which fails the step
}
