package simcmd

import (
	"fmt"
	"strings"
	"unicode"

	"dq/cli/internal/parse"
	"dq/internal/engine"
	"dq/simulate"
)

// parseFault reads WHO@WHEN for a crash, and otherwise WHO@WHEN+TICKS.
func parseFault(kind simulate.FaultKind, typed string) (f simulate.Fault, err error) {
	f.Kind = kind
	flag, form, example := "--"+kind.String(), "WHO@WHEN+TICKS", "+300"
	if kind == simulate.Crash {
		form, example = "WHO@WHEN", ""
	}
	at := strings.LastIndex(typed, "@")
	when, lasts, hasLength := strings.Cut(strings.NewReplacer("e+", "e", "E+", "e").Replace(typed[at+1:]), "+")
	if at <= 0 || hasLength == (kind == simulate.Crash) {
		return f, fmt.Errorf("%s must have the form %s, as in 0@5000%s or role=leader@5000%[3]s or any@random:1e4%[3]s, not %q", flag, form, example, typed)
	}
	if f.Target, err = parseTarget(flag, strings.TrimSpace(typed[:at])); err != nil {
		return f, err
	}
	if mean, random := strings.CutPrefix(strings.ToLower(strings.TrimSpace(when)), "random:"); random {
		f.Mean, err = parse.Int[int64]("the mean time of "+flag, mean, 1, simulate.MaxTicks)
	} else {
		f.At, err = parse.Int[int64]("the tick of "+flag+", unless it is random:MEAN,", when, 1, simulate.MaxTicks)
	}
	if err == nil && hasLength {
		f.Lasts, err = parse.Int[int64]("the length of "+flag, lasts, 1, simulate.MaxTicks)
	}
	return f, err
}

// parseTarget reads a list of numbers, ranges, names and one VARIABLE=VALUE, perhaps after "any:".
func parseTarget(flag, typed string) (t simulate.Target, err error) {
	if typed == "any" {
		return simulate.Target{Any: true}, nil
	}
	typed, t.Any = strings.CutPrefix(typed, "any:")
	list, value, hasValue := strings.Cut(typed, "=")
	items := strings.Split(list, ",")
	for i, item := range items {
		switch item = strings.TrimSpace(item); {
		case item == "":
			return t, fmt.Errorf("%s has an empty name in %q", flag, typed)
		case hasValue && i == len(items)-1:
			t.Variable, t.Value = item, strings.TrimSpace(value)
		case unicode.IsDigit(rune(item[0])) || item[0] == '-':
			hosts, err := parseInts("a host of "+flag, item, 0, engine.MaxHosts-1)
			if err != nil {
				return t, err
			}
			for _, id := range hosts {
				t.Hosts = append(t.Hosts, int(id))
			}
		default:
			t.Names = append(t.Names, item)
		}
	}
	if len(t.Hosts) > engine.MaxHosts {
		return t, fmt.Errorf("%s lists more hosts than a model can have", flag)
	}
	return t, nil
}
