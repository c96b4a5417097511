package store

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// filled makes a store in several commits, and returns its file and its records.
func filled(t *testing.T) ([]byte, map[string]string) {
	dir, want := t.TempDir(), map[string]string{}
	s, err := Open(dir)
	check(t, err)
	for commit := range 4 {
		changes := map[string][]byte{}
		for i := commit; i < 60; i += commit + 1 {
			key, value := fmt.Sprint("key", i), strings.Repeat(fmt.Sprint(commit, i), i%7*10)
			changes[key], want[key] = []byte(value), value
		}
		check(t, s.Commit(changes))
	}
	check(t, s.Close())
	maps.DeleteFunc(want, func(_, value string) bool { return value == "" })
	file, err := os.ReadFile(filepath.Join(dir, FileName))
	check(t, err)
	return file, want
}

// reopen reads the records of a file, and checks that a refusal leaves it as it was.
func reopen(t *testing.T, dir string, file []byte) (map[string]string, error) {
	path := filepath.Join(dir, FileName)
	check(t, os.WriteFile(path, file, 0o600))
	s, err := Open(dir)
	if err != nil {
		if after, _ := os.ReadFile(path); !bytes.Equal(after, file) {
			t.Error("a file that was refused has been changed")
		}
		return nil, err
	}
	defer s.Close()
	got := map[string]string{}
	return got, s.Each("", func(key string, value []byte) error {
		got[key] = string(value)
		return nil
	})
}

func TestDamageIsHarmlessOrRefused(t *testing.T) {
	file, want := filled(t)
	if got, err := reopen(t, t.TempDir(), file); err != nil || !maps.Equal(got, want) {
		t.Fatalf("the intact store has %v, with the error %v", got, err)
	}
	random, refused := rand.New(rand.NewPCG(1, 1)), 0
	for range 200 {
		// The start of a page has its structure.
		damaged, at := bytes.Clone(file), random.IntN(12)*pageSize+random.IntN(1+random.IntN(400))
		damaged[at] ^= 1 << random.IntN(8)
		got, err := reopen(t, t.TempDir(), damaged)
		if err != nil {
			refused++
		} else if !maps.Equal(got, want) {
			t.Errorf("a change at byte %d went unnoticed", at)
		}
	}
	if refused < 25 {
		t.Errorf("only %d changes were refused, so most must have missed the data", refused)
	}
}

// looped makes each branch page its own first child.
func looped(file []byte) []byte {
	file = bytes.Clone(file)
	for page := range slices.Chunk(file, pageSize) {
		if page[8] == 1 {
			copy(page[24:32], page[:8])
		}
	}
	return file
}

func TestRefusals(t *testing.T) {
	file, _ := filled(t)
	edited := func(edit func(tx *bolt.Tx) error) []byte {
		path := filepath.Join(t.TempDir(), "db")
		check(t, os.WriteFile(path, file, 0o600))
		db, err := open(path, false)
		check(t, err)
		check(t, db.Update(edit))
		check(t, db.Close())
		result, err := os.ReadFile(path)
		check(t, err)
		return result
	}
	for _, c := range []struct {
		file []byte
		want string
	}{
		{nil, "cut short"},
		{looped(file), "do not form a tree"},
		{file[:100], "cut short"},
		{file[:3*pageSize], "cut short"},
		{append(make([]byte, pageSize), file[pageSize:]...), "first pages"},
		{[]byte("these are somebody's notes, and no database"), "no store that dq-run wrote"},
		{edited(func(tx *bolt.Tx) error { return tx.DeleteBucket(headBucket) }), "no store that dq-run wrote"},
		{edited(func(tx *bolt.Tx) error { return tx.Bucket(headBucket).Put(versionKey, []byte("2")) }), "format version 2"},
		{edited(func(tx *bolt.Tx) error { return tx.Bucket(recordBucket).Delete([]byte("key1")) }), "do not match their checksum"},
	} {
		if _, err := reopen(t, t.TempDir(), c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func TestOneProcessAtATime(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s, err := Open(dir)
	check(t, err)
	defer s.Close()
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "another process is using it") {
		t.Errorf("got %v", err)
	}
}
