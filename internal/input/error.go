// Package input owns what is said about bad input: where it is, and what was
// probably meant.
package input

import (
	"errors"
	"fmt"
)

// ErrBad matches, by errors.Is, every error that this package makes.
var ErrBad = errors.New("bad input")

// Pos is a place in a file. The zero value is no place.
type Pos struct {
	File string
	Line int
}

// String gives "file:line".
func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns bad input at p.
func (p Pos) Errorf(format string, args ...any) error {
	return &Error{Pos: p, Err: fmt.Errorf(format, args...)}
}

// Errorf returns bad input that has no place in a file, such as a flag's value.
func Errorf(format string, args ...any) error { return Pos{}.Errorf(format, args...) }

// Error is bad input. Its text is short, however long the input that it quotes.
type Error struct {
	Pos Pos
	Err error
}

func (e *Error) Error() string {
	if e.Pos.File == "" {
		return shorten(e.Err.Error())
	}
	return shorten(e.Pos.String() + ": " + e.Err.Error())
}

// Unwrap returns the cause and ErrBad.
func (e *Error) Unwrap() []error { return []error{e.Err, ErrBad} }
