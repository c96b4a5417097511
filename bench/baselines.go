package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

var (
	//go:embed baselines/tickloop.c
	tickloopSource []byte
	//go:embed baselines/lamport.pml
	promelaSource []byte
)

// tickloop is the plain simulator in C, which visits every host in every tick.
func tickloop(args string) job {
	return job{args: strings.Fields(args), program: program{"tickloop", func(w *workshop, out string) error {
		if err := os.WriteFile(out+".c", tickloopSource, 0o644); err != nil {
			return err
		}
		return w.tool(w.dir, "cc", "-O3", "-march=native", "-o", out, out+".c")
	}}}
}

// spin is SPIN's verifier for Lamport's protocol, with the flags that made it fastest.
func spin(hosts, requests int, args string) job {
	name := fmt.Sprintf("spin-N%d-R%d", hosts, requests)
	return job{args: strings.Fields(args), prints: "errors: 0", program: program{name, func(w *workshop, out string) error {
		dir := filepath.Dir(out)
		if err := os.WriteFile(filepath.Join(dir, "lamport.pml"), promelaSource, 0o644); err != nil {
			return err
		}
		err := w.tool(dir, "spin", fmt.Sprint("-DN=", hosts), fmt.Sprint("-DR=", requests), fmt.Sprint("-DCAP=", 3*requests), "-a", "lamport.pml")
		if err != nil {
			return err
		}
		return w.tool(dir, "cc", "-O3", "-march=native", "-w", "-DSAFETY", "-DNOREDUCE", "-DNOBOUNDCHECK", "-DNOFAIR", "-DMEMLIM=16000", "-o", out, "pan.c")
	}}}
}

// spinThreeHosts searches the 1,973,016 states of three hosts with one request each.
func spinThreeHosts() job { return spin(3, 1, "-w22 -m100 -n").printing(`\b1973016 states, stored`) }
