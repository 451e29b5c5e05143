package pack

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestEveryTextComesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := [][]byte{nil, {0}, []byte("aaaaaaaaaaaaaaaaaaaaaaaa"), []byte(`{"metadata":{"name":"`), []byte("12345678"), bytes.Repeat([]byte("long "), 4000)}
	var d Dictionary
	var texts [][]byte
	var packed []Packed
	for range 4000 {
		var text []byte
		for range random.IntN(8) {
			part := parts[random.IntN(len(parts)-min(1, random.IntN(50)))]
			text = fmt.Append(append(text, part[random.IntN(len(part)/4+1):]...), random.Uint64()>>random.IntN(64))
		}
		texts, packed = append(texts, text), append(packed, d.Pack(text))
	}
	if len(d.samples) == 0 {
		t.Fatal("no text became a sample")
	}
	for i, text := range texts {
		if got := d.Unpack(packed[i]); packed[i] == "" || !bytes.Equal(got, text) {
			t.Fatalf("text %d came back as %q, want %q", i, got, text)
		}
	}
}

func TestTextsThatAreAlikeTakeLittleRoom(t *testing.T) {
	var d Dictionary
	whole, small := 0, 0
	for i := range 10_000 {
		text := fmt.Appendf(nil, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c-%d","namespace":"default","resourceVersion":"%d",`+
			`"creationTimestamp":"2026-01-01T00:00:00Z","managedFields":[{"manager":"scenario","operation":"Update"}]},"data":{"size":"%d"}}`, i, 7*i, i%13)
		whole, small = whole+len(text), small+len(d.Pack(text))
	}
	if small+len(d.samples) > whole/4 {
		t.Errorf("%d bytes were packed into %d, with %d of samples", whole, small, len(d.samples))
	}
}

func TestTextsWithNothingInCommonMakeFewSamples(t *testing.T) {
	const texts, size = 5000, 500
	random := rand.NewChaCha8([32]byte{})
	var d Dictionary
	for range texts {
		text := make([]byte, size)
		_, _ = random.Read(text)
		d.Pack(text)
	}
	if len(d.samples) > texts*size/100 {
		t.Errorf("the samples have %d bytes", len(d.samples))
	}
}
