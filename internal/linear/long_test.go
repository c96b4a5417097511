//go:build long

package linear

func init() { *seeds = 2_000 }
