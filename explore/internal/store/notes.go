package store

// notes hold a byte for each key of a layer, which the worker that offered it first chose.
type notes struct {
	first int // the number of the layer's first key
	bytes []uint8
}

// reserve makes room for the keys before number end.
func (n *notes) reserve(a *Arena, end int) error {
	if end-n.first <= len(n.bytes) {
		return nil
	}
	grown, err := Alloc[uint8](a, sizeOf[uint8]((end-n.first)*3/2))
	if err == nil {
		copy(grown, n.bytes)
		Free(a, n.bytes)
		n.bytes = grown
	}
	return err
}

// EndLayer makes the notes of the keys added since the last call those that Note reads.
func (s *Set) EndLayer() {
	s.closed, s.open = s.open, notes{s.log.count, s.closed.bytes}
}

// Note returns the note that came with a key of the last layer ended.
func (s *Set) Note(number int) uint8 { return s.closed.bytes[number-s.closed.first] }
