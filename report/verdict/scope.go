package verdict

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/model"
)

// Scope says in words which model was checked, and what could happen to it.
func Scope(m *model.Model, s model.Scope) []Fact {
	protocol := m.Name
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(m.Origin.Settings)) {
		settings = append(settings, name+"="+m.Origin.Settings[name])
	}
	if settings != nil {
		protocol += " (" + strings.Join(settings, ", ") + ")"
	}
	if m.Origin.Layer != "" {
		protocol += " over the " + m.Origin.Layer + " layer"
	}
	scope := []string{words.Count(m.Hosts, "host"), "FIFO channels", faults(s.Budgets)}
	if s.Unordered {
		scope[1] = "unordered channels"
	}
	if hasTimers(m) {
		scope = append(scope, upTo(s.Early, "early timer", "no early timers"))
	}
	if m.Lock {
		scope[0] += " with " + requests(s)
		scope = append(scope, s.Grain.String()+" grain")
	}
	return []Fact{{"protocol", protocol}, {"scope", strings.Join(scope, "; ")}}
}

func requests(s model.Scope) string {
	if len(slices.Compact(slices.Clone(s.Requests))) <= 1 {
		if s.RequestsOf(0) == engine.Unlimited {
			return "unlimited requests"
		}
		return words.Count(s.RequestsOf(0), "request") + " each"
	}
	each := make([]string, len(s.Requests))
	for id, n := range s.Requests {
		if each[id] = strconv.Itoa(n); n == engine.Unlimited {
			each[id] = "unlimited"
		}
	}
	return words.And(each) + " requests"
}

func faults(b engine.Budgets) string {
	allowed := []string{upTo(b.Lose, "lost message", ""), upTo(b.Duplicate, "duplicate", ""), upTo(b.Crash, "crash", "")}
	if allowed = slices.DeleteFunc(allowed, func(text string) bool { return text == "" }); len(allowed) == 0 {
		return "no faults"
	}
	return words.And(allowed)
}

func upTo(budget int, noun, none string) string {
	switch budget {
	case 0:
		return none
	case engine.Unlimited:
		return fmt.Sprintf("any number of %s", strings.TrimPrefix(words.Count(2, noun), "2 "))
	}
	return "up to " + words.Count(budget, noun)
}

func hasTimers(m *model.Model) bool {
	for id := range m.Hosts {
		if n, err := m.NewNode(id, 0); err == nil && n.Can(engine.SetsTimers) {
			return true
		}
	}
	return false
}
