package live_test

import (
	"context"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"dq/live"
)

func listen(t *testing.T) net.Listener {
	l := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// wantRefusal checks that a run on a broker fails soon, says why, and shows the password "secret" nowhere.
func wantRefusal(ctx context.Context, t *testing.T, url, why string) {
	t.Helper()
	var book logBook
	o := live.Defaults()
	o.Broker, o.Log, o.Level = url, book.add, live.Debug
	began := time.Now()
	_, err := live.Run(ctx, scripted(t, nil, collector, collector), o)
	if wantError(t, err, why); err != nil && strings.Contains(err.Error(), "secret") || book.count("secret") > 0 {
		t.Errorf("the password shows in %v or %q", err, book.lines)
	}
	if took := time.Since(began); took > 15*time.Second {
		t.Errorf("the error took %v", took)
	}
}

func TestUnusableBrokers(t *testing.T) {
	closed, silent := listen(t), listen(t)
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)
	at := func(l net.Listener) string { return "user:secret@" + l.Addr().String() }
	_ = closed.Close()
	for name, c := range map[string]struct{ url, why string }{
		"unreachable":    {"amqp://" + at(closed), "cannot use the broker at amqp://" + closed.Addr().String()},
		"silent":         {"amqp://" + at(silent) + "?connection_timeout=200", "no answer in 200ms"},
		"certificate":    {"amqps://" + at(untrusted.Listener), "certificate signed by unknown authority"},
		"scheme":         {"http://" + at(closed), "must have the form"},
		"no scheme":      {at(closed), "must have the form"},
		"bad escape":     {"amqp://user:secret%@" + closed.Addr().String(), "must have the form"},
		"cut by slash":   {"amqp://" + closed.Addr().String() + "/secret@" + closed.Addr().String(), "must have the form"},
		"heartbeat":      {"amqp://" + at(closed) + "?heartbeat=10s", "heartbeat in the broker's URL must be a whole number of seconds"},
		"timeout":        {"amqp://" + at(closed) + "?heartbeat=1&connection_timeout=x", "connection_timeout in the broker's URL must be"},
		"channels":       {"amqp://" + at(closed) + "?channel_max=-1", "channel_max in the broker's URL must be"},
		"space in query": {"amqp://" + at(closed) + "?cacertfile=a b", "after ? must have the form"},
		"space in word":  {"amqp://user:my secret@" + closed.Addr().String(), "must have the form"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantRefusal(t.Context(), t, c.url, c.why)
		})
	}
	t.Run("stopped while waiting", func(t *testing.T) {
		soon, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		wantRefusal(soon, t, "amqp://"+at(silent), "no answer before the run was stopped")
	})
}
