package live

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"dq/internal/engine"
	"dq/trace"
)

// A part is one process's record of a run, as a trace.File's Part holds it. That
// file's version covers it.
type part struct {
	Run   string     `json:"run,omitempty"`
	ID    string     `json:"id"` // tells runs of one name apart
	Nodes []int      `json:"nodes"`
	Began time.Time  `json:"began"`
	Steps []partStep `json:"steps"` // each node's start-up first
}

type partStep struct {
	trace.Step
	// At is microseconds since Began. It only orders steps that could come in either order.
	At int64 `json:"at"`
	// Picks are the places in Choices that stand for the broker's pick among a
	// queue's readers, which the sender never learns.
	Picks []int `json:"picks,omitempty"`
	// Sequence is the received message's number among its sender's on that queue.
	Sequence int64 `json:"sequence,omitempty"`
	Outside  bool  `json:"outside,omitempty"` // the message came from no node of the run
}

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
	p := part{Run: r.Name, ID: rand.Text(), Began: c.began.UTC(), Steps: []partStep{}}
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
	step := partStep{Step: s, At: time.Since(c.began).Microseconds()}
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

// fingerprint is the same for one model on any machine, whatever its file is
// called there and however its lines end.
func fingerprint(o engine.Origin) string {
	if o.Spec != "" {
		o.Protocol, o.Spec = "", strings.ReplaceAll(o.Spec, "\r\n", "\n")
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %q %q %q", o.Protocol, o.Hosts, o.Settings, o.Spec, o.Layer))
	return hex.EncodeToString(sum[:16])
}
