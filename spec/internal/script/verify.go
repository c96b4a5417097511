package script

import (
	"encoding/binary"
	"math"
)

// maxStoredDepth is far above MaxDepth, which a variable can pass by growing a level in each step.
const maxStoredDepth = 10_000

// IsEncoding reports whether data, which came from outside and may be damaged, is
// one value as [Append] writes it. Nothing else in this package checks that.
func IsEncoding(data string) bool {
	v := verifier{rest: data}
	if !v.value(0) || v.rest != "" {
		return false
	}
	value, _ := Decode(data)
	return string(Append(nil, value)) == data
}

// A verifier's methods each take something from the start of rest, and report whether it was there.
type verifier struct{ rest string }

func (v *verifier) number() (uint64, bool) {
	n, size := binary.Uvarint([]byte(v.rest[:min(len(v.rest), binary.MaxVarintLen64)]))
	v.rest = v.rest[max(size, 0):]
	return n, size > 0
}

func (v *verifier) bytes(n uint64) (string, bool) {
	if n > uint64(len(v.rest)) {
		return "", false
	}
	taken := v.rest[:n]
	v.rest = v.rest[n:]
	return taken, true
}

func (v *verifier) text() (string, bool) {
	n, ok := v.number()
	if !ok {
		return "", false
	}
	return v.bytes(n)
}

func (v *verifier) value(depth int) bool {
	tag, ok := v.bytes(1)
	if !ok || depth > maxStoredDepth {
		return false
	}
	switch tag[0] {
	case noneTag, falseTag, trueTag:
		return true
	case intTag:
		_, ok = v.number()
		return ok
	case floatTag:
		bits, ok := v.bytes(8)
		return ok && !math.IsNaN(math.Float64frombits(binary.LittleEndian.Uint64([]byte(bits))))
	case textTag:
		_, ok = v.text()
		return ok
	case messageTag:
		_, hasSender := v.number()
		fields, ok := v.text()
		return hasSender && ok && (&verifier{fields}).fields(depth+1)
	case tupleTag, listTag, dictTag, setTag:
		return v.items(tag[0], depth+1)
	}
	return false
}

func (v *verifier) fields(depth int) bool {
	for v.rest != "" {
		_, hasName := v.text()
		data, ok := v.text()
		field := verifier{data}
		if !hasName || !ok || !field.value(depth) || field.rest != "" {
			return false
		}
	}
	return true
}

func (v *verifier) items(tag byte, depth int) bool {
	var previous Value
	count, ok := v.number()
	for ; ok && count > 0; count-- {
		start := v.rest
		ok = v.value(depth)
		if ok && (tag == dictTag || tag == setTag) {
			key, _ := Decode(start)
			ok = isFrozen(key) && (previous == nil || order(previous, key) < 0) && (tag == setTag || v.value(depth))
			previous = key
		}
	}
	return ok
}
