// Command dq-sim times a protocol.
package main

import "dq/cli/simcmd"

func main() { simcmd.Main() }
