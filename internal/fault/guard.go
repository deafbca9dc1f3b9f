package fault

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// Guard turns a panic in a user's code into an error.
func Guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v%s", cause, placeOfPanic())
		}
	}()
	return call()
}

// placeOfPanic is for Guard's deferred function, below which lie the runtime and then the line at fault.
func placeOfPanic() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			return fmt.Sprintf(" (at %s:%d)", path.Base(frame.File), frame.Line)
		}
	}
	return ""
}
