package engine

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"dq/internal/codec"
)

// A headedFrame is the layout of a layer's frame that has 16 bytes of numbers and
// then a Payload. Such a frame bypasses the codec: it is read with no allocation,
// and written with one only if its payload is not zero.
type headedFrame struct {
	header  [2]uint64
	payload Payload
}

// noticeFrame sets f.framed and f.mask if the type has the layout of a headedFrame.
func (f *messageFormat) noticeFrame() {
	if f.typ.Kind() != reflect.Struct || f.typ.Size() != unsafe.Sizeof(headedFrame{}) {
		return
	}
	var mask [2]uint64
	for field := range f.typ.Fields() {
		switch {
		case codec.Skipped(field):
			return
		case field.Offset == inlineBytes && field.Type == reflect.TypeFor[Payload]():
			f.framed, f.mask = true, mask
			return
		case field.Offset+field.Type.Size() > inlineBytes || !codec.Flat(field.Type):
			return
		}
		codec.Mask(field.Type, (*[inlineBytes]byte)(unsafe.Pointer(&mask))[field.Offset:])
	}
}

func (f *messageFormat) packFrame(frame *headedFrame) Message {
	m := Message{lo: frame.header[0] & f.mask[0], hi: frame.header[1] & f.mask[1]}
	if p := frame.payload; p != (Payload{}) {
		var buffer [3 * binary.MaxVarintLen64]byte
		numbers := buffer[:0]
		for _, number := range [...]uint64{p.Message.lo, p.Message.hi, uint64(uint32(p.Port))} {
			numbers = binary.AppendUvarint(numbers, number)
		}
		m.rest = string(numbers) + p.Message.rest
	}
	return m
}

func (frame *headedFrame) unpack(m Message) {
	frame.header = [2]uint64{m.lo, m.hi}
	if m.rest == "" {
		return
	}
	var numbers [3]uint64
	for i := range numbers {
		var size int
		numbers[i], size = binary.Uvarint([]byte(m.rest))
		m.rest = m.rest[size:]
	}
	frame.payload = Payload{Message{numbers[0], numbers[1], m.rest}, int32(numbers[2])}
}
