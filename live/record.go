package live

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"dq/internal/engine"
	"dq/live/internal/part"
	"dq/trace"
)

// A recorder writes this process's part of the trace as the steps happen, so that it
// holds none of them. With a journal they go to the store, and to the file at the end.
type recorder struct {
	run    *run
	file   *bufio.Writer // keeps the first error; nil if only the store gets the steps
	steps  io.Writer
	ending []byte
	extent
}

// An extent is how much of a trace has been written.
type extent struct {
	Lines int  `json:"lines"`
	Bytes int  `json:"bytes"`
	Full  bool `json:"full,omitempty"`
}

// newRecorder returns nil if the run is not recorded.
func newRecorder(r *run) (*recorder, error) {
	j := r.witness.journal
	if r.Trace == nil && (j == nil || j.head.Trace == nil) {
		return nil, nil
	}
	c := &recorder{run: r}
	if r.Trace != nil {
		c.file = bufio.NewWriterSize(r.Trace, 64<<10)
		c.steps = c.file
		if err := c.begin(); err != nil {
			return nil, err
		}
	}
	if j != nil {
		if r.resumed {
			c.extent = *j.head.Trace
		}
		c.steps, j.head.Trace = &j.pending.steps, &c.extent
	}
	return c, nil
}

// begin writes a file with no steps, up to where they belong.
func (c *recorder) begin() (err error) {
	r := c.run
	p := part.Part{Run: r.Name, ID: r.identity.Run, Began: r.identity.Began.UTC(), Steps: []part.Step{}}
	p.InMemory = r.resumed && r.broker == nil
	for _, h := range r.local {
		p.Nodes = append(p.Nodes, h.node.ID)
	}
	file := trace.File{Origin: r.model.Origin, Scope: r.scope(), Properties: []string{}}
	file.Part, err = json.Marshal(p)
	if err != nil {
		return err
	}
	var empty bytes.Buffer
	if err := file.WriteJSON(&empty); err != nil {
		return err
	}
	split := bytes.LastIndex(empty.Bytes(), file.Part) + len(file.Part) - len("]}")
	c.ending, c.Bytes = append([]byte("\n"), empty.Bytes()[split:]...), empty.Len()+1
	_, _ = c.file.Write(empty.Bytes()[:split]) // close has the error
	return nil
}

// line may be called by several hosts at once.
func (c *recorder) line(s trace.Step, e *engine.Effects, rc *receipt) ([]byte, error) {
	step := part.Step{Step: s, At: time.Since(c.run.identity.Began).Microseconds()}
	if rc != nil {
		step.Sequence, step.Outside = rc.sequence, rc.outside != nil
	}
	if c.run.broker != nil && !c.run.model.Layered() {
		for i, choice := range e.Choices {
			if choice.Port != 0 {
				step.Picks = append(step.Picks, i)
			}
		}
	}
	return json.Marshal(step)
}

var errTraceFull = fmt.Errorf("%w: it holds at most %d steps or 1 GiB", ErrTraceFull, trace.MaxSteps)

// add returns an error if the run must stop. The trace then ends before this step.
func (c *recorder) add(line []byte) error {
	separator := ",\n"
	if c.Lines == 0 {
		separator = "\n"
	}
	size := len(separator) + len(line)
	c.Full = c.Full || c.Lines-len(c.run.local) >= trace.MaxSteps || c.Bytes+size > trace.MaxFileSize
	if c.Full {
		return errTraceFull
	}
	c.Lines, c.Bytes = c.Lines+1, c.Bytes+size
	_, _ = io.WriteString(c.steps, separator) // the next write has the error
	_, err := c.steps.Write(line)
	return err
}

// addDowns records that the process was killed or stopped, which it could not do at the time.
func (c *recorder) addDowns() error {
	for _, h := range c.run.local {
		down := trace.Step{Move: engine.Move{Kind: engine.DownMove, Host: h.node.ID}, Text: "went down"}
		line, err := c.line(down, new(engine.Effects), nil)
		if err != nil {
			return err
		}
		_ = c.add(line) // a trace that is full stops the run at the next step
	}
	return nil
}

// close is called after the journal's last commit.
func (c *recorder) close() (err error) {
	if c.file == nil {
		return nil
	}
	if j := c.run.witness.journal; j != nil {
		err = j.store.Each(stepsPrefix, func(_ string, steps []byte) error {
			_, err := c.file.Write(steps)
			return err
		})
	}
	if err == nil {
		_, _ = c.file.Write(c.ending) // Flush has the error
		err = c.file.Flush()
	}
	if err != nil {
		return fmt.Errorf("cannot write the trace: %w", err)
	}
	return nil
}
