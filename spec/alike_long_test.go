//go:build long

package spec_test

func init() { randomAlikeFiles = 8000 }
