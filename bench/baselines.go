package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// baseline is the absolute path of a file of bench/baselines.
func (w *workshop) baseline(file string) (string, error) {
	return filepath.Abs(filepath.Join(w.root, "bench", "baselines", file))
}

// tickloop is the plain simulator in C, which visits every host in every tick.
func tickloop(args string) job {
	return job{args: strings.Fields(args), program: program{"tickloop", func(w *workshop, out string) error {
		source, err := w.baseline("tickloop.c")
		if err != nil {
			return err
		}
		return w.tool(w.dir, "cc", "-O3", "-march=native", "-o", out, source)
	}}}
}

// promela is SPIN's verifier for a baseline, with defines such as -DN=9, and the flags that made it fastest.
func promela(file string, defines []string, args string) job {
	name := "spin-" + strings.TrimSuffix(file, ".pml") + strings.Join(defines, "")
	return job{args: strings.Fields(args), prints: "errors: 0", program: program{name, func(w *workshop, out string) error {
		source, err := w.baseline(file)
		if err != nil {
			return err
		}
		// SPIN works in a scratch folder, on a copy.
		text, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		dir := filepath.Dir(out)
		if err := os.WriteFile(filepath.Join(dir, file), text, 0o644); err != nil {
			return err
		}
		if err := w.tool(dir, "spin", slices.Concat(defines, []string{"-a", file})...); err != nil {
			return err
		}
		return w.tool(dir, "cc", "-O3", "-march=native", "-w", "-DSAFETY", "-DNOREDUCE", "-DNOBOUNDCHECK", "-DNOFAIR", "-DMEMLIM=16000", "-o", out, "pan.c")
	}}}
}

// spin is the verifier for Lamport's protocol.
func spin(hosts, requests int, args string) job {
	return promela("lamport.pml", []string{fmt.Sprint("-DN=", hosts), fmt.Sprint("-DR=", requests), fmt.Sprint("-DCAP=", 3*requests)}, args)
}

// spinThreeHosts searches the 1,973,016 states of three hosts with one request each.
func spinThreeHosts() job { return spin(3, 1, "-w22 -m100 -n").printing(`\b1973016 states, stored`) }
