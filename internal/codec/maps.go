package codec

import (
	"bytes"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// A cursor holds one entry of a map at an address, which the map itself does not give.
type cursor struct {
	iter         reflect.MapIter
	key, value   reflect.Value
	keyAt, valAt unsafe.Pointer
	keys, values reflect.Value // slices, for the entries being restored
	spans        []span
	unsorted     []byte
}

// A span is the place of one entry's bytes.
type span struct{ from, to int }

// mapCodec orders entries by their bytes. It keeps nil apart from empty, since
// only one of them can be written to.
func mapCodec(t reflect.Type, key, elem *Codec, path string) Codec {
	keySize, elemSize := t.Key().Size(), t.Elem().Size()
	cursors := &sync.Pool{New: func() any {
		k, v := reflect.New(t.Key()), reflect.New(t.Elem())
		return &cursor{
			key: k.Elem(), value: v.Elem(), keyAt: k.UnsafePointer(), valAt: v.UnsafePointer(),
			keys: reflect.New(reflect.SliceOf(t.Key())).Elem(), values: reflect.New(reflect.SliceOf(t.Elem())).Elem(),
		}
	}}
	return Codec{
		encode: func(e *Encoder, p unsafe.Pointer) {
			m := reflect.NewAt(t, p).Elem()
			if m.IsNil() {
				e.uint(0)
				return
			}
			e.claim(m.UnsafePointer(), 1, &path)
			e.uint(uint64(m.Len()) + 1)
			c, start := cursors.Get().(*cursor), len(e.out)
			c.spans = c.spans[:0]
			for c.iter.Reset(m); c.iter.Next(); {
				c.key.SetIterKey(&c.iter)
				c.value.SetIterValue(&c.iter)
				from := len(e.out) - start
				key.encode(e, c.keyAt)
				elem.encode(e, c.valAt)
				c.spans = append(c.spans, span{from, len(e.out) - start})
			}
			c.sort(e.out[start:])
			cursors.Put(c)
		},
		decode: func(d *Decoder, p unsafe.Pointer) {
			n := int(d.uint()) - 1
			if n < 0 {
				*(*unsafe.Pointer)(p) = nil
				return
			}
			m, c := d.emptyMap(t, n), cursors.Get().(*cursor)
			c.reserve(n)
			for i := range n {
				key.decode(d, unsafe.Add(c.keys.UnsafePointer(), uintptr(i)*keySize))
				elem.decode(d, unsafe.Add(c.values.UnsafePointer(), uintptr(i)*elemSize))
			}
			for i := range n {
				// Go ranges over a small map in the order of insertion, from a random place.
				if d.EmptyNotNil {
					i = n - 1 - i
				}
				m.SetMapIndex(c.keys.Index(i), c.values.Index(i))
			}
			cursors.Put(c)
			*(*unsafe.Pointer)(p) = m.UnsafePointer()
		},
	}
}

// emptyMap returns a map for n entries.
func (d *Decoder) emptyMap(t reflect.Type, n int) reflect.Value {
	const smallMap, mostMaps = 8, 16
	i := d.mapsUsed
	if !d.recycles || n > smallMap || i == mostMaps {
		return reflect.MakeMapWithSize(t, n)
	}
	d.mapsUsed++
	if i == len(d.maps) {
		d.maps = append(d.maps, reflect.MakeMap(t))
	} else if d.maps[i].Type() != t || d.maps[i].Len() > smallMap {
		d.maps[i] = reflect.MakeMap(t)
	}
	d.maps[i].Clear()
	return d.maps[i]
}

// reserve makes room for n entries, all zero.
func (c *cursor) reserve(n int) {
	for _, s := range [...]reflect.Value{c.keys, c.values} {
		s.SetLen(0)
		s.Grow(n)
		s.SetLen(n)
		s.Clear()
	}
}

// sort reorders the entries that c.spans marks in out.
func (c *cursor) sort(out []byte) {
	c.unsorted = append(c.unsorted[:0], out...)
	slices.SortFunc(c.spans, func(a, b span) int { return bytes.Compare(c.unsorted[a.from:a.to], c.unsorted[b.from:b.to]) })
	for _, s := range c.spans {
		out = out[copy(out, c.unsorted[s.from:s.to]):]
	}
}
