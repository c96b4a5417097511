package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dq/model"
)

// circumstances are what the wording of a step needs of the state before it.
type circumstances struct {
	loop      model.Loop
	inFlight  bool
	overtaken []string
	vanished  int
}

// words says what the world's last step did: in full, and briefly for a diagram.
// Whatever a reliable FIFO network would not do is in capitals.
func words(w *model.World, s *Step, about circumstances) (text, caption string) {
	m, e := w.Model, &w.Effects
	text, caption = action(w, s, about)
	if e.Label != "" && e.Label != s.Name && e.Label != "receive "+kindTaken(w, s) {
		text, caption = text+" ("+e.Label+")", e.Label
	}
	if e.Dropped {
		text, caption = text+", DROPS it", "drops it"
	}
	for _, c := range e.Choices {
		if c.Port == 0 {
			text += fmt.Sprintf(", takes choice %d of %d", c.Value+1, c.Of)
		}
	}
	for _, send := range s.Sends {
		text += ", sends " + send.Message + " to " + receivers(m, s.Host, send.To) + via(send.Queue)
	}
	for _, t := range e.Timers {
		if t.Due < 0 {
			text += ", stops " + m.TimerName(t.Timer)
		} else {
			text += ", sets " + m.TimerName(t.Timer)
		}
	}
	if e.Entered && s.Kind != model.EnterMove {
		text, caption = text+", enters the critical section", "enters"
		if s.Kind == model.RequestMove {
			caption = "requests, enters"
		}
	}
	return text, caption
}

func kindTaken(w *model.World, s *Step) string {
	if !s.Kind.TakesMessage() {
		return ""
	}
	return w.Model.MessageKind(w.Taken)
}

func action(w *model.World, s *Step, about circumstances) (text, caption string) {
	m := w.Model
	switch s.Kind {
	case model.StartMove:
		return "starts", ""
	case model.RequestMove:
		return "requests", "requests"
	case model.EnterMove:
		return "enters the critical section", "enters"
	case model.ReleaseMove:
		return "releases", "releases"
	case model.PollMove:
		return poll(m, s.Repeat, about.loop, w.Nodes[s.Host].Loop), "polls"
	case model.TimerMove:
		name := m.TimerName(s.Timer)
		if about.inFlight && s.Tick == nil {
			return "times out EARLY on " + name, name + " fires early"
		}
		return "times out on " + name, name + " fires"
	case model.CrashMove:
		return "CRASHES" + cmp.Or(map[int]string{0: " for good", 1: "; the message to it vanishes"}[about.vanished],
			fmt.Sprintf("; the %d messages to it vanish", about.vanished)), "crashes"
	case model.LoseMove:
		return fmt.Sprintf("LOSES %s from %s to %s%s", s.Message, m.HostName(s.From), m.HostName(s.Host), via(queueName(m, s.Port))), ""
	case model.ReceiveMove, model.DuplicateMove:
		text = "receives " + s.Message + " from " + receivers(m, s.Host, []int{s.From}) + via(queueName(m, s.Port))
		if len(about.overtaken) > 0 {
			text, caption = text+", OVERTAKING "+list(about.overtaken), "overtakes "+list(about.overtaken)
		}
		if s.Kind == model.DuplicateMove {
			text, caption = text+" (DUPLICATED: a copy stays in flight)", "duplicated"
		}
		return text, caption
	}
	return s.Name, s.Name
}

func poll(m *model.Model, repeat int, before, after model.Loop) string {
	switch {
	case repeat > 1:
		return fmt.Sprintf("polls for %d statements", repeat)
	case before.At == model.LoopCompare && after.Waiting:
		return "polls: " + m.HostName(int(before.J)) + " blocks it"
	case before.At == model.LoopCompare:
		return "polls: " + m.HostName(int(before.J)) + " does not block it"
	case before.At == model.LoopIfOther || before.At == model.LoopFor && !before.Waiting:
		return fmt.Sprintf("polls: %s (j=%d)", before.At, before.J)
	}
	return "polls: " + before.At.String()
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
func list(words []string) string {
	const most = 6
	if len(words) > most {
		words = append(slices.Clone(words[:most-1]), fmt.Sprintf("%d more", len(words)-most+1))
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}
