package live

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"dq/live/internal/part"
	"dq/trace"
)

// A recorder writes a part as its steps happen, so that it holds none of them.
type recorder struct {
	run          *run
	began        time.Time
	out          *bufio.Writer // keeps the first error
	ending       []byte
	lines, bytes int
	err          error
}

func newRecorder(r *run, began time.Time) *recorder {
	c := &recorder{run: r, began: began, out: bufio.NewWriterSize(r.Trace, 64<<10)}
	c.err = c.begin()
	return c
}

// begin writes a file with no steps, up to where they belong.
func (c *recorder) begin() (err error) {
	r := c.run
	p := part.Part{Run: r.Name, ID: rand.Text(), Began: c.began.UTC(), Steps: []part.Step{}}
	if r.broker != nil {
		p.ID = r.broker.id
	}
	for _, h := range r.local {
		p.Nodes = append(p.Nodes, h.node.ID)
	}
	file := trace.File{Origin: r.model.Origin, Scope: r.scope(), Properties: []string{}}
	if file.Part, err = json.Marshal(p); err != nil {
		return err
	}
	var empty bytes.Buffer
	if err := file.WriteJSON(&empty); err != nil {
		return err
	}
	split := bytes.LastIndex(empty.Bytes(), file.Part) + len(file.Part) - len("]}")
	c.ending, c.bytes = append([]byte("\n"), empty.Bytes()[split:]...), empty.Len()+1
	_, err = c.out.Write(empty.Bytes()[:split])
	return err
}

// line may be called by several hosts at once.
func (c *recorder) line(h *host, s trace.Step, taken *envelope) ([]byte, error) {
	step := part.Step{Step: s, At: time.Since(c.began).Microseconds()}
	if taken != nil && taken.receipt != nil {
		step.Sequence, step.Outside = taken.receipt.sequence, taken.receipt.outside != nil
	}
	if c.run.broker != nil && !c.run.model.Layered() {
		for i, choice := range h.effects.Choices {
			if choice.Port != 0 {
				step.Picks = append(step.Picks, i)
			}
		}
	}
	return json.Marshal(step)
}

// add returns an error if the run must stop. The trace then ends before this step.
func (c *recorder) add(line []byte) error {
	separator := ",\n"
	if c.lines == 0 {
		separator = "\n"
	}
	c.lines++
	c.bytes += len(separator) + len(line)
	if c.lines-len(c.run.local) > trace.MaxSteps || c.bytes > trace.MaxFileSize {
		return fmt.Errorf("%w: it holds at most %d steps or 1 GiB", ErrTraceFull, trace.MaxSteps)
	}
	if c.err == nil {
		_, c.err = c.out.Write(append([]byte(separator), line...))
	}
	return c.err
}

func (c *recorder) close() error {
	if c.err == nil {
		_, _ = c.out.Write(c.ending) // Flush has the error
		c.err = c.out.Flush()
	}
	if c.err != nil {
		return fmt.Errorf("cannot write the trace: %w", c.err)
	}
	return nil
}
