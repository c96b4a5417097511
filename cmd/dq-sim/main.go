// Command dq-sim times a protocol.
package main

import "dq/cli"

func main() { cli.Sim() }
