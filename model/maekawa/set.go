package maekawa

import "slices"

// A set holds hosts in order, so that equal sets are equal states.
type set []int

func (s set) has(host int) bool { return slices.Contains(s, host) }

func (s *set) add(host int) {
	if n := len(*s); n == 0 || (*s)[n-1] < host {
		*s = append(*s, host)
	} else if i, found := slices.BinarySearch(*s, host); !found {
		*s = slices.Insert(*s, i, host)
	}
}

func (s *set) remove(host int) {
	if i := slices.Index(*s, host); i >= 0 {
		*s = slices.Delete(*s, i, i+1)
	}
}

func (s *set) pop() int {
	last := len(*s) - 1
	host := (*s)[last]
	*s = (*s)[:last]
	return host
}
