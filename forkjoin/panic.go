package forkjoin

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// A PanicError is the first panic that left a task of a job.
type PanicError struct {
	Value any    // what was passed to panic, or ErrGoexit
	Stack []byte // of the goroutine that panicked, at that moment
}

// ErrGoexit is the Value of the [PanicError] of a job in which a task called
// [runtime.Goexit], as testing.T.Fatal does.
var ErrGoexit = errors.New("a task called runtime.Goexit")

func newPanicError(recovered any) *PanicError {
	switch value := recovered.(type) {
	case nil:
		recovered = ErrGoexit
	case *PanicError: // from a nested job
		if value != nil {
			return value
		}
	}
	return &PanicError{Value: recovered, Stack: debug.Stack()}
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("forkjoin: panic in a task: %v\n\n%s", e.Value, e.Stack)
}

// Unwrap returns Value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}
