package codec

import (
	"encoding"
	"reflect"
	"unsafe"
)

// This file is about types that were written for some other way of being sent.

// IsProtobuf reports whether t is a struct that a protobuf compiler wrote.
func IsProtobuf(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && HasOwn(t, reflect.TypeFor[interface{ ProtoMessage() }]())
}

// Bookkeeping reports whether a field of the struct t belongs to the protobuf library, and not to the value.
func Bookkeeping(t reflect.Type, f reflect.StructField) bool {
	switch f.Name {
	case "state", "sizeCache", "XXX_sizecache", "XXX_NoUnkeyedLiteral":
		return IsProtobuf(t)
	}
	return false
}

// HasOwn reports whether a pointer to t has some methods. It does not count those
// promoted from an embedded field, which would leave the other fields out.
func HasOwn(t, methods reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.Anonymous && (f.Type.Implements(methods) || reflect.PointerTo(f.Type).Implements(methods)) {
				return false
			}
		}
	}
	return reflect.PointerTo(t).Implements(methods)
}

// These are the two usual spellings of a type that marshals itself.
type (
	binaryMarshaler interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	marshaler interface {
		Marshal() ([]byte, error)
		Unmarshal(data []byte) error
	}
)

func hasMarshal(t reflect.Type) bool {
	return HasOwn(t, reflect.TypeFor[binaryMarshaler]()) || HasOwn(t, reflect.TypeFor[marshaler]())
}

// NeedsMarshal reports whether t is captured by its methods Marshal and Unmarshal, or MarshalBinary
// and UnmarshalBinary. They are the last resort, since they need not give equal values equal bytes.
func NeedsMarshal(t reflect.Type) bool {
	if !hasMarshal(t) {
		return false
	}
	_, err := compiler{t: new(Codec)}.build(t, "")
	return err != nil
}

// Marshal calls the method of a pointer to a type that NeedsMarshal.
func Marshal(pointer any) ([]byte, error) {
	if m, ok := pointer.(binaryMarshaler); ok {
		return m.MarshalBinary()
	}
	return pointer.(marshaler).Marshal()
}

// Unmarshal is the reverse of [Marshal], into a zero value.
func Unmarshal(pointer any, data []byte) error {
	if m, ok := pointer.(binaryMarshaler); ok {
		return m.UnmarshalBinary(data)
	}
	return pointer.(marshaler).Unmarshal(data)
}

func marshalCodec(t reflect.Type) Codec {
	return Codec{
		encode: func(e *Encoder, p unsafe.Pointer) {
			data, err := Marshal(reflect.NewAt(t, p).Interface())
			if err != nil {
				panic(err)
			}
			e.text(string(data))
		},
		decode: func(d *Decoder, p unsafe.Pointer) {
			pointer := reflect.NewAt(t, p)
			pointer.Elem().SetZero()
			if err := Unmarshal(pointer.Interface(), []byte(d.text())); err != nil {
				panic(err)
			}
		},
	}
}
