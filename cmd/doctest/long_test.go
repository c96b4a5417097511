//go:build long

package doctest

import "testing"

func TestLongConsoleBlocks(t *testing.T) { runPages(t, true) }
