package codec

import "reflect"

// Flat reports whether t is made of numbers and booleans alone.
func Flat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return Flat(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !Flat(f.Type) {
				return false
			}
		}
		return true
	}
	return isNumber(t)
}

// Mask sets the bytes of mask that hold the value of the flat type t, and
// leaves those of its padding alone.
func Mask(t reflect.Type, mask []byte) {
	switch t.Kind() {
	case reflect.Array:
		for i := range uintptr(t.Len()) {
			Mask(t.Elem(), mask[i*t.Elem().Size():])
		}
	case reflect.Struct:
		for f := range t.Fields() {
			if !Skipped(f) {
				Mask(f.Type, mask[f.Offset:])
			}
		}
	default:
		for i := range t.Size() {
			mask[i] = 0xff
		}
	}
}
