package cli_test

import (
	"dq/cli"
	"dq/protocols/lamport"
)

// This is a whole main. Built as "mine", it runs as "mine check 3", "mine sim 5 1e6" or "mine run 3".
func ExampleMain() {
	cli.Main(lamport.Protocol)
}
