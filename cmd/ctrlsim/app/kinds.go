package app

import (
	"bytes"
	"encoding/xml"
	"io"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// fileKind tells the files that an output may replace from all others. With the
// zero value, the command sees to that itself.
type fileKind struct {
	name    string
	matches func(io.Reader) bool
}

// headSize is how far into a file its kind must show.
const headSize = 4 << 10

var (
	reportKind = fileKind{"a ctrlsim report", func(r io.Reader) bool {
		text := head(r, headSize)
		return bytes.HasPrefix(text, []byte("<!doctype html>")) && bytes.Contains(text, []byte("<title>ctrlsim report</title>"))
	}}
	findKind = fileKind{"a find of explore", func(r io.Reader) bool {
		return bytes.HasPrefix(head(r, headSize), []byte("# Found by `ctrlsim explore"))
	}}
	junitKind = fileKind{"JUnit XML", func(r io.Reader) bool {
		for decoder := xml.NewDecoder(io.LimitReader(r, headSize)); ; {
			token, err := decoder.Token()
			if err != nil {
				return false
			}
			switch t := token.(type) {
			case xml.StartElement:
				return t.Name.Local == "testsuites" || t.Name.Local == "testsuite"
			case xml.CharData:
				if len(bytes.Trim(t, "\ufeff \t\r\n")) > 0 {
					return false
				}
			}
		}
	}}
	// A trace's first event holds the scenario's description, which may be long.
	traceKind = fileKind{"a trace", func(r io.Reader) bool {
		for first, err := range trace.Read(io.LimitReader(r, yamldoc.MaxBytes)) {
			return err == nil && first.Type == trace.TypeRun && first.Run != nil
		}
		return false
	}}
)

// copyKind is that of a file that holds data already, so that writing it changes nothing.
func copyKind(of string, data []byte) fileKind {
	return fileKind{"a copy of " + of, func(r io.Reader) bool { return bytes.Equal(head(r, len(data)+1), data) }}
}

func head(r io.Reader, size int) []byte {
	data, _ := io.ReadAll(io.LimitReader(r, int64(size))) // what cannot be read is of no kind
	return data
}
