package trace

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
)

// APIVersion is the version of the trace format.
const APIVersion = "ctrlsim.dev/v1alpha1"

// Writer writes events as JSON Lines.
type Writer struct {
	buffer  *bufio.Writer
	encoder *json.Encoder
	err     error
}

// NewWriter returns a Writer to w. Call Flush at the end.
func NewWriter(w io.Writer) *Writer {
	buffer := bufio.NewWriterSize(w, 1<<16)
	return &Writer{buffer: buffer, encoder: json.NewEncoder(buffer)}
}

// Write adds an event. Flush reports the first error.
func (w *Writer) Write(e *Event) {
	if w.err != nil {
		return
	}
	if e.Change != nil {
		written, change := *e, *e.Change
		if change.Diff = e.diff(); change.New != nil {
			metadata, _ := change.New["metadata"].(map[string]any)
			written.Version, _ = metadata["resourceVersion"].(string)
		}
		written.Change = &change
		e = &written
	}
	w.err = w.encoder.Encode(e)
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	return errors.Join(w.err, w.buffer.Flush())
}

// Read yields the events of a written trace, and stops at the first error.
func Read(r io.Reader) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		decoder := json.NewDecoder(r)
		for n := 1; ; n++ {
			event := new(Event)
			err := decoder.Decode(event)
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil && event.Run != nil && event.Run.APIVersion != APIVersion {
				err = fmt.Errorf("the format is %q, and this release reads %q", event.Run.APIVersion, APIVersion)
			}
			if err != nil {
				yield(nil, fmt.Errorf("event %d of the trace: %w", n, err))
				return
			}
			if !yield(event, nil) {
				return
			}
		}
	}
}
