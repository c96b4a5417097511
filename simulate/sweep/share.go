package sweep

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dq/internal/words"
)

const (
	shareFormat = "dq-sim share"
	// ShareVersion is the version of the shares that this release writes, and the newest that it reads.
	ShareVersion = 2
	// MaxShareSize is the most bytes that a file of shares may have.
	MaxShareSize = 1 << 30
	// MaxShards is the most shares that a sweep may have.
	MaxShards = 1_000_000
)

// A Share is what one machine found of a sweep.
type Share struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Shard   int    `json:"shard"`
	Shards  int    `json:"shards"`
	// Command would do the whole sweep on one machine.
	Command string `json:"command"`
	// Sweep is a digest of all that decides the results. Shares merge only if it is the same.
	Sweep string `json:"sweep"`
	// Program is a digest of the program that made the share, and must be the same too.
	Program  string           `json:"program,omitempty"`
	Points   int              `json:"points"`
	Outcomes map[int]*Outcome `json:"outcomes"` // by point
	// Checksum is of the share as Write spells it. For stored shares to open, the fields of
	// all its parts must keep their order, and a new one must be left out when it is zero.
	Checksum string `json:"checksum"`
}

// Write writes the share as one line of JSON. It fills in Format, Version and Checksum.
func (s *Share) Write(w io.Writer) error {
	s.Format, s.Version = shareFormat, ShareVersion
	s.Checksum = s.checksum()
	return json.NewEncoder(w).Encode(s)
}

func (s Share) checksum() string {
	s.Checksum = ""
	return Digest(&s)
}

// Digest is a short hash of a value's JSON.
func Digest(value any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(value); err != nil {
		panic(err)
	}
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}

func (s *Share) check() error {
	switch {
	case s.Checksum != s.checksum():
		return errors.New("it has been changed since it was written")
	case s.Shard < 0 || s.Shard >= s.Shards || s.Shards > MaxShards || s.Points < 1 || s.Points > MaxPoints:
		return errors.New("its numbers are out of range")
	}
	for _, point := range slices.Sorted(maps.Keys(s.Outcomes)) {
		o := s.Outcomes[point]
		if point < 0 || point >= s.Points || o == nil {
			return fmt.Errorf("point %d is out of range", point)
		}
		if err := o.check(); err != nil {
			return fmt.Errorf("point %d: %w", point, err)
		}
	}
	return nil
}

func (o *Outcome) check() error {
	counts := func(runs int) bool { return runs >= 1 && runs <= MaxRuns }
	valid := (counts(o.Runs) || o.Mistake != nil) && len(o.Backlog) <= probes && (o.Queues == nil || counts(o.Queues.Runs))
	if f := o.Faults; f != nil {
		valid = valid && counts(f.Runs) && len(f.Served) <= spans && len(f.Latency) == len(f.Served)
	}
	tallies := o.tallies()
	if o.Service != nil {
		tallies = append(tallies, o.Service.All.tallies()...)
		for _, t := range o.Service.ByName {
			if t == nil {
				return errors.New("an operation has no figures")
			}
			tallies = append(tallies, t.tallies()...)
		}
	}
	if !valid {
		return errors.New("its numbers are out of range")
	}
	for _, t := range tallies {
		if err := t.Check(); err != nil {
			return err
		}
	}
	return nil
}

// A Merger joins the shares of a sweep. The zero Merger has none.
type Merger struct {
	first    *Share
	files    map[int]string // by shard
	outcomes map[int]*Outcome
}

