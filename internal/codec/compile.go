package codec

import (
	"encoding"
	"fmt"
	"reflect"
	"sync"
	"unsafe"
)

// A compiler holds the codecs under construction, so that recursive types end.
type compiler map[reflect.Type]*Codec

// selfCoding is a type that captures itself.
type selfCoding interface {
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
}

func codesItself(t reflect.Type) bool { return HasOwn(t, reflect.TypeFor[selfCoding]()) }

func (cs compiler) compile(t reflect.Type, path string) (*Codec, error) {
	if c, ok := cs[t]; ok {
		return c, nil
	}
	// Every recursive type has a name. Others are compiled for each field, so that errors name the right one.
	c := new(Codec)
	if t.Name() != "" {
		cs[t] = c
	}
	var err error
	*c, err = cs.build(t, path)
	if err != nil && hasMarshal(t) {
		*c, err = marshalCodec(t), nil
	} else if err != nil {
		delete(cs, t) // a type that holds it may marshal itself, and another may hold it too
	}
	return c, err
}

func (cs compiler) build(t reflect.Type, path string) (Codec, error) {
	if codesItself(t) {
		return selfCodec(t), nil
	}
	switch t.Kind() {
	case reflect.String:
		return Codec{
			encode: func(e *Encoder, p unsafe.Pointer) { e.text(*(*string)(p)) },
			decode: func(d *Decoder, p unsafe.Pointer) { *(*string)(p) = d.text() },
		}, nil
	case reflect.Struct:
		return cs.structCodec(t, path)
	case reflect.Interface:
		return interfaceCodec(t, path), nil
	case reflect.Array, reflect.Slice, reflect.Pointer, reflect.Map:
		return cs.containerCodec(t, path)
	}
	if !isNumber(t) {
		return Codec{}, fmt.Errorf("%s is a %s, which cannot be captured as state; tag the field `dq:\"-\"` if it never changes, or see package wrap", path, t.Kind())
	}
	return numbersCodec([]number{{size: t.Size(), isID: t == reflect.TypeFor[ID]()}}), nil
}

func isNumber(t reflect.Type) bool { return reflect.Bool <= t.Kind() && t.Kind() <= reflect.Float64 }

// A lastSelf is the value that last captured or restored itself. That is nearly always
// the same host, and reflection costs more than a small host's own encoding.
type lastSelf struct {
	typ     reflect.Type
	address unsafe.Pointer
	value   selfCoding
}

func (l *lastSelf) at(t reflect.Type, p unsafe.Pointer) selfCoding {
	if l.address != p || l.typ != t {
		*l = lastSelf{t, p, reflect.NewAt(t, p).Interface().(selfCoding)}
	}
	return l.value
}

func selfCodec(t reflect.Type) Codec {
	return Codec{
		encode: func(e *Encoder, p unsafe.Pointer) {
			start := len(e.out)
			out := e.appendSelf(e.last.at(t, p))
			e.out = out
			e.uint(uint64(len(out) - start))
			// The length is known only now, and belongs in front.
			var size [10]byte
			n := copy(size[:], e.out[len(out):])
			copy(e.out[start+n:], e.out[start:len(out)])
			copy(e.out[start:], size[:n])
		},
		decode: func(d *Decoder, p unsafe.Pointer) {
			d.selfData = append(d.selfData[:0], d.text()...) // UnmarshalBinary must copy what it keeps
			if err := d.last.at(t, p).UnmarshalBinary(d.selfData); err != nil {
				panic(err)
			}
		},
	}
}

func (e *Encoder) appendSelf(value selfCoding) []byte {
	if e.Rename != nil {
		if r, ok := value.(interface {
			AppendRenamed(dst []byte, to []int) []byte
		}); ok {
			return r.AppendRenamed(e.out, e.Rename)
		}
	}
	out, err := value.AppendBinary(e.out)
	if err != nil {
		panic(err)
	}
	return out
}

