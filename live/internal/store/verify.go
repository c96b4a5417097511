package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"runtime/debug"
	"strconv"

	bolt "go.etcd.io/bbolt"
)

var (
	errDamaged = errors.New(FileName + " is damaged")
	errForeign = errors.New(FileName + " is no store that dq-run wrote")
)

// copyVerified copies the records of a file, if they are all as they were written.
func copyVerified(to *bolt.DB, path string) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := verifyRoots(file); err != nil {
		return err
	}
	// bbolt trusts its file, and maps it into memory, so a damaged page may crash it.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("%w: a page cannot be read", errDamaged)
		}
	}()
	from, err := open(path, true)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := from.View(func(tx *bolt.Tx) error { return verifyPages(tx, file) }); err != nil {
		return err
	}
	if err := from.View(verifyRecords); err != nil {
		return err
	}
	const bytesPerCommit = 16 << 20
	if err := bolt.Compact(to, from, bytesPerCommit); err != nil {
		return err
	}
	return to.View(verifyRecords) // damage may show only to the calls that the copy makes
}

// verifyRoots checks the first two pages, which describe the last two commits. If
// one is damaged bbolt silently takes the other, and so may forget a commit.
func verifyRoots(file *os.File) error {
	// Places in such a page, in version 2 of bbolt's format.
	const magicAt, pagesAt, checksumAt, magic = 16, 56, 72, 0xED0CDAED
	roots := make([]byte, 2*pageSize)
	n, err := io.ReadFull(file, roots)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	order := binary.NativeEndian
	if n > magicAt+4 && order.Uint32(roots[magicAt:]) != magic && order.Uint32(roots[pageSize+magicAt:]) != magic {
		return errForeign
	}
	for _, root := range [][]byte{roots, roots[pageSize:]} {
		sum := fnv.New64a()
		sum.Write(root[magicAt:checksumAt])
		switch {
		case n < len(roots):
			return fmt.Errorf("%w: it is cut short", errDamaged)
		case sum.Sum64() != order.Uint64(root[checksumAt:]):
			return fmt.Errorf("%w: its first pages do not match their checksums", errDamaged)
		case order.Uint64(root[pagesAt:]) > uint64(info.Size()/pageSize):
			return fmt.Errorf("%w: it is cut short", errDamaged)
		}
	}
	return nil
}

// verifyPages checks that no page leads back to one before it, since bbolt would follow such a loop for ever.
func verifyPages(tx *bolt.Tx, file *os.File) error {
	const flagsAt, countAt, entriesAt, entrySize, childAt, leafFlag = 8, 10, 16, 16, 8, 2
	order, seen := binary.NativeEndian, map[uint64]bool{}
	var isTree func(id uint64) bool
	isTree = func(id uint64) bool {
		page := make([]byte, pageSize)
		if _, err := file.ReadAt(page, int64(id)*pageSize); err != nil || seen[id] {
			return false
		}
		seen[id] = true
		if order.Uint16(page[flagsAt:]) == leafFlag {
			return true
		}
		count := int(order.Uint16(page[countAt:]))
		for i := range count {
			if !isTree(order.Uint64(page[entriesAt+i*entrySize+childAt:])) {
				return false
			}
		}
		return count > 0
	}
	errLoop := fmt.Errorf("%w: its pages do not form a tree", errDamaged)
	if !isTree(uint64(tx.Cursor().Bucket().Root())) {
		return errLoop
	}
	return tx.ForEach(func(_ []byte, b *bolt.Bucket) error {
		// A small bucket has no page of its own.
		if b.Root() != 0 && !isTree(uint64(b.Root())) {
			return errLoop
		}
		return nil
	})
}

func verifyRecords(tx *bolt.Tx) error {
	head := tx.Bucket(headBucket)
	if head == nil {
		return errForeign
	}
	version, err := strconv.Atoi(string(head.Get(versionKey)))
	if err != nil {
		return fmt.Errorf("%w: it has no format version", errDamaged)
	}
	if version != Version {
		return fmt.Errorf("%s has format version %d, and this dq reads version %d", FileName, version, Version)
	}
	var sum uint64
	records := tx.Bucket(recordBucket)
	err = records.ForEach(func(key, value []byte) error {
		sum += checksum(key, value)
		return nil
	})
	if err == nil && sum != binary.BigEndian.Uint64(head.Get(checksumKey)) {
		err = fmt.Errorf("%w: its records do not match their checksum", errDamaged)
	}
	return err
}
