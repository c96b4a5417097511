package model

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
)

// A Fault is a mistake in a model that showed when its code ran. Model code
// reports one by panicking, best with an error.
type Fault struct {
	Where string // the step or property
	Cause error
}

func (f *Fault) Error() string { return "fault in " + f.Where + ": " + f.Cause.Error() }

func (f *Fault) Unwrap() error { return f.Cause }

// NewFault turns what recover returned into a Fault. Call it from the deferred
// function, while the stack still shows where the panic began.
func NewFault(where string, recovered any) *Fault {
	cause, isError := recovered.(error)
	if _, isRuntime := recovered.(runtime.Error); isRuntime || !isError {
		cause = fmt.Errorf("panic: %v%s", recovered, panicSite())
	}
	return &Fault{where, cause}
}

func catch(err *error, where func() string) {
	if r := recover(); r != nil {
		*err = NewFault(where(), r)
	}
}

func panicSite() string {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	for panicked, more := false, true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if panicked && !strings.HasPrefix(f.Function, "runtime.") && !strings.HasPrefix(f.Function, "internal/") {
			return fmt.Sprintf(" (%s:%d)", filepath.Base(f.File), f.Line)
		}
		panicked = panicked || f.Function == "runtime.gopanic"
	}
	return ""
}
