// Package codec captures plain Go values as bytes and restores them. Equal
// values give equal bytes, so the bytes serve for copying and comparing. They
// never leave the process and are no storage format.
package codec

import (
	"encoding/binary"
	"reflect"
	"sync"
	"unsafe"
)

// A Codec captures and restores the values of one type.
type Codec struct {
	encode func(*Encoder, unsafe.Pointer)
	decode func(*Decoder, unsafe.Pointer)
	// numbers are all that there is to a type, if not nil. They need no call each.
	numbers []number
	// The rest is set only by For.
	size uintptr
	name string
	// mayShare is for a protobuf message, whose parts are apart once it is sent, even if its maker reused some.
	mayShare bool
}

var codecs sync.Map // reflect.Type to *Codec

// For returns the codec of t, or an error that names the field that cannot be captured.
func For(t reflect.Type) (*Codec, error) {
	if c, ok := codecs.Load(t); ok {
		return c.(*Codec), nil
	}
	c, err := compiler{}.compile(t, t.String())
	if err != nil {
		return nil, err
	}
	c.size, c.name = t.Size(), t.String()
	c.mayShare = IsProtobuf(t) || t.Kind() == reflect.Pointer && IsProtobuf(t.Elem())
	codecs.Store(t, c)
	return c, nil
}

// Skipped reports whether a field is tagged `dq:"-"` and so is no part of the state.
func Skipped(f reflect.StructField) bool { return f.Tag.Get("dq") == "-" || f.Name == "_" }

// Durable reports whether a field is tagged `dq:"durable"` and so outlives a restart.
func Durable(f reflect.StructField) bool { return f.Tag.Get("dq") == "durable" }

// An ID is a host's number, which an Encoder can rename.
type ID int

// An Encoder is the reusable working memory of Append.
type Encoder struct {
	// Rename, unless it is nil, makes each ID i within its length be captured as Rename[i].
	// A type that captures itself does that in its method AppendRenamed.
	last     lastSelf
	Rename   []int
	out      []byte
	regions  []region // that the value has reached so far
	mayShare bool
}

// Append appends the value at p to dst. It panics if the value cannot be captured.
func (c *Codec) Append(e *Encoder, dst []byte, p unsafe.Pointer) []byte {
	e.out, e.regions, e.mayShare = dst, e.regions[:0], c.mayShare
	c.encode(e, p)
	if len(e.regions) > 0 {
		e.claim(p, c.size, &c.name)
		e.refuseOverlap()
	}
	dst, e.out = e.out, nil
	return dst
}

func (e *Encoder) uint(v uint64) { e.out = binary.AppendUvarint(e.out, v) }

func (e *Encoder) text(s string) {
	e.uint(uint64(len(s)))
	e.out = append(e.out, s...)
}

// A Decoder is the reusable working memory of Load.
type Decoder struct {
	// EmptyNotNil restores empty slices as non-nil, and fills maps in reverse. The
	// bytes tell neither apart, so running code both ways shows whether it does.
	EmptyNotNil bool
	in          string
	// After Recycle, small slices of numbers are cut from block.
	block []uint64
	used  int
	// maps are the small ones made since the first Recycle, of which so many are in use.
	maps     []reflect.Value
	mapsUsed int
	recycles bool
	last     lastSelf
	selfData []byte
}

// Recycle lets later loads reuse the memory of earlier ones, whose values must all be dead.
func (d *Decoder) Recycle() {
	const most = 512
	if want := min(d.used, most); want > len(d.block) {
		d.block = make([]uint64, want)
	}
	d.used, d.mapsUsed, d.recycles = 0, 0, true
}

// words returns memory for a slice with no pointers.
func (d *Decoder) words(n int) unsafe.Pointer {
	d.used += n
	if n == 0 || d.used > len(d.block) {
		return unsafe.Pointer(unsafe.SliceData(make([]uint64, n)))
	}
	return unsafe.Pointer(&d.block[d.used-n])
}

// Load overwrites the value at p with the one that src begins with, and returns
// the rest of src. The result shares no mutable memory with what was at p.
func (c *Codec) Load(d *Decoder, src string, p unsafe.Pointer) string {
	d.in = src
	c.decode(d, p)
	return d.in
}

func (d *Decoder) uint() (v uint64) {
	v, d.in = uvarint(d.in)
	return v
}

func (d *Decoder) text() string {
	n := d.uint()
	s := d.in[:n]
	d.in = d.in[n:]
	return s
}
