package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A job is one command to time. It runs in the repository's root.
type job struct {
	program program
	args    []string
	env     []string
	exit    int    // the code that it must end with
	prints  string // a regular expression that its standard output must match
	shared  bool   // see once
	// measure, if set, reads the work done from standard output, and may correct the time.
	measure func(output []byte, s *sample) error
}

// A program is built once, and its building is not timed.
type program struct {
	name string
	// build writes the program to a path, in a folder of its own. If it is nil, name is on PATH.
	build func(w *workshop, path string) error
}

// dq is one of the commands, as in dq("dq-check 3 --reduce=false").
func dq(line string) job { return goMain("./cmd/" + line) }

// goMain is a main package of this module, as in goMain("./bench/plain 3").
func goMain(line string) job {
	words := strings.Fields(line)
	return job{args: words[1:], program: program{path.Base(words[0]), func(w *workshop, out string) error {
		return w.tool(w.root, "go", "build", "-o", out, words[0])
	}}}
}

// installed is a program on PATH.
func installed(name string, args ...string) job { return job{program: program{name: name}, args: args} }

func (j job) printing(pattern string) job { j.prints = pattern; return j }

func (j job) exiting(code int) job { j.exit = code; return j }

// once is for a slow yardstick: the job runs once, and that sample serves every run of every case.
func (j job) once() job { j.shared = true; return j }

// counting takes the work done from a key of the JSON object that the job prints.
func (j job) counting(key string) job {
	j.measure = func(output []byte, s *sample) error {
		var object map[string]json.RawMessage
		if err := json.Unmarshal(output, &object); err != nil {
			return err
		}
		return json.Unmarshal(object[key], &s.work)
	}
	return j
}

func (j job) String() string {
	return strings.Join(slices.Concat(j.env, []string{j.program.name}, j.args), " ")
}

func (j job) run(w *workshop) (sample, error) {
	if s, ok := w.shared[j.String()]; ok && j.shared {
		return s, nil
	}
	s, err := j.time(w)
	if err == nil && j.shared {
		w.shared[j.String()] = s
	}
	return s, err
}

func (j job) time(w *workshop) (sample, error) {
	path, err := w.path(j.program)
	if err != nil {
		return sample{}, err
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(w.ctx, path, j.args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.root, append(os.Environ(), j.env...), &stdout, &stderr
	start := time.Now()
	err = cmd.Run()
	s, state := sample{seconds: time.Since(start).Seconds(), work: 1}, cmd.ProcessState
	if state == nil {
		return s, err
	}
	if state.ExitCode() != j.exit {
		return s, fmt.Errorf("%v, want %d\n%.1000s%.1000s", state, j.exit, &stdout, &stderr)
	}
	if ok, err := regexp.Match(j.prints, stdout.Bytes()); err != nil {
		return s, err
	} else if !ok {
		return s, fmt.Errorf("the output does not match %q:\n%.2000s", j.prints, &stdout)
	}
	s.cpu, s.bytes = (state.UserTime() + state.SystemTime()).Seconds(), peakBytes(state)
	if *cpuTime {
		s.seconds = s.cpu
	}
	if j.measure == nil {
		return s, nil
	}
	err = j.measure(stdout.Bytes(), &s)
	return s, err
}

// A workshop builds programs.
type workshop struct {
	ctx       context.Context
	root, dir string // the repository, and a scratch folder
	built     map[string]string
	shared    map[string]sample // of the jobs that run once
}

func newWorkshop(ctx context.Context, root, dir string) *workshop {
	return &workshop{ctx, root, dir, map[string]string{}, map[string]sample{}}
}

func (w *workshop) path(p program) (string, error) {
	if p.build == nil {
		return exec.LookPath(p.name)
	}
	if path, ok := w.built[p.name]; ok {
		return path, nil
	}
	dir, err := os.MkdirTemp(w.dir, "")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, p.name)
	if err := p.build(w, path); err != nil {
		return "", err
	}
	w.built[p.name] = path
	return path, nil
}

// tool runs a compiler or the like in a folder.
func (w *workshop) tool(dir, name string, args ...string) error {
	cmd := exec.CommandContext(w.ctx, name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
