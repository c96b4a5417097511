package runcmd

import (
	"encoding/json"
	"io"
	"math"
	"regexp"
	"strings"
	"testing"

	"dq/cli/internal/command"
	"dq/live"
	"dq/model"
)

func TestRunLogColorsItsOwnTextOnly(t *testing.T) {
	var screen strings.Builder
	log := &runLog{app: command.NewApp([]string{"dq-run"}, nil, io.Discard, &screen), colored: true}
	log.add(live.Entry{Level: live.Info, Node: "a", Text: "received \x1b[2J\n"})
	log.add(live.Entry{Level: live.Info, Node: "a", Text: "sent", Action: true})
	log.add(live.Entry{Level: live.Warning, Text: "lost"})
	got := regexp.MustCompile(`(?m)^\S+ `).ReplaceAllString(screen.String(), "")
	want := "\x1b[34mINFO     a: received \\x1b[2J\\n\x1b[0m\n\x1b[32mINFO     a: sent\x1b[0m\n\x1b[33mWARNING  dq-run: lost\x1b[0m\n"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRunJSONHoldsAnyFloat(t *testing.T) {
	got, err := json.Marshal(finite(model.Record{{Name: "distances", Value: []any{0.5, math.Inf(1)}}}))
	if want := `{"distances":[0.5,"+Inf"]}`; err != nil || string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}
