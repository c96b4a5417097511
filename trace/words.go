package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/model"
)

// circumstances are what the wording of a step needs of the state before it.
type circumstances struct {
	loop      engine.Loop
	inFlight  bool
	overtaken []string
	vanished  int
}

// word says what the world's last step did: in full, and briefly for a diagram.
// Whatever a reliable FIFO network would not do is in capitals.
func (s *Step) word(w *engine.World, about circumstances) {
	m, e := w.Model, &w.Effects
	s.Text, s.caption = s.action(w, about)
	var clauses []string
	say := func(clause, brief string) {
		clauses, s.caption = append(clauses, clause), s.caption+brief
	}
	if len(about.overtaken) > 0 {
		say("OVERTAKING "+list(about.overtaken), " overtakes")
	}
	if s.Kind == engine.DuplicateMove {
		say("DUPLICATED (a copy stays in flight)", ", duplicated")
	}
	if e.Dropped {
		say("DROPS it", ", dropped")
	}
	s.marked = len(clauses) > 0 || s.Kind.Class() == engine.FaultClass || s.early(about)
	if e.Label != "" && e.Label != s.Name && (!s.Kind.TakesMessage() || e.Label != "receive "+m.MessageKind(w.Taken)) {
		if s.Kind.TakesMessage() {
			s.caption += ": " + e.Label
		} else {
			s.caption = e.Label
		}
		if s.Name != "" && s.Name == e.Lane {
			s.Text = e.Label // the lane already shows the name
		} else {
			s.Text += " (" + e.Label + ")"
		}
	}
	for _, c := range e.Choices {
		if c.Port == 0 {
			say(fmt.Sprintf("takes choice %d of %d", c.Value+1, c.Of), "")
		}
	}
	for _, send := range s.Sends {
		say("sends "+send.Message+" to "+receivers(m, s.Host, send.To)+via(send.Queue), "")
	}
	for _, t := range e.Timers {
		if t.Due < 0 {
			say("stops "+timerName(m, t.Timer), "")
		} else {
			say("sets "+timerName(m, t.Timer), "")
		}
	}
	if e.Entered && s.Kind != engine.EnterMove {
		say("enters the critical section", ", enters")
	}
	switch s.sequel = strings.Join(clauses, ", "); {
	case s.sequel != "" && s.Name != "": // the name of an own step need not be a verb
		s.Text += ": " + s.sequel
	case s.sequel != "":
		s.Text += ", " + s.sequel
	}
}

// early reports whether a timer fired before the network was empty, which only the checker counts.
func (s *Step) early(about circumstances) bool {
	return s.Kind == engine.TimerMove && about.inFlight && s.Tick == nil
}

func (s *Step) action(w *engine.World, about circumstances) (text, caption string) {
	m := w.Model
	switch s.Kind {
	case engine.StartMove:
		return "starts", ""
	case engine.RequestMove:
		return "requests", "requests"
	case engine.EnterMove:
		return "enters the critical section", "enters"
	case engine.ReleaseMove:
		return "releases", "releases"
	case engine.PollMove:
		return poll(m, s.Repeat, about.loop, w.Nodes[s.Host].Loop), "polls"
	case engine.TimerMove:
		name := timerName(m, s.Timer)
		if s.early(about) {
			return "times out EARLY on " + name, name + " fires early"
		}
		return "times out on " + name, name + " fires"
	case engine.CrashMove:
		return "CRASHES" + cmp.Or(map[int]string{0: " for good", 1: "; the message to it vanishes"}[about.vanished],
			fmt.Sprintf("; the %d messages to it vanish", about.vanished)), "crashes"
	case engine.LoseMove:
		return fmt.Sprintf("LOSES %s from %s to %s%s", s.Message, m.HostName(s.From), m.HostName(s.Host), via(queueName(m, s.Port))),
			clip(s.Message, longestCaption) + " is lost"
	case engine.ReceiveMove, engine.DuplicateMove:
		return "receives " + s.Message + " from " + receivers(m, s.Host, []int{s.From}) + via(queueName(m, s.Port)), clip(s.Message, longestCaption)
	}
	return s.Name, s.Name
}

func poll(m *model.Model, repeat int, before, after engine.Loop) string {
	switch {
	case repeat > 1:
		return fmt.Sprintf("polls for %d statements", repeat)
	case before.At == engine.LoopCompare && after.Waiting:
		return "polls: " + m.HostName(int(before.J)) + " blocks it"
	case before.At == engine.LoopCompare:
		return "polls: " + m.HostName(int(before.J)) + " does not block it"
	case before.At == engine.LoopIfOther || before.At == engine.LoopFor && !before.Waiting:
		return fmt.Sprintf("polls: %s (j=%d)", before.At, before.J)
	}
	return "polls: " + before.At.String()
}

// timerName makes sure that a timer is called one.
func timerName(m *model.Model, timer int) string {
	if name := m.TimerName(timer); strings.Contains(name, "timer") {
		return name
	}
	return "timer " + m.TimerName(timer)
}

func queueName(m *model.Model, port int) string {
	if port == 0 {
		return ""
	}
	return m.Queues[port-1].Name
}

func via(queue string) string {
	if queue == "" {
		return ""
	}
	return " via " + queue
}

func receivers(m *model.Model, sender int, to []int) string {
	distinct := len(slices.Compact(slices.Sorted(slices.Values(to))))
	if len(to) > 1 && len(to) == distinct && distinct == m.Hosts-1 && !slices.Contains(to, sender) {
		return "all others"
	}
	names := make([]string, len(to))
	for i, id := range to {
		if names[i] = m.HostName(id); id == sender {
			names[i] = "itself"
		}
	}
	return list(names)
}

// list joins words as a sentence would, and counts those beyond the first few.
func list(items []string) string {
	const most = 6
	if len(items) > most {
		items = append(slices.Clone(items[:most-1]), fmt.Sprintf("%d more", len(items)-most+1))
	}
	return words.And(items)
}
