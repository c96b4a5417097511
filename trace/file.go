package trace

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/invariants"
	"dq/model"
)

// Version is the version of the file format that this release writes, and the newest that it reads.
const Version = 2

// MaxFileSize is the most bytes that Read takes.
const MaxFileSize = 1 << 30

const formatName = "dq-trace"

// A File is a trace as it is saved. It holds moves and text, never a model's
// own encoding of a state or message, so it stays readable when those change.
type File struct {
	Origin     engine.Origin         `json:"model"`
	Scope      model.Scope           `json:"scope"`
	Properties []string              `json:"properties"`
	Violation  *invariants.Violation `json:"violation,omitempty"`
	// Fault is the model's bug in the last state or in a step out of it.
	Fault string `json:"fault,omitempty"`
	// Part, if set, is one process's record of a real run, in place of the steps.
	// Package live defines it, and merges a run's parts.
	Part json.RawMessage `json:"part,omitempty"`
	// Loop is how many of the last steps repeat for ever.
	Loop int `json:"loop,omitempty"`
	// Trapped is as in [engine.Run].
	Trapped bool `json:"trapped,omitempty"`
	// UnorderedTimers is the Scope's. It is true of every run that was first saved in
	// version 1, when one host's timers could fire in any order.
	UnorderedTimers bool `json:"unordered_timers,omitempty"`
	// Start has the start-up of each host that chose, sent or changed something in it.
	Start []Step `json:"start,omitempty"`
	// LeadIn, if set, comes between start-up and the first step.
	LeadIn *LeadIn `json:"lead_in,omitempty"`
	Steps  []Step  `json:"steps"`
}

type heading struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// WriteJSON writes the file, with one step a line.
func (f *File) WriteJSON(w io.Writer) error {
	var head bytes.Buffer
	err := newEncoder(&head).Encode(struct {
		heading
		*File
		Steps []Step `json:"steps,omitempty"` // hides the File's
	}{heading: heading{formatName, Version}, File: f})
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s,\n\"steps\":[", bytes.TrimSuffix(head.Bytes(), []byte("}\n")))
	var line bytes.Buffer
	steps, separator := newEncoder(&line), ""
	for i := range f.Steps {
		line.Reset()
		if err := steps.Encode(&f.Steps[i]); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n%s", separator, bytes.TrimSpace(line.Bytes()))
		separator = ","
	}
	fmt.Fprint(out, "\n]}\n")
	return out.Flush()
}

func newEncoder(w io.Writer) *json.Encoder {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	return e
}

// Read reads a saved trace. Only [File.Replay] tells whether its steps are true.
func Read(r io.Reader) (*File, error) {
	text := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	switch start := bytes.TrimSpace(data); {
	case len(data) > MaxFileSize:
		return nil, errors.New("it is larger than 1 GiB, the limit for a trace")
	case len(start) == 0:
		return nil, errors.New("it is empty, and so not a dq trace")
	case start[0] != '{':
		return nil, errors.New("it is not a dq trace, which is the JSON that --trace FILE.json writes")
	}
	var saved struct {
		heading
		File
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&saved)
	if _, end := decoder.Token(); err != nil || end != io.EOF {
		// Whose file it is matters more than what is wrong with it.
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &saved.heading)); ok {
			return nil, fmt.Errorf("it is damaged or not a dq trace: line %d: %w", lineOf(data, syntax.Offset), syntax)
		}
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("line %d: %q cannot be the %s given", lineOf(data, wrong.Offset), wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], wrong.Value)
	}
	switch {
	case saved.Format != formatName:
		return nil, fmt.Errorf("it is not a dq trace: it lacks \"format\": %q, which --trace FILE.json writes", formatName)
	case saved.Version > Version:
		return nil, fmt.Errorf("it has format version %d, and this dq reads up to %d; use a newer dq", saved.Version, Version)
	case err == nil && saved.Version < 1:
		err = errors.New("it has no format version")
	case err == nil:
		err = saved.check()
	}
	if err != nil {
		return nil, fmt.Errorf("it is a damaged trace: %w", err)
	}
	saved.UnorderedTimers = saved.UnorderedTimers || saved.Version == 1
	saved.Scope.UnorderedTimers = saved.UnorderedTimers
	return &saved.File, nil
}

func lineOf(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(max(offset-1, 0), int64(len(data)))], []byte("\n"))
}

func (f *File) check() error {
	switch {
	case f.Origin.Protocol == "" || f.Origin.Hosts < 1 || f.Origin.Hosts > engine.MaxHosts:
		return fmt.Errorf("its model needs a protocol and 1 to %d hosts", engine.MaxHosts)
	case f.Steps == nil && f.Part == nil:
		return errors.New("it has no list of steps")
	case len(f.Steps) > MaxSteps:
		return errTooLong
	case f.Loop < 0 || f.Loop > len(f.Steps):
		return fmt.Errorf("its loop has %d steps, of %d in all", f.Loop, len(f.Steps))
	case f.Loop > 0 && f.timed():
		return errors.New("a timed run cannot have a loop")
	}
	last := -1
	for _, s := range f.Start {
		if s.Kind != engine.StartMove || s.Host <= last || s.Host >= engine.MaxHosts {
			return errors.New("its start must list the start-up steps of its hosts, in order")
		}
		last = s.Host
	}
	return nil
}

// timed reports whether the file is a window of a timed run, and not a whole [engine.Run].
func (f *File) timed() bool {
	for i := range f.Steps {
		if f.Steps[i].Tick != nil || f.Steps[i].Repeat > 1 {
			return true
		}
	}
	return f.LeadIn != nil
}

func (f *File) startChoices() [][]int {
	var choices [][]int
	for _, s := range f.Start {
		if len(s.Choices) > 0 {
			choices = append(append(choices, make([][]int, s.Host-len(choices))...), s.Choices)
		}
	}
	return choices
}

// Run returns the moves of the steps. Of a timed run, they lack its lead-in and repeats: see [File.WholeRun].
func (f *File) Run() engine.Run {
	run := engine.Run{Start: f.startChoices(), Moves: make([]engine.Move, len(f.Steps)), Loop: f.Loop, Trapped: f.Trapped}
	for i := range f.Steps {
		run.Moves[i] = f.Steps[i].Move
	}
	return run
}

// WholeRun is Run with the lead-in, and each poll by itself. It refuses more than so many moves.
func (f *File) WholeRun(most int) (engine.Run, error) {
	run, tooLong := f.Run(), false
	run.Moves = nil
	add := func(move engine.Move, repeat int) error {
		tooLong = tooLong || max(repeat, 1) > most-len(run.Moves)
		if tooLong {
			return errTooLong
		}
		run.Moves = append(run.Moves, slices.Repeat([]engine.Move{move}, max(repeat, 1))...)
		return nil
	}
	err := f.LeadIn.each(add)
	for i := 0; i < len(f.Steps) && err == nil; i++ {
		err = add(f.Steps[i].Move, f.Steps[i].Repeat)
	}
	if tooLong {
		err = fmt.Errorf("from its beginning, the run has more than %s", words.Count(most, "step"))
	}
	return run, err
}