func (cs compiler) structCodec(t reflect.Type, path string) (Codec, error) {
	type field struct {
		*Codec
		offset uintptr
	}
	var fields []field
	numbers, flat := []number{}, true
	for f := range t.Fields() {
		if Skipped(f) || Bookkeeping(t, f) {
			continue
		}
		if tag := f.Tag.Get("dq"); tag != "" && !Durable(f) {
			return Codec{}, fmt.Errorf("%s.%s has the tag `dq:%q`; the tags are \"-\" and \"durable\"", path, f.Name, tag)
		}
		c, err := cs.compile(f.Type, path+"."+f.Name)
		if err != nil {
			return Codec{}, err
		}
		if f.Type.Size() > 0 {
			fields, flat = append(fields, field{c, f.Offset}), flat && c.numbers != nil
		}
		for _, n := range c.numbers {
			numbers = append(numbers, number{f.Offset + n.offset, n.size, n.isID})
		}
	}
	if flat {
		return numbersCodec(numbers), nil
	}
	return Codec{
		encode: func(e *Encoder, p unsafe.Pointer) {
			for _, f := range fields {
				f.encode(e, unsafe.Add(p, f.offset))
			}
		},
		decode: func(d *Decoder, p unsafe.Pointer) {
			for _, f := range fields {
				f.decode(d, unsafe.Add(p, f.offset))
			}
		},
	}, nil
}

func (cs compiler) containerCodec(t reflect.Type, path string) (Codec, error) {
	elem, err := cs.compile(t.Elem(), path+"[]")
	if err != nil {
		return Codec{}, err
	}
	if name := skippedField(t.Elem()); name != "" && t.Kind() != reflect.Array {
		return Codec{}, fmt.Errorf("%s[].%s is tagged `dq:\"-\"` inside a %s, where it would be lost; move it to the host itself", path, name, t.Kind())
	}
	each := elements{elem, t.Elem().Size()}
	switch t.Kind() {
	case reflect.Array:
		n := t.Len()
		return Codec{
			encode: func(e *Encoder, p unsafe.Pointer) { each.encodeAll(e, p, n) },
			decode: func(d *Decoder, p unsafe.Pointer) { each.decodeAll(d, p, n) },
		}, nil
	case reflect.Slice:
		return sliceCodec(t, each, path), nil
	case reflect.Pointer:
		return pointerCodec(t, elem, path), nil
	}
	key, err := cs.compile(t.Key(), path+"[key]")
	if err == nil && t.Key().Kind() == reflect.Pointer {
		err = fmt.Errorf("%s has pointers as keys, which cannot be captured as state", path)
	} else if name := skippedField(t.Key()); name != "" {
		err = fmt.Errorf("%s[key].%s is tagged `dq:\"-\"` inside a map, where it would be lost", path, name)
	}
	return mapCodec(t, key, elem, path), err
}

// skippedField names a field tagged `dq:"-"` that t holds by value, if there is one.
func skippedField(t reflect.Type) string {
	if t.Kind() == reflect.Array {
		return skippedField(t.Elem())
	}
	if t.Kind() != reflect.Struct || codesItself(t) {
		return ""
	}
	for f := range t.Fields() {
		if Skipped(f) && f.Name != "_" {
			return f.Name
		}
		if name := skippedField(f.Type); name != "" {
			return f.Name + "." + name
		}
	}
	return ""
}

type elements struct {
	*Codec
	size uintptr
}

func (el elements) encodeAll(e *Encoder, p unsafe.Pointer, n int) {
	if el.numbers != nil {
		e.numbers(el.numbers, p, n, el.size)
		return
	}
	for i := range uintptr(n) {
		el.encode(e, unsafe.Add(p, i*el.size))
	}
}

func (el elements) decodeAll(d *Decoder, p unsafe.Pointer, n int) {
	if el.numbers != nil {
		d.numbers(el.numbers, p, n, el.size)
		return
	}
	for i := range uintptr(n) {
		el.decode(d, unsafe.Add(p, i*el.size))
	}
}

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

