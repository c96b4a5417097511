package codec

import (
	"encoding/binary"
	"unsafe"
)

// A number is a boolean, integer or float within a value. It is captured with one
// added, so that the common -1 takes a single byte.
type number struct {
	offset, size uintptr
	isID         bool
}

func numbersCodec(numbers []number) Codec {
	return Codec{
		encode:  func(e *Encoder, p unsafe.Pointer) { e.numbers(numbers, p, 1, 0) },
		decode:  func(d *Decoder, p unsafe.Pointer) { d.numbers(numbers, p, 1, 0) },
		numbers: numbers,
	}
}

// numbers captures count values that lie stride bytes apart.
func (e *Encoder) numbers(numbers []number, p unsafe.Pointer, count int, stride uintptr) {
	out := e.out
	for i := range uintptr(count) {
		for _, n := range numbers {
			var v uint64
			switch at := unsafe.Add(p, i*stride+n.offset); {
			case n.isID && uint(*(*ID)(at)) < uint(len(e.Rename)):
				v = uint64(e.Rename[*(*ID)(at)]) + 1
			case n.size == 8:
				v = *(*uint64)(at) + 1
			case n.size == 4:
				v = uint64(*(*uint32)(at) + 1)
			case n.size == 2:
				v = uint64(*(*uint16)(at) + 1)
			default:
				v = uint64(*(*uint8)(at) + 1)
			}
			out = binary.AppendUvarint(out, v)
		}
	}
	e.out = out
}

func (d *Decoder) numbers(numbers []number, p unsafe.Pointer, count int, stride uintptr) {
	in := d.in
	for i := range uintptr(count) {
		for _, n := range numbers {
			var v uint64
			v, in = uvarint(in)
			switch n.size {
			case 8:
				*(*uint64)(unsafe.Add(p, i*stride+n.offset)) = v - 1
			case 4:
				*(*uint32)(unsafe.Add(p, i*stride+n.offset)) = uint32(v - 1)
			case 2:
				*(*uint16)(unsafe.Add(p, i*stride+n.offset)) = uint16(v - 1)
			default:
				*(*uint8)(unsafe.Add(p, i*stride+n.offset)) = uint8(v - 1)
			}
		}
	}
	d.in = in
}

// uvarint is binary.Uvarint for a string.
func uvarint(in string) (v uint64, rest string) {
	for i := 0; ; i++ {
		v |= uint64(in[i]&0x7f) << (7 * i & 63)
		if in[i] < 0x80 {
			return v, in[i+1:]
		}
	}
}
