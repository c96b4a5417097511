package watchdog_test

import (
	"context"
	"errors"
	"io"
	"regexp"
	"testing"
	"time"

	"dq/explore"
	"dq/internal/watchdog"
	"dq/model"
)

type blocked struct {
	until <-chan struct{} `dq:"-"`
}

func (*blocked) Start(c *model.Ctx[int])             { c.Send(0, 1) }
func (h *blocked) Receive(*model.Ctx[int], int, int) { <-h.until }

func TestAStepThatNeverReturnsIsNamed(t *testing.T) {
	m, err := model.New(model.Def[int]{Name: "blocked", Hosts: 1, Host: func(int) model.Host[int] { return &blocked{t.Context().Done()} }})
	if err != nil {
		t.Fatal(err)
	}
	for why, limit := range map[string]struct {
		time   time.Duration
		memory int64
	}{"stopped": {time.Millisecond, 0}, "the memory budget ran out": {time.Minute, 1}} {
		ctx, cancel := context.WithTimeout(t.Context(), limit.time)
		err := watchdog.Run(ctx, limit.memory, func() error {
			_, err := explore.Check(t.Context(), m, explore.Defaults())
			return err
		})
		cancel()
		want := regexp.MustCompile("^" + why + ` while .*\(\*blocked\)\.Receive at watchdog_test.go:\d+$`)
		if _, stuck := errors.AsType[*watchdog.StuckError](err); !stuck || !want.MatchString(err.Error()) {
			t.Errorf("the error is %v, want %v", err, want)
		}
	}
}

func TestOtherWorkMayTakeItsTimeToStop(t *testing.T) {
	err := watchdog.Run(t.Context(), 1, func() error {
		time.Sleep(500 * time.Millisecond)
		return io.EOF
	})
	if !errors.Is(err, io.EOF) {
		t.Errorf("the error is %v", err)
	}
}

func TestAnyWorkThatRunsAwayWithMemoryIsGivenUp(t *testing.T) {
	err := watchdog.Run(t.Context(), 1, func() error {
		var kept [][]byte
		for len(kept) < 512 && t.Context().Err() == nil {
			kept = append(kept, make([]byte, 1<<20))
			time.Sleep(time.Millisecond)
		}
		return nil
	})
	if stuck, ok := errors.AsType[*watchdog.StuckError](err); !ok || !stuck.Full {
		t.Errorf("the error is %v", err)
	}
}
