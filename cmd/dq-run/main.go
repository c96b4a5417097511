// Command dq-run runs a protocol for real.
package main

import "dq/cli"

func main() { cli.Run() }
