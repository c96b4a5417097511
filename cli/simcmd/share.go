package simcmd

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"dq/cli/internal/command"
	"dq/report/simpage/simtext"
	"dq/simulate/sweep"
)

// newShare describes this machine's share of the work, before it is done.
func (s *sim) newShare(st *study, line string) (*sweep.Share, error) {
	program, err := programDigest()
	if err != nil {
		return nil, fmt.Errorf("a share must identify the program that makes it: %w", err)
	}
	// All that decides the results, however it was typed.
	all := []any{st.inputs, max(s.plan.Runs, 1), s.plan.Precision, s.plan.Capacity}
	for _, p := range s.plan.Points {
		c := p.Config
		c.Script, c.Memory = nil, 0
		all = append(all, fmt.Sprintf("%d %q %v", p.Size, p.Settings, c))
	}
	return &sweep.Share{
		Shard: s.plan.Shard, Shards: s.plan.Shards, Command: line, Sweep: sweep.Digest(all), Program: program,
		Points: len(s.plan.Points), Outcomes: map[int]*sweep.Outcome{},
	}, nil
}

// programDigest identifies the code that runs, a user's own protocols included. A version
// would not: a build may have none, or be of a tree that has changed since its commit.
func programDigest() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%.16x", hash.Sum(nil)), err
}

// printShare prints nothing if it was stopped, so that an unfinished share cannot be merged.
func (s *sim) printShare(rows []*sweep.Row, share *sweep.Share) error {
	if s.Ctx.Err() != nil {
		return command.WithCode(command.ExitStopped, fmt.Errorf("share %d/%d was not finished: %w", share.Shard, share.Shards, context.Cause(s.Ctx)))
	}
	if err := share.Write(s); err != nil {
		return err
	}
	s.printNotes(simtext.Troubles(rows))
	return worst(rows, len(rows))
}

func (s *sim) mergeShares(paths []string) error {
	for _, t := range s.Flags.Typed {
		if !slices.Contains([]string{"merge", "json", "csv", "report", "chart"}, t.Flag.Name) {
			return fmt.Errorf("--merge takes only --json, --csv, --report and --chart, not --%s", t.Flag.Name)
		}
	}
	if len(paths) == 0 {
		return errors.New("--merge needs the files of the shares")
	}
	var merger sweep.Merger
	for _, path := range paths {
		file, err := s.Open(path)
		if err != nil {
			return err
		}
		err = merger.Read(path, file)
		_ = file.Close()
		if err != nil {
			return err
		}
	}
	rows, line, err := merger.Rows()
	if err != nil {
		return err
	}
	files, err := s.createFiles()
	if err != nil {
		return err
	}
	verdict := s.printRows(rows, len(rows))
	return cmp.Or(s.saveFiles(files, rows, line), verdict)
}