// Read adds the shares in a file, which has one or more. Name is for errors.
func (m *Merger) Read(name string, r io.Reader) error {
	limited := &io.LimitedReader{R: r, N: MaxShareSize + 1}
	decoder := json.NewDecoder(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	for read := 0; ; read++ {
		var text json.RawMessage
		err := decoder.Decode(&text)
		switch {
		case limited.N == 0:
			return fmt.Errorf("%q is above the limit of 1 GiB for a share", name)
		case errors.Is(err, io.EOF) && read > 0:
			return nil
		case errors.Is(err, io.EOF):
			return fmt.Errorf("%q is empty: its job has not finished", name)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("%q is truncated: run its share again", name)
		case err != nil:
			return fmt.Errorf("%q is not a share, the standard output of dq-sim --shard: %w", name, err)
		}
		share, err := parseShare(text)
		if err != nil {
			return fmt.Errorf("%q %w", name, err)
		}
		if err := m.add(name, share); err != nil {
			return err
		}
	}
}

func parseShare(text []byte) (*Share, error) {
	var head struct {
		Format  string
		Version int
	}
	_ = json.Unmarshal(text, &head) // a field of the wrong type is reported below
	if head.Format != shareFormat {
		return nil, errors.New("is not a share, the standard output of dq-sim --shard")
	} else if head.Version > ShareVersion {
		return nil, fmt.Errorf("is a share of version %d, and needs a newer dq-sim than this, which reads up to %d", head.Version, ShareVersion)
	}
	// Reading a number takes time that grows with the square of its digits.
	if longestNumber(text) > 1000 {
		return nil, errors.New("is a damaged share: a number is too long")
	}
	share := new(Share)
	err := json.Unmarshal(text, share)
	if err == nil {
		err = share.check()
	}
	if err != nil {
		return nil, fmt.Errorf("is a damaged share: %w", err)
	}
	return share, nil
}

func longestNumber(text []byte) (longest int) {
	for digits := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' }) {
		longest = max(longest, len(digits))
	}
	return longest
}

func (m *Merger) add(name string, s *Share) error {
	if m.first == nil {
		m.first, m.files, m.outcomes = s, map[int]string{}, map[int]*Outcome{}
	}
	first := m.files[m.first.Shard]
	switch earlier, repeated := m.files[s.Shard]; {
	case s.Program != m.first.Program:
		return fmt.Errorf("%q does not match %q: another build of dq-sim made it; run every share with copies of one program", name, first)
	case s.Sweep != m.first.Sweep && s.Command == m.first.Command:
		what := "an input file"
		if s.Program == "" {
			what += " or the build of dq-sim"
		}
		return fmt.Errorf("%q does not match %q: the command is the same, but %s is not", name, first, what)
	case s.Sweep != m.first.Sweep || s.Points != m.first.Points:
		return fmt.Errorf("%q does not match %q: it is a share of %q, not of %q", name, first, s.Command, m.first.Command)
	case s.Shards != m.first.Shards:
		return fmt.Errorf("%q does not match %q: it is one of %d shares, not of %d", name, first, s.Shards, m.first.Shards)
	case repeated:
		return fmt.Errorf("share %d/%d is repeated: it is in %q and in %q", s.Shard, s.Shards, earlier, name)
	}
	m.files[s.Shard] = name
	for point, o := range s.Outcomes {
		if sum := m.outcomes[point]; sum != nil {
			sum.merge(o)
		} else {
			m.outcomes[point] = o
		}
	}
	return nil
}

// Rows returns the sweep's rows and the command that makes them, once every share has been read.
func (m *Merger) Rows() (rows []*Row, command string, err error) {
	if m.first == nil {
		return nil, "", errors.New("there is no share to merge")
	}
	if missing := m.first.Shards - len(m.files); missing > 0 {
		var names []string
		for shard := 0; len(names) < min(missing, 20); shard++ {
			if _, read := m.files[shard]; !read {
				names = append(names, fmt.Sprintf("%d/%d", shard, m.first.Shards))
			}
		}
		if missing == 1 {
			return nil, "", fmt.Errorf("share %s is missing", names[0])
		} else if missing > len(names) {
			names = append(names, fmt.Sprintf("%d more", missing-len(names)))
		}
		return nil, "", fmt.Errorf("shares %s are missing", words.And(names))
	}
	for point := range m.first.Points {
		if m.outcomes[point] == nil {
			return nil, "", fmt.Errorf("no share has point %d", point)
		}
		rows = append(rows, m.outcomes[point].Row())
	}
	return rows, m.first.Command, nil
}
