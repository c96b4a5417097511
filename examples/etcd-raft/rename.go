package main

import "fmt"

// rename gives a message as it would be if each host i were to[i]. With it the checker
// takes the nodes to be alike, and stores one state in six.
func rename(m message, to []int) message {
	ids, names := mentions(&m)
	for _, id := range ids {
		if id != nil && *id != 0 {
			*id = uint64(to[*id-1] + 1)
		}
	}
	for _, name := range names {
		var operation string
		var count, id int
		if _, err := fmt.Sscanf(string(*name), requestName, &operation, &count, &id); err == nil {
			*name = fmt.Appendf(nil, requestName, operation, count, to[id-1]+1)
		}
	}
	return m
}
