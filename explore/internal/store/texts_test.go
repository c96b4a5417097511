package store

import (
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestTextsAreNumberedOnceWhileOthersRead(t *testing.T) {
	const count = 20_000
	var texts Texts
	var mu sync.Mutex
	var team sync.WaitGroup
	for range 3 {
		team.Go(func() {
			for i := range count {
				text := []byte(strings.Repeat(strconv.Itoa(i), min(i, 1+i%7)))
				text = append(text, make([]byte, i%97)...)
				id, found := texts.Find(text)
				if !found {
					mu.Lock()
					id, found = texts.Find(text)
					if !found {
						id = texts.Add(text)
					}
					mu.Unlock()
				}
				// Each goroutine goes in the same order, so the ids do too.
				if id != uint32(i) || texts.At(id) != string(text) {
					t.Errorf("text %d has the id %d", i, id)
					return
				}
			}
		})
	}
	team.Wait()
}
