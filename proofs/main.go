// Proofs checks the proofs in this folder with Z3. See README.md.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"dq/proofs/internal/proof"
	"dq/proofs/internal/smt"
)

//go:embed *.smt2 */*.smt2 */broken/*.smt2
var files embed.FS

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, files, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "proofs:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, files fs.FS, args []string, out io.Writer) error {
	var c checker
	flags := pflag.NewFlagSet("proofs [NAME...]", pflag.ContinueOnError)
	flags.DurationVar(&c.solver.Timeout, "timeout", 2*time.Minute, "how long Z3 may take over each script")
	flags.StringVar(&c.scripts, "scripts", "", "also write each script to this `folder`")
	if err := flags.Parse(args); err != nil {
		return err
	}
	proofs, err := choose(flags.Args())
	if err != nil {
		return err
	}
	if c.solver.Path, err = exec.LookPath("z3"); err != nil {
		return fmt.Errorf("%w; on Debian, install the package z3", err)
	}
	for _, p := range proofs {
		claims, err := p.Claims(files)
		if err == nil {
			err = c.check(ctx, p.Name, claims)
		}
		if err != nil {
			return fmt.Errorf("%s is NOT proved: %w", p.Name, err)
		}
		if _, err := io.WriteString(out, summary(p.Name, claims)); err != nil {
			return err
		}
	}
	return nil
}

// choose returns the named proofs, or all of them.
func choose(names []string) ([]proof.Proof, error) {
	var valid []string
	for _, p := range proof.All {
		valid = append(valid, p.Name)
	}
	for _, name := range names {
		if !slices.Contains(valid, name) {
			return nil, fmt.Errorf("there is no proof %q; there are %s", name, strings.Join(valid, ", "))
		}
	}
	unwanted := func(p proof.Proof) bool { return len(names) > 0 && !slices.Contains(names, p.Name) }
	return slices.DeleteFunc(slices.Clone(proof.All), unwanted), nil
}

type checker struct {
	solver  smt.Solver
	scripts string
}

// check stops at the first claim that fails, since others may each take the whole time-out.
func (c checker) check(ctx context.Context, name string, claims []proof.Claim) error {
	if err := c.save(name, claims); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, claim := range claims {
		group.Go(func() error {
			if err := c.solver.Expect(ctx, claim.Script, claim.Want); err != nil {
				return fmt.Errorf("%s: %w", claim.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (c checker) save(name string, claims []proof.Claim) error {
	if c.scripts == "" {
		return nil
	}
	dir := filepath.Join(c.scripts, name)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, claim := range claims {
		text := fmt.Sprintf("; %s: the answer must be %s\n%s", claim.Name, claim.Want, claim.Script)
		if err := os.WriteFile(filepath.Join(dir, strings.ReplaceAll(claim.Name, " ", "_")+".smt2"), []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}

func summary(name string, claims []proof.Claim) string {
	count, refuted := map[proof.Role]int{}, ""
	for _, claim := range claims {
		count[claim.Role]++
		if claim.Role == proof.Refutation {
			refuted += fmt.Sprintf("  %s: %s\n", claim.Name, claim.Detail)
		}
	}
	return fmt.Sprintf("%s: mutual exclusion is proved for every N (%d obligations unsat, %d steps shown possible)\n%s",
		name, count[proof.Obligation], count[proof.Witness], refuted)
}
