package maekawa

import "slices"

// A set holds hosts in order, so that equal sets are equal states.
type set []int

func (s set) has(host int) bool { return slices.Contains(s, host) }

// add and remove pass over the whole set. It is small, and a search that stops at
// a place that cannot be predicted takes longer.
func (s *set) add(host int) {
	if s.has(host) {
		return
	}
	for i, member := range *s {
		(*s)[i], host = min(member, host), max(member, host)
	}
	*s = append(*s, host)
}

func (s *set) remove(host int) {
	hosts, kept := *s, 0
	for _, member := range hosts {
		hosts[kept] = member
		kept += int(min(uint(member^host), 1))
	}
	*s = hosts[:kept]
}

func (s *set) pop() int {
	last := len(*s) - 1
	host := (*s)[last]
	*s = (*s)[:last]
	return host
}
