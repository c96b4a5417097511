package engine

import (
	"errors"
	"fmt"
	"unsafe"

	"dq/internal/codec"
)

// This file renames hosts, for the checker's symmetry. In a renaming, each host number
// i in a value becomes to[i]. If that is one to one, the result is the value that there
// would be had the hosts those numbers. If not, the result is good only for a hash, but
// does not depend on which of the merged numbers stood where.

// An ID is a host's number within a state or a message.
type ID = codec.ID

// AppendRenamed is AppendState with the hosts renamed.
func (n *Node) AppendRenamed(dst []byte, to []int) []byte {
	n.encoder.Rename = to
	defer func() { n.encoder.Rename = nil }()
	return n.AppendState(dst)
}

// RenameMessage returns a message with the hosts renamed. It is not for a layered model.
func (m *Model) RenameMessage(msg Message, to []int) Message { return m.messages.rename(msg, to) }

// renamer uses the author's function, if that is not nil.
func renamer[M any](f *messageFormat, own func(m M, to []int) M) func(Message, []int) Message {
	return func(msg Message, to []int) Message {
		value := unpack[M](f, msg)
		if own != nil {
			return pack(f, own(value, to))
		}
		renamed := f.codec.Append(&codec.Encoder{Rename: to}, nil, unsafe.Pointer(&value))
		return pack(f, restore[M](f, Message{rest: string(renamed)}))
	}
}

func (m *Model) checkAlike() error {
	seen := map[int]bool{}
	for _, group := range m.Alike {
		for _, id := range group {
			if id < 0 || id >= m.Hosts {
				return errors.New("its Alike names a host that does not exist")
			} else if seen[id] {
				return fmt.Errorf("its Alike names %s twice", m.HostName(id))
			}
			seen[id] = true
		}
	}
	return nil
}
