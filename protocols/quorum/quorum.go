// Package quorum gives each of n hosts a set of hosts, such that any two of the
// sets have a member in common.
package quorum

import "slices"

// Billiard returns the quorum of a host, in order: about sqrt(2n) hosts, on the
// path of a ball across a square table.
//
// A table of odd side q seats (q*q-1)/2 hosts, and the one nearest to n is used.
// Spare seats go to the first hosts again. Hosts with no seat borrow the quorums
// of the first, and so are outside their own.
func Billiard(host, n int) []int {
	q := 3
	for seats(q+2)-n < n-seats(q) {
		q += 2
	}
	// The seats are the cells whose row plus column is odd.
	cell := 2*(host%seats(q)) + 1
	row, column := cell/q, cell%q
	diagonal, last := row+column, q-1

	members := make([]int, 0, q)
	r := min(diagonal, last)
	c := diagonal - r
	roll := func(cells, down, right int) {
		for range cells {
			members = append(members, (r*q+c)/2%n)
			r, c = r+down, c+right
		}
	}
	roll(r-row, -1, 1) // from the wall to the host
	if diagonal < last {
		roll(last-diagonal, 1, 1)
	} else {
		roll(diagonal-last, -1, -1)
	}
	roll(min(r, last-c)+1, -1, 1) // on to the far wall
	slices.Sort(members)
	return slices.Compact(members)
}

func seats(side int) int { return (side*side - 1) / 2 }

// Grid returns the quorum of a host, in order: its row and its column, about
// 2*sqrt(n) hosts, when the hosts fill a square row by row.
func Grid(host, n int) []int {
	side := 1
	for side*side < n {
		side++
	}
	var members []int
	for first := 0; first < n; first += side {
		if first == host-host%side {
			for member := first; member < min(first+side, n); member++ {
				members = append(members, member)
			}
		} else if member := first + host%side; member < n {
			members = append(members, member)
		}
	}
	return members
}
