// Package store keeps a process's records on disk, so that they outlive a crash.
// A commit is saved whole or not at all, and damage shows when the store is opened.
package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc64"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Version is that of the format, the records' own included. It is the only one that Open takes.
const Version = 1

// FileName is the store's file within its folder.
const FileName = "dq-state.db"

const lockName = "dq-state.lock"

// pageSize is fixed, so that a file is the same on every machine.
const pageSize = 4096

var (
	headBucket   = []byte("dq-state")
	versionKey   = []byte("version")
	checksumKey  = []byte("checksum")
	recordBucket = []byte("records")
)

// A Store is a folder's records, locked against other processes.
type Store struct {
	db *bolt.DB
	// lock is an empty database, open only for bbolt's lock on it, which works on every system.
	lock *bolt.DB
}

// Open makes the folder and an empty store if there is none. It leaves a file that it refuses as it is.
func Open(dir string) (*Store, error) {
	// A process that was killed may take a moment to let go of the lock.
	const lockWait = 2 * time.Second
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := bolt.Open(filepath.Join(dir, lockName), 0o600, &bolt.Options{Timeout: lockWait})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, errors.New("another process is using it; give each process a folder of its own")
	} else if err != nil {
		return nil, fmt.Errorf("cannot lock %s, which may be deleted if it is damaged: %w", lockName, err)
	}
	s, path := &Store{lock: lock}, filepath.Join(dir, FileName)
	err = renew(path)
	if err == nil {
		s.db, err = open(path, false)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return s, nil
}

func open(path string, readOnly bool) (*bolt.DB, error) {
	return bolt.Open(path, 0o600, &bolt.Options{ReadOnly: readOnly, PageSize: pageSize, Timeout: time.Second})
}

// renew writes the file afresh. Only records can be verified, so nothing else of
// an old file is trusted. A new file gets its name once it is complete, so one of
// that name that lacks anything is damaged.
func renew(path string) error {
	draftPath := path + ".new"
	_ = os.Remove(draftPath) // a crash may have left one
	defer os.Remove(draftPath)
	draft, err := open(draftPath, false)
	if err != nil {
		return err
	}
	_, err = os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = draft.Update(initialize)
	} else {
		err = copyVerified(draft, path)
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draftPath, path); err != nil {
		return err
	}
	dir := filepath.Dir(path)
	syncFolder(dir)
	syncFolder(filepath.Dir(dir))
	return nil
}

func syncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync() // not every system can, or needs to
		_ = folder.Close()
	}
}

func initialize(tx *bolt.Tx) error {
	head, err := tx.CreateBucket(headBucket)
	if err != nil {
		return err
	}
	_, err = tx.CreateBucket(recordBucket)
	return errors.Join(err, head.Put(versionKey, []byte(strconv.Itoa(Version))), head.Put(checksumKey, make([]byte, 8)))
}

var crcTable = crc64.MakeTable(crc64.ECMA)

// checksum is a record's part of the store's checksum, which is their sum. So a
// commit can keep that up to date, and a record that is missing shows as well.
func checksum(key, value []byte) uint64 {
	if value == nil {
		return 0
	}
	return crc64.Update(crc64.Checksum(key, crcTable)+uint64(len(key)), crcTable, value)
}

// Commit returns once the changes are on disk. An empty value deletes its key.
func (s *Store) Commit(changes map[string][]byte) error {
	return s.db.Update(func(tx *bolt.Tx) error {
		head, records := tx.Bucket(headBucket), tx.Bucket(recordBucket)
		sum := binary.BigEndian.Uint64(head.Get(checksumKey))
		// Out of order, a large commit takes bbolt quadratic time.
		for _, name := range slices.Sorted(maps.Keys(changes)) {
			key, value := []byte(name), changes[name]
			sum -= checksum(key, records.Get(key))
			var err error
			if len(value) == 0 {
				err = records.Delete(key)
			} else {
				sum += checksum(key, value)
				err = records.Put(key, value)
			}
			if err != nil {
				return fmt.Errorf("record %q: %w", name, err)
			}
		}
		return head.Put(checksumKey, binary.BigEndian.AppendUint64(nil, sum))
	})
}

// Each visits the records whose keys begin with a prefix, in the order of their keys.
// A value is valid only during its visit.
func (s *Store) Each(prefix string, visit func(key string, value []byte) error) error {
	return s.db.View(func(tx *bolt.Tx) error {
		c, start := tx.Bucket(recordBucket).Cursor(), []byte(prefix)
		for key, value := c.Seek(start); key != nil && bytes.HasPrefix(key, start); key, value = c.Next() {
			if err := visit(string(key), value); err != nil {
				return err
			}
		}
		return nil
	})
}

// Close lets another process open the store.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.lock.Close()) }
