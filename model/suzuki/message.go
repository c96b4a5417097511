package suzuki

import (
	"encoding/binary"
	"fmt"
	"slices"

	"dq/model"
)

// A msg is a request or the token. A struct with slices would do, but a string
// reaches each of a broadcast's receivers with no copying. After a letter for the
// kind come numbers, as varints: the request's, or N, granted and queue.
type msg string

const (
	requestLetter = 'r'
	tokenLetter   = 't'
)

func (m msg) isToken() bool { return m[0] == tokenLetter }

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

func requestMsg(number uint64) msg { return msg(binary.AppendUvarint([]byte{requestLetter}, number)) }

func (m msg) number() uint64 {
	number, _ := binary.Uvarint([]byte(m[1:]))
	return number
}

func (t *token) appendTo(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, tokenLetter), uint64(len(t.granted)))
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
