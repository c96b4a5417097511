package linear

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"dq/internal/codec"
	"dq/internal/engine"
)

func calls(host int, name string, args ...any) hostEvent {
	return hostEvent{host, engine.OperationEvent{Kind: engine.Called, Operation: op(name, args...)}}
}

func answers(host int, result any) hostEvent {
	return hostEvent{host, engine.OperationEvent{Kind: engine.Answered, Result: engine.ValueOf(result)}}
}

func abandons(host int) hostEvent {
	return hostEvent{host, engine.OperationEvent{Kind: engine.Abandoned}}
}

func ExampleViolation() {
	v, _ := checkHistory(Register, []hostEvent{
		calls(0, "put", "value", 1), answers(0, nil),
		calls(1, "cas", "old", 1, "new", 2), abandons(1),
		calls(0, "get"), calls(1, "put", "value", 3), answers(0, 2),
		calls(2, "get"), answers(2, 1),
	})
	name := func(host int) string { return fmt.Sprint("client", host) }
	fmt.Print(v.Timeline(name), v.Explain(name))
	// Output:
	// client0  |---|                                  put(value=1)
	// client1          |---.........................  cas(new=2, old=1), abandoned
	// client0                  |-------|              get() = 2
	// client1                      |--------------->  put(value=3), still open
	// client2                              |---|      get() = 1  <- no order explains this
	// no order of the operations explains the answer 1 to client2's get(), which could only be 2 or 3
}

func captured(t *testing.T, m Monitor) string {
	t.Helper()
	c, err := codec.For(reflect.TypeFor[Monitor]())
	if err != nil {
		t.Fatal(err)
	}
	return string(c.Append(new(codec.Encoder), nil, unsafe.Pointer(&m)))
}

func TestMonitorForgetsWhatCannotMatter(t *testing.T) {
	put := func(host, value int) hostEvent { return calls(host, "put", "value", value) }
	for name, pair := range map[string][2][]hostEvent{
		"an overwritten value":     {{put(0, 1), answers(0, nil), put(1, 2), answers(1, nil)}, {put(0, 2), answers(0, nil)}},
		"a read":                   {{calls(0, "get", "key", "x"), answers(0, nil)}, {}},
		"an abandoned read":        {{calls(0, "get"), abandons(0)}, {}},
		"the order of calls":       {{put(0, 1), put(1, 2), calls(2, "get")}, {calls(2, "get"), put(1, 2), put(0, 1)}},
		"the order of equal calls": {{put(0, 1), put(1, 1), put(2, 1)}, {put(2, 1), put(0, 1), put(1, 1)}},
		"who abandoned":            {{put(0, 1), abandons(0)}, {put(1, 1), abandons(1)}},
	} {
		a, _ := monitorAfter(Register, pair[0])
		b, _ := monitorAfter(Register, pair[1])
		if captured(t, a) != captured(t, b) {
			t.Errorf("the monitor remembers %s", name)
		}
	}
}

func TestRenamingHostsOnlyRenamesTheKeysOfOpen(t *testing.T) {
	w := workload{registers(2, 2, true), 3, 8, 0.2, 0}
	rename := func(host int) int { return (host + 1) % w.clients }
	for seed := range uint64(200) {
		events := w.history(seed)
		events = events[:len(events)*2/3]
		m, _ := monitorAfter(Register, events)
		open := map[engine.ID]place{}
		for host, at := range m.open {
			open[engine.ID(rename(int(host)))] = at
		}
		m.open = open
		for i := range events {
			events[i].host = rename(events[i].host)
		}
		if renamed, _ := monitorAfter(Register, events); captured(t, m) != captured(t, renamed) {
			t.Fatalf("seed %d: %v", seed, events)
		}
	}
}

func TestRegisterRefusesOtherOperations(t *testing.T) {
	for _, bad := range []engine.Operation{op("read"), op("get", "value", 1), op("put"), op("put", "new", 1), op("cas", "old", 1, "value", 2)} {
		var err error
		func() {
			defer engine.Catch(&err, func() string { return "the test" })
			Register.parse(bad)
		}()
		if err == nil || !strings.Contains(err.Error(), "a register has no operation "+bad.String()) {
			t.Errorf("%s gives %v", bad, err)
		}
	}
}

func heapInUse() uint64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestLongHistoryTakesNoMoreMemoryAndItsLastAnswerCounts(t *testing.T) {
	h, events := NewHistory(Register), int64(0)
	var early uint64
	workload{registers(1, 1<<30, false), 16, 50_000, 0, 0}.run(1, func(e hostEvent) {
		events++
		h.Add(e.host, events, e.OperationEvent)
		if events == 10_000 {
			early = heapInUse()
		}
	})
	if late := heapInUse(); late > early+1<<20 {
		t.Errorf("memory grew from %d to %d bytes", early, late)
	}
	h.Add(16, events+1, calls(16, "get", "key", 0).OperationEvent)
	h.Add(16, events+2, answers(16, -1).OperationEvent)
	h.Close()
	v := h.Violation()
	if v == nil || v.Spans[v.Culprit].Host != 16 || v.Omitted < 49_000 || len(v.Spans) > maxEarlier+1+16 {
		t.Fatalf("the violation is %+v", v)
	}
}
