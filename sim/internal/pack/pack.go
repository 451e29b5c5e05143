// Package pack owns the compression of objects that lie idle. Those of one kind differ in
// little but names, times and numbers, so each is kept as its differences from a few of
// the others. A general compressor sets up for longer than a whole write takes.
package pack

import (
	"encoding/binary"
	"math/bits"
)

const (
	// word is the shortest match.
	word      = 8
	placeBits = 15
	// firstSample spares a small run the table of places.
	firstSample   = 256
	largestSample = 16 << 10
	// spacing is how many bytes of samples each text must pay for before the next is taken,
	// so the samples grow only with the root of the number of texts.
	spacing = 64
)

// Packed is a text that only its Dictionary can read. It holds the text's length, and then in turn
// a run of bytes and a part of the samples. It is never empty.
type Packed string

// Dictionary packs texts that are alike. The zero value is ready. It is not safe for concurrent use.
type Dictionary struct {
	// samples only grows, and places has where a word was last seen in it, by its hash.
	samples []byte
	places  []int32
	// sinceSample counts the texts since the last that became a sample.
	sinceSample int
	buffer      []byte
}

// Pack returns a text in as few bytes as the samples allow.
func (d *Dictionary) Pack(text []byte) Packed {
	d.encode(text)
	d.sinceSample++
	if len(d.buffer) > len(text)/4 && len(text) <= largestSample && d.sinceSample >= d.patience() {
		d.addSample(text)
		d.encode(text)
	}
	return Packed(d.buffer)
}

func (d *Dictionary) patience() int {
	if d.samples == nil {
		return firstSample
	}
	return len(d.samples) / spacing
}

func (d *Dictionary) addSample(text []byte) {
	if d.places == nil {
		d.places = make([]int32, 1<<placeBits)
	}
	for i := 0; i+word <= len(text); i++ {
		d.places[hash(wordAt(text, i))] = int32(len(d.samples) + i)
	}
	d.samples, d.sinceSample = append(d.samples, text...), 0
}

func (d *Dictionary) encode(text []byte) {
	out := binary.AppendUvarint(d.buffer[:0], uint64(len(text)))
	done, shift := 0, 0
	for i := 0; i+word <= len(text) && d.places != nil; {
		// After a value of the same length, the last match goes on.
		next, at := wordAt(text, i), i+shift
		if !d.has(next, at) {
			if at = int(d.places[hash(next)]); !d.has(next, at) {
				i++
				continue
			}
		}
		for i > done && at > 0 && text[i-1] == d.samples[at-1] {
			i, at = i-1, at-1
		}
		length := commonPrefix(text[i:], d.samples[at:])
		out = binary.AppendUvarint(binary.AppendUvarint(appendRun(out, text[done:i]), uint64(length)), uint64(at))
		shift, i = at-i, i+length
		done = i
	}
	d.buffer = appendRun(out, text[done:])
}

func (d *Dictionary) has(wanted uint64, at int) bool {
	return at+word <= len(d.samples) && wordAt(d.samples, at) == wanted
}

// Unpack returns the text, which is the caller's own.
func (d *Dictionary) Unpack(p Packed) []byte {
	text := make([]byte, 0, p.number())
	for {
		run := p.number()
		if text, p = append(text, p[:run]...), p[run:]; p == "" {
			return text
		}
		length := p.number()
		at := p.number()
		text = append(text, d.samples[at:at+length]...)
	}
}

// number takes one from the front.
func (p *Packed) number() int {
	n, size := binary.Uvarint([]byte((*p)[:min(len(*p), binary.MaxVarintLen64)]))
	*p = (*p)[size:]
	return int(n)
}

func appendRun(out, run []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(run))), run...)
}

func wordAt(text []byte, at int) uint64 { return binary.LittleEndian.Uint64(text[at:]) }

func hash(w uint64) uint64 { return w * 0x9e3779b97f4a7c15 >> (64 - placeBits) }

func commonPrefix(a, b []byte) (n int) {
	most := min(len(a), len(b))
	for ; n+word <= most; n += word {
		if differing := wordAt(a, n) ^ wordAt(b, n); differing != 0 {
			return n + bits.TrailingZeros64(differing)/8
		}
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}
