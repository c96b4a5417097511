// Command dq-check explores every order of a protocol's steps.
package main

import "dq/cli"

func main() { cli.Check() }
