// Command dq-check explores every order of a protocol's steps.
package main

import "dq/cli/checkcmd"

func main() { checkcmd.Main() }
