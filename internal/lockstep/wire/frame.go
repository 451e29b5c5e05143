package wire

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"
)

// A Frame is all that one side says in its turn.
type Frame struct {
	// Time is in Unix nanoseconds: the present from the simulator, and the next timer, or 0, from a program.
	Time     int64
	Messages []Message
}

const headerSize = 8

// ErrMalformed is the error for bytes that Append did not write.
var ErrMalformed = errors.New("malformed frame")

// Append appends the frame's encoding to b: its length, and then each field in turn.
func (f Frame) Append(b []byte) []byte {
	start := len(b)
	c := coder{data: append(b, make([]byte, headerSize)...)}
	c.frame(&f)
	binary.LittleEndian.PutUint64(c.data[start:], uint64(len(c.data)-start-headerSize))
	return c.data
}

// Whole reports whether b holds all of the frame that it begins.
func Whole(b []byte) bool {
	return len(b) >= headerSize && uint64(len(b)-headerSize) >= binary.LittleEndian.Uint64(b)
}

// Decode reads exactly one frame. The result shares no memory with b.
func Decode(b []byte) (Frame, error) {
	if !Whole(b) {
		return Frame{}, ErrMalformed
	}
	var f Frame
	c := coder{data: b[headerSize:], reading: true}
	if c.frame(&f); c.failed || len(c.data) > 0 {
		return Frame{}, ErrMalformed
	}
	return f, nil
}

// A coder writes or reads fields, so that one list of them serves both ways.
type coder struct {
	data            []byte
	reading, failed bool
}

func (c *coder) frame(f *Frame) {
	number(c, &f.Time)
	list(c, &f.Messages, c.message)
}

func (c *coder) message(m *Message) {
	number(c, &m.Kind)
	number(c, &m.ID)
	number(c, &m.Reconcile)
	number(c, &m.Status)
	number(c, &m.Listener)
	number(c, &m.Signal)
	c.texts(&m.Method, &m.URL, &m.Address, &m.Error)
	c.header(&m.Header)
	c.bytes(&m.Body)
	list(c, &m.Addresses, c.text)
	c.flag(&m.More)
	c.flag(&m.Timeout)
	observed := m.Event != nil
	if c.flag(&observed); observed {
		if c.reading {
			m.Event = new(Event)
		}
		c.event(m.Event)
	}
}

func (c *coder) event(e *Event) {
	c.texts(&e.Type, &e.Controller, &e.Namespace, &e.Name, &e.Cause, &e.Error, &e.Panic,
		&e.TriggerKind, &e.TriggerGroup, &e.TriggerNamespace, &e.TriggerName, &e.TriggerVersion)
	number(c, &e.Reconcile)
	number(c, &e.Delay)
	number(c, &e.RequeueAfter)
	c.flag(&e.Terminal)
	c.flag(&e.Requeue)
}

// header is in the order of its keys, which decides the order of the map that is read.
func (c *coder) header(h *map[string][]string) {
	n := c.length(len(*h))
	if n == 0 {
		return
	}
	if c.reading {
		*h = c.readHeader(n)
		return
	}
	keys := make([]string, 0, 16)
	for key := range *h {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range keys {
		values := (*h)[key]
		c.text(&key)
		c.length(len(values))
		for i := range values {
			c.text(&values[i])
		}
	}
}

func (c *coder) readHeader(n int) map[string][]string {
	header := make(map[string][]string, n)
	all := make([]string, 0, n) // most keys have one value
	for range n {
		var key string
		c.text(&key)
		first := len(all)
		for range c.length(0) {
			all = append(all, "")
			c.text(&all[len(all)-1])
		}
		if header[key] = nil; len(all) > first {
			header[key] = slices.Clip(all[first:])
		}
	}
	return header
}

func number[T Kind | int | int64 | time.Duration](c *coder, n *T) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*n))
		return
	}
	if len(c.data) > 0 && c.data[0] == 0 { // as most fields of a message are
		*n, c.data = 0, c.data[1:]
		return
	}
	value, size := binary.Varint(c.data)
	if size <= 0 {
		c.failed = true
		return
	}
	*n, c.data = T(value), c.data[size:]
}

// length writes n, or reads a length. No element takes less than a byte.
func (c *coder) length(n int) int {
	if number(c, &n); c.reading && (c.failed || n < 0 || n > len(c.data)) {
		c.failed = true
		return 0
	}
	return n
}

func list[T any](c *coder, items *[]T, each func(*T)) {
	if n := c.length(len(*items)); c.reading && n > 0 {
		*items = make([]T, n)
	}
	for i := range *items {
		each(&(*items)[i])
	}
}

func (c *coder) flag(b *bool) {
	n := 0
	if *b {
		n = 1
	}
	if number(c, &n); c.reading {
		*b = n != 0
	}
}

func (c *coder) bytes(b *[]byte) {
	if n := c.length(len(*b)); !c.reading {
		c.data = append(c.data, *b...)
	} else if n > 0 {
		*b, c.data = slices.Clone(c.data[:n]), c.data[n:]
	}
}

func (c *coder) text(s *string) {
	if n := c.length(len(*s)); c.reading {
		*s, c.data = string(c.data[:n]), c.data[n:]
	} else {
		c.data = append(c.data, *s...)
	}
}

func (c *coder) texts(all ...*string) {
	for _, s := range all {
		c.text(s)
	}
}

// Grow returns the buffer with room for a read at its end.
func Grow(buffer []byte) []byte { return slices.Grow(buffer, 32<<10) }

// Reuse empties a buffer, or lets go of it if one large frame has swollen it.
func Reuse(buffer []byte) []byte {
	if cap(buffer) > 1<<20 {
		return nil
	}
	return buffer[:0]
}
