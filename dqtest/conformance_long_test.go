//go:build long

package dqtest_test

func init() { *conformanceSeeds = 800 }
