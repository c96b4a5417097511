package suzuki

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"dq/model"
)

// A msg is a request or the token. A struct with slices would do, but a string
// reaches each of a broadcast's receivers with no copying. It holds varints: a
// request's number, which is never 0, or else 0, N, granted and queue.
type msg string

func (m msg) isToken() bool { return m != "" && m[0] == 0 }

func (m msg) kind() string {
	if m.isToken() {
		return "token"
	}
	return "request"
}

func (m msg) String() string {
	if !m.isToken() {
		return fmt.Sprintf("request(%d)", m.number())
	}
	var t token
	t.load(m)
	return "token" + model.Format(model.Plain(t))
}

func requestMsg(number uint64) msg {
	var buffer [binary.MaxVarintLen64]byte
	return msg(binary.AppendUvarint(buffer[:0], number))
}

func (m msg) number() uint64 {
	number, _ := binary.Uvarint([]byte(m))
	return number
}

func (t *token) appendTo(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, 0), uint64(len(t.granted)))
	for _, number := range t.granted {
		dst = binary.AppendUvarint(dst, number)
	}
	for _, host := range t.queue {
		dst = binary.AppendUvarint(dst, host)
	}
	return dst
}

func (t *token) load(m msg) {
	rest := []byte(m[1:])
	next := func() uint64 {
		number, size := binary.Uvarint(rest)
		rest = rest[size:]
		return number
	}
	n := int(next())
	t.granted, t.queue = slices.Grow(t.granted[:0], n)[:n], t.queue[:0]
	for j := range t.granted {
		t.granted[j] = next()
	}
	for len(rest) > 0 {
		t.queue = append(t.queue, next())
	}
}

// A jsonMsg is a msg as real runs send it.
type jsonMsg struct {
	Kind    string   `json:"kind"`
	Number  uint64   `json:"number,omitempty"`
	Granted []uint64 `json:"granted,omitempty"`
	Queue   []uint64 `json:"queue,omitempty"`
}

func (m msg) MarshalJSON() ([]byte, error) {
	if !m.isToken() {
		return json.Marshal(jsonMsg{Kind: m.kind(), Number: m.number()})
	}
	var t token
	t.load(m)
	return json.Marshal(jsonMsg{Kind: m.kind(), Granted: t.granted, Queue: t.queue})
}

func (m *msg) UnmarshalJSON(body []byte) error {
	var j jsonMsg
	switch err := json.Unmarshal(body, &j); {
	case err != nil:
		return err
	case j.Kind == "request" && j.Number > 0:
		*m = requestMsg(j.Number)
	case j.Kind == "token":
		*m = msg((&token{j.Granted, j.Queue}).appendTo(nil))
	default:
		return errors.New("it is neither a request with a number nor the token")
	}
	return nil
}
