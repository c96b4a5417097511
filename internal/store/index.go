package store

import (
	"encoding/binary"
	"math/bits"
)

const (
	bucketSlots = 16
	refBits     = 24
)

// A bucket is one cache line. Each slot has a byte of the key's hash, never 0,
// and three bytes that say where in the log to look for the key. Slots fill in order.
type bucket struct {
	refs [3 * bucketSlots]byte
	tags [2]uint64
}

const lowBytes, highBits = 0x0101010101010101, 0x8080808080808080

func tagOf(hash uint64) uint64 { return max(hash&0xff, 1) }

// matches has a bit for each slot that may have the tag: bit 8i+6 for slot i, and
// bit 8i+7 for slot 8+i.
func (b *bucket) matches(tag uint64) uint64 {
	x, y := b.tags[0]^tag*lowBytes, b.tags[1]^tag*lowBytes
	return (x-lowBytes)&^x&highBits>>1 | (y-lowBytes)&^y&highBits
}

func slotOf(matches uint64) int {
	bit := bits.TrailingZeros64(matches)
	return bit>>3&7 | bit&1<<3
}

func (b *bucket) used() int { return (bits.Len64(b.tags[0])+7)>>3 + (bits.Len64(b.tags[1])+7)>>3 }

func (b *bucket) ref(slot int) int {
	r := b.refs[3*slot:][:3]
	return int(binary.LittleEndian.Uint16(r)) | int(r[2])<<16
}

func (b *bucket) put(slot int, tag uint64, ref int) {
	b.tags[slot>>3&1] |= tag << (slot & 7 * 8)
	r := b.refs[3*slot:][:3]
	binary.LittleEndian.PutUint16(r, uint16(ref))
	r[2] = byte(ref >> 16)
}

// An index finds the keys of a log from base on, in about five bytes a key.
type index struct {
	buckets []bucket
	base    int
	// shift is how many low bits of a key's place a ref leaves out. Past 16 million
	// keys a ref names a short run of them, which keeps it at three bytes.
	shift uint
}

// capacity is how many keys the index takes before probes grow long.
func (x *index) capacity() int { return len(x.buckets) * bucketSlots * 9 / 10 }

func (x *index) home(hash uint64) int {
	i, _ := bits.Mul64(hash, uint64(len(x.buckets)))
	return int(i)
}

func (x *index) after(i int) int {
	if i++; i == len(x.buckets) {
		return 0
	}
	return i
}

// add records a key that is known to be absent.
func (x *index) add(hash uint64, place int) {
	i := x.home(hash)
	for x.buckets[i].used() == bucketSlots {
		i = x.after(i)
	}
	b := &x.buckets[i]
	b.put(b.used(), tagOf(hash), (place-x.base)>>x.shift)
}

// reset empties the index and sizes it for n keys. It frees the old buckets first,
// since the log has all that is needed to fill the new ones.
func (x *index) reset(a *Arena, n int) (err error) {
	want := n*10/9/bucketSlots + 2
	if want <= len(x.buckets) && len(x.buckets) <= 2*want {
		clear(x.buckets)
		return nil
	}
	Free(a, x.buckets)
	x.buckets, err = Alloc[bucket](a, sizeOf[bucket](want)/64)
	x.shift = uint(max(0, bits.Len(uint(x.capacity()))-refBits))
	return err
}
