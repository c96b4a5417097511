package wrap

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"dq/internal/codec"
	"dq/model"
)

// This file renames hosts that are alike. An object's fields cannot be renamed, but its inputs
// can: the renamed state is the one that another host reaches by the renamed history.
// The checker verifies that such states do behave alike.

// maxRenamings bounds the work for each state, which is made again under every renaming.
const maxRenamings = 120

// allRenamings lists the ways to permute the hosts within their groups.
func allRenamings(hosts int, groups [][]int) ([][]int, error) {
	same := make([]int, hosts)
	for id := range same {
		same[id] = id
	}
	all := [][]int{same}
	for _, group := range groups {
		for i, id := range group {
			for _, to := range all { // those listed so far
				for _, other := range group[:i] {
					swapped := slices.Clone(to)
					swapped[id], swapped[other] = to[other], to[id]
					all = append(all, swapped)
				}
			}
			if len(all) > maxRenamings {
				return nil, fmt.Errorf("wrapped hosts that are alike may have at most %d renamings, as 5 hosts do; list fewer under Alike", maxRenamings)
			}
		}
	}
	return all, nil
}

// productsOf gives, for each two renamings, the place of the one that does the first and then the second.
func productsOf(renamings [][]int) (products [][]int) {
	for _, first := range renamings {
		row := make([]int, len(renamings))
		for i, second := range renamings {
			both := make([]int, len(first))
			for id := range both {
				both[id] = second[first[id]]
			}
			row[i] = placeOf(renamings, both)
		}
		products = append(products, row)
	}
	return products
}

func placeOf(renamings [][]int, to []int) int {
	return slices.IndexFunc(renamings, func(r []int) bool { return slices.Equal(r, to) })
}

// AppendRenamed is AppendBinary with each host i renamed to[i].
func (h *host[M]) AppendRenamed(dst []byte, to []int) []byte {
	images := h.images(h.id, h.capture())
	to = to[:len(h.renamings[0])]
	if i := placeOf(h.renamings, to); i >= 0 {
		return append(dst, images[i][:]...)
	}
	// Some numbers merge. The least of all forms of the state and of to depends on no numbering.
	var least []byte
	moved := make([]int, len(to))
	for i, r := range h.renamings {
		for id, number := range to {
			moved[r[id]] = number
		}
		form := slices.Clone(images[i][:])
		for _, number := range moved {
			form = binary.AppendUvarint(form, uint64(number))
		}
		if least == nil || bytes.Compare(form, least) < 0 {
			least = form
		}
	}
	return append(dst, least...)
}

// images returns the name of a host's state under each renaming.
func (w *wrapping[M]) images(id int, s *state[M]) []stateName {
	if known := s.images.Load(); known != nil {
		return *known
	}
	orbit := []*state[M]{s}
	for _, to := range w.renamings[1:] {
		other := &stage[M]{wrapping: w, id: to[id]}
		c := other.rebuild(w.renameHistory(id, w.table.shortest(s), to))
		orbit = append(orbit, w.table.intern(other.reading(c), c.history, true))
	}
	// Renaming one of these gives another of them, so they need not be made again.
	for first, image := range orbit {
		names := make([]stateName, len(orbit))
		for second := range names {
			names[second] = orbit[w.products[first][second]].name
		}
		if !image.images.CompareAndSwap(nil, &names) && !slices.Equal(*image.images.Load(), names) {
			panic(errors.New("the hosts are not alike: two histories lead to one state, but not when they are renamed; see to Alike and RenameMessage"))
		}
	}
	return *s.images.Load()
}

func (w *wrapping[M]) renameHistory(id int, h *history, to []int) (renamed *history) {
	for _, in := range h.inputs() {
		switch in.method {
		case receive:
			in.number, in.data = to[in.number], w.renameMessage(in.data, to)
		case unmarshalDurable:
			in.data = w.renameDurable(id, in.data, to)
		}
		renamed = renamed.then(in)
	}
	return renamed
}

func (w *wrapping[M]) renameMessage(data string, to []int) string {
	m, encoder := w.message(data), &codec.Encoder{Rename: to}
	if w.rename != nil {
		m, encoder.Rename = w.rename(m, to), nil
	}
	return string(w.messages.Append(encoder, nil, unsafe.Pointer(&m)))
}

// A disk is some durable values of one host.
type disk struct {
	id   int
	data string
}

// renameDurable renames the history that left some durable values, and sees what that leaves.
func (w *wrapping[M]) renameDurable(id int, data string, to []int) string {
	source, known := w.disks.Load(disk{id, data})
	if !known {
		panic(errors.New("its durable values cannot be renamed, since no search made them"))
	}
	other := &stage[M]{wrapping: w, id: to[id]}
	c := other.rebuild(w.renameHistory(id, source.(*history), to))
	renamed, err := c.Object.(model.Keeper).MarshalDurable()
	if err != nil {
		panic(err)
	}
	w.disks.LoadOrStore(disk{other.id, string(renamed)}, c.history)
	return string(renamed)
}