func sliceCodec(t reflect.Type, each elements, path string) Codec {
	allocate := func(_ *Decoder, n int) unsafe.Pointer { return reflect.MakeSlice(t, n, n).UnsafePointer() }
	if Flat(t.Elem()) {
		allocate = func(d *Decoder, n int) unsafe.Pointer { return d.words((n*int(each.size) + 7) / 8) }
	}
	return Codec{
		encode: func(e *Encoder, p unsafe.Pointer) {
			s := (*sliceHeader)(p)
			e.claim(s.data, uintptr(s.cap)*each.size, &path) // append writes up to the capacity
			e.uint(uint64(s.len))
			each.encodeAll(e, s.data, s.len)
		},
		decode: func(d *Decoder, p unsafe.Pointer) {
			var s sliceHeader
			if n := int(d.uint()); n > 0 || d.EmptyNotNil {
				s = sliceHeader{allocate(d, n), n, n}
				each.decodeAll(d, s.data, n)
			}
			*(*sliceHeader)(p) = s
		},
	}
}

func pointerCodec(t reflect.Type, elem *Codec, path string) Codec {
	size := t.Elem().Size()
	return Codec{
		encode: func(e *Encoder, p unsafe.Pointer) {
			target := *(*unsafe.Pointer)(p)
			if target == nil {
				e.uint(0)
				return
			}
			e.claim(target, size, &path)
			e.uint(1)
			elem.encode(e, target)
		},
		decode: func(d *Decoder, p unsafe.Pointer) {
			var target unsafe.Pointer
			if d.uint() != 0 {
				target = reflect.New(t.Elem()).UnsafePointer()
				elem.decode(d, target)
			}
			*(*unsafe.Pointer)(p) = target
		},
	}
}

// dynamicTypes are the types met inside interfaces, by name. A number in place
// of the name would make the bytes depend on which thread came first.
var dynamicTypes sync.Map

// checkDynamic refuses a type whose copy in an interface would not stand for the original.
func checkDynamic(t reflect.Type, path string) {
	if name := skippedField(t); name != "" {
		panic(fmt.Errorf("%s holds a %s, whose field %s is tagged `dq:\"-\"` and would be lost; move it to the host itself", path, t, name))
	}
	if t.Kind() == reflect.Pointer && t.Implements(reflect.TypeFor[error]()) {
		panic(fmt.Errorf("%s holds an error (%s) that == and errors.Is would not know once copied; keep a code or its text instead", path, t))
	}
}

func interfaceCodec(t reflect.Type, path string) Codec {
	codecOf := func(dynamic reflect.Type) *Codec {
		c, err := For(dynamic)
		if err != nil {
			panic(fmt.Errorf("%s: %w", path, err))
		}
		return c
	}
	return Codec{
		encode: func(e *Encoder, p unsafe.Pointer) {
			v := reflect.NewAt(t, p).Elem().Elem()
			if !v.IsValid() {
				e.text("")
				return
			}
			name := v.Type().PkgPath() + " " + v.Type().String()
			known, ok := dynamicTypes.Load(name)
			if !ok {
				checkDynamic(v.Type(), path)
				known, _ = dynamicTypes.LoadOrStore(name, v.Type())
			}
			if known != v.Type() {
				panic(fmt.Errorf("%s holds two different types named %s; rename one", path, v.Type()))
			}
			e.text(name)
			held := reflect.New(v.Type())
			held.Elem().Set(v)
			codecOf(v.Type()).encode(e, held.UnsafePointer())
		},
		decode: func(d *Decoder, p unsafe.Pointer) {
			v := reflect.NewAt(t, p).Elem()
			v.SetZero()
			if dynamic, ok := dynamicTypes.Load(d.text()); ok {
				held := reflect.New(dynamic.(reflect.Type))
				codecOf(held.Type().Elem()).decode(d, held.UnsafePointer())
				v.Set(held.Elem())
			}
		},
	}
}
