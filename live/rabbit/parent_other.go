//go:build !linux

package rabbit

import "os/exec"

func endWithParent(*exec.Cmd) {}
