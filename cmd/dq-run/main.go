// Command dq-run runs a protocol for real.
package main

import "dq/cli/runcmd"

func main() { runcmd.Main() }
