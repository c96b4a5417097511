package engine

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"unsafe"
)

func isKindField(name string) bool {
	return strings.EqualFold(name, "kind") || strings.EqualFold(name, "type")
}

// defaultKind is a message's field Kind or Type, or else the name of its type.
func defaultKind(m any) string {
	v := reflect.Indirect(reflect.ValueOf(m))
	if !v.IsValid() {
		return "message"
	}
	if v.Kind() == reflect.Struct {
		if field := addressable(v).FieldByNameFunc(isKindField); field.IsValid() {
			return fmt.Sprint(plain(field))
		}
	}
	return cmp.Or(v.Type().Name(), "message")
}

// kindMask is the bits of the field that gives an inline type its default kind, if that lies in the first word.
func kindMask(t reflect.Type) uint64 {
	var mask [8]byte
	if t.Kind() == reflect.Struct {
		if f, ok := t.FieldByNameFunc(isKindField); ok && len(f.Index) == 1 && f.Offset+f.Type.Size() <= 8 {
			for i := range f.Type.Size() {
				mask[f.Offset+i] = 0xff
			}
		}
	}
	return binary.NativeEndian.Uint64(mask[:])
}

// defaultKindOf is defaultKind, with no reflection for each message of the usual
// types, since the simulator may ask about every one.
func defaultKindOf[M any]() func(M) string {
	general := func(m M) string { return defaultKind(m) }
	t := reflect.TypeFor[M]()
	var field reflect.StructField
	if t.Kind() == reflect.Struct {
		field, _ = t.FieldByNameFunc(isKindField)
	}
	offset := field.Offset
	switch {
	case t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface || len(field.Index) > 1:
		return general
	case field.Type == nil:
		name := general(*new(M))
		return func(M) string { return name }
	case field.Type == reflect.TypeFor[string]():
		return func(m M) string { return *(*string)(unsafe.Add(unsafe.Pointer(&m), offset)) }
	case field.Type.Kind() > reflect.Uint64:
		return general
	}
	var names [64]atomic.Pointer[string]
	size := field.Type.Size()
	return func(m M) string {
		var value uint64
		copy((*[8]byte)(unsafe.Pointer(&value))[:], unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(&m), offset)), size))
		if value >= uint64(len(names)) {
			return general(m)
		}
		if name := names[value].Load(); name != nil {
			return *name
		}
		name := general(m)
		names[value].Store(&name)
		return name
	}
}
