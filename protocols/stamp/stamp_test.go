package stamp_test

import (
	"fmt"

	"dq/protocols/stamp"
)

func Example() {
	var clock stamp.Clock
	var queue stamp.Queue
	for _, s := range []stamp.Stamp{{Seq: 4, Host: 2}, {Seq: 3, Host: 3}, {Seq: 4, Host: 1}} {
		clock.See(s.Seq)
		queue.Insert(s)
	}
	queue.Insert(stamp.Stamp{Seq: clock.Next(), Host: 0})
	for len(queue) > 0 {
		fmt.Println(queue.Pop())
	}
	// Output:
	// (3, host 3)
	// (4, host 1)
	// (4, host 2)
	// (5, host 0)
}
