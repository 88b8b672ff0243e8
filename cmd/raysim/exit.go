package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/raysim/raysim/report"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

// exitCode, as an error, ends a command that has already said all there is to say.
type exitCode int

const (
	exitOK           exitCode = 0
	exitFailed       exitCode = 1
	exitBadInput     exitCode = 2
	exitInconclusive exitCode = 3
	exitBroken       exitCode = 4
)

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// or returns whichever code takes precedence.
func (c exitCode) or(other exitCode) exitCode {
	order := []exitCode{exitBroken, exitBadInput, exitFailed, exitInconclusive, exitOK}
	return order[min(slices.Index(order, c), slices.Index(order, other))]
}

// usageError is a mistake on the command line.
type usageError struct{ error }

func usage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func codeOf(err error) exitCode {
	code, isCode := errors.AsType[exitCode](err)
	_, isUsage := errors.AsType[usageError](err)
	_, isInput := errors.AsType[*scenarios.Error](err)
	switch {
	case err == nil || isCode:
		return code
	case isUsage || isInput:
		return exitBadInput
	case errors.Is(err, context.Canceled):
		return exitInconclusive
	}
	return exitBroken
}

func codeOfVerdict(verdict sim.Verdict) exitCode {
	return map[sim.Verdict]exitCode{sim.Pass: exitOK, sim.Fail: exitFailed, sim.Inconclusive: exitInconclusive}[verdict]
}

// codeOfErrors covers the runs that have no result.
func codeOfErrors(r *report.Report) exitCode {
	code := exitOK
	for _, failure := range r.Errors {
		if code = code.or(exitBadInput); !failure.BadInput {
			return exitBroken
		}
	}
	return code
}

func codeOfRuns(r *report.Report) exitCode {
	code := codeOfErrors(r)
	for _, run := range r.Runs {
		code = code.or(codeOfVerdict(run.Outcome()))
	}
	return code
}
