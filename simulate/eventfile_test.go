package simulate

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"dq/protocols/lamport"
)

var sameEvents = map[string]string{
	"clean":           "tick,host\n10,0\n10,0\n2000000,1\n",
	"no header":       "2000000,1\n10,0\n10,0",
	"swapped columns": "Host, Tick\n0, 10\n0, 10\n1, 2000000\n",
	"Excel":           "\ufeffTICK;HOST;\r\n10,0;0;\r\n;;\r\n10;0;\r\n2.000.000;1;\r\n",
	"old Mac":         "tick\thost\r10\t0\r10\t0\r2e6\t1\r",
	"UTF-16":          "\xff\xfe" + strings.Join(strings.Split("10 0\n10  0\n2000000 1\n", ""), "\x00") + "\x00",
	"title":           "Events, by tick and host\n\ntick,host\n10.0,0\n10,0\ntick,host\n\"2,000,000\",1\n",
	"comments":        "# tick host\n10 0\n# again\n10 0\n2_000_000 1\n",
	"more columns":    "\"note\",\"tick\",\"host\"\n\"a, b\",10,0\n#2,10,0\n,2000000,1\n",
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range sameEvents {
		s, err := ReadScript(strings.NewReader(text))
		if want := map[int][]int64{0: {10, 10}, 1: {2_000_000}}; err != nil || !reflect.DeepEqual(s.ticks, want) {
			t.Errorf("%s: got %v, error %v", name, s, err)
		}
	}
}

func TestBadFilesNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "it has no events",
		"tick,host\n":                         "it has no events",
		"tick,host\n1,0\n\n-5,1\n":            "line 4: the tick -5 is not from 0 to 1000000000000",
		"1,0\n1e13,1\n":                       "line 2: the tick 1e13 is not from 0",
		"1,0\n2.5,1\n":                        `line 2: the tick "2.5" is not a whole number`,
		"1,0\n999999999999.00001,1\n":         "line 2: the tick",
		"1,0\n1.000,1\n":                      "line 2: the tick \"1.000\" could have a decimal or a thousands separator",
		"1,0\n5,\n":                           "line 2: the host is missing",
		"1,0\n5\n":                            "line 2: it should have 2 columns, and has 1",
		"tick,host\n1,000,1\n":                "line 2: it should have 2 columns, and has 3",
		"tick,host\n#N/A,1\n":                 `line 2: the tick "#N/A" is not a whole number`,
		"x1,0\n2,1\n":                         `line 1: "x1,0" is neither`,
		"5,O\ntick,host\n2,1\n":               `line 1: "5,O" is neither`,
		"time,node\n2,1\n":                    "nor a header with the columns tick and host",
		"tick,host\n1,0\nTotal,1\n":           "line 3: the tick",
		"1,0\n" + strings.Repeat("9", 70_000): "line 2: it is longer than",
	} {
		if _, err := ReadScript(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gives %v, want %q", text, err, want)
		}
	}
	c := Defaults(100)
	c.Script = must(ReadScript(strings.NewReader("tick,host\n5,0\n3,2\n")))
	if err := c.Check(must(lamport.Protocol.New(2, nil))); err == nil || !strings.Contains(err.Error(), "line 3 of the events: there is no host 2") {
		t.Errorf("an unknown host gives %v", err)
	}
}

// Whatever is read is in range, and a row added to it is never dropped in silence.
func FuzzReadScript(f *testing.F) {
	for _, text := range sameEvents {
		f.Add(text)
	}
	count := func(s *Script) (events int) {
		for _, ticks := range s.ticks {
			events += len(ticks)
		}
		return events
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := ReadScript(strings.NewReader(text))
		if err != nil {
			return
		}
		clean := "tick,host\n"
		for host, ticks := range s.ticks {
			for _, tick := range ticks {
				clean += fmt.Sprintf("%d,%d\n", tick, host)
			}
		}
		if again, err := ReadScript(strings.NewReader(clean)); err != nil || !reflect.DeepEqual(again.ticks, s.ticks) {
			t.Errorf("%v comes back as %v, error %v", s.ticks, again, err)
		}
		if more, err := ReadScript(strings.NewReader(text + "\n7,1\n")); err == nil && count(more) != count(s)+1 {
			t.Errorf("a row more gives %d events for %d", count(more), count(s))
		}
	})
}
