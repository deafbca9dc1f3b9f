// Package fault tells the caller's mistakes from other failures.
package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// ErrInput is matched by every error that a wrong call or bad input caused.
var ErrInput = errors.New("bad input")

type inputError struct{ error }

func (inputError) Is(target error) bool { return target == ErrInput }
func (e inputError) Unwrap() error      { return e.error }

// Inputf is fmt.Errorf for an error that matches ErrInput.
func Inputf(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}

// A HookError says which of the hooks that were passed to Train an error is about.
type HookError struct {
	Index int // among the hooks, from 0
	Hook  any
	Err   error
}

func (e *HookError) Error() string { return fmt.Sprintf("hook %d (%T): %v", e.Index+1, e.Hook, e.Err) }
func (e *HookError) Unwrap() error { return e.Err }

// Pathless takes the path off an error of the file system, for a caller that names the file itself.
func Pathless(err error) error {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		return named.Err
	}
	return err
}

// Damaged explains an error that came of reading a file's content. A refusal of the input is passed on
// as it is, and an error of the file system without its path.
func Damaged(err error) error {
	if _, ofSystem := errors.AsType[*fs.PathError](err); ofSystem || errors.Is(err, ErrInput) {
		return Pathless(err)
	}
	return fmt.Errorf("the file is damaged or cut short: %w", err)
}

// Suggest returns ` (did you mean "x"?)` for the known word nearest to word,
// or "" if none is near.
func Suggest(word string, known []string) string {
	best, least := "", max(2, len(word)/3)+1
	for _, candidate := range known {
		if len(word)-len(candidate) >= least { // a very long word would take long to compare
			continue
		}
		if d := editDistance(strings.ToLower(word), strings.ToLower(candidate)); d < least && d < len(candidate) {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// editDistance counts the bytes to insert, delete or replace to turn a into b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
