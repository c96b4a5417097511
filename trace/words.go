package trace

import (
	"fmt"
	"slices"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/model"
)

// wording is what diagrams say of a step, where arrows show the senders and receivers.
type wording struct {
	caption string // Step.Text in brief
	sequel  string // what Step.Text says after the receipt of a message
	marked  bool
}

// word says what the world's last step did. Whatever a normal run would not do is in capitals.
func (s *Step) word(w *engine.World, before circumstances) {
	before.early = before.early && s.Tick == nil // only the checker counts early timers
	s.Text, s.caption = s.action(w, before)
	marks := s.marks(w, before)
	class := s.Kind.Class()
	s.marked = len(marks) > 0 || before.early || class == engine.FaultClass || class == engine.RecoveryClass
	s.addLabel(w)
	s.sequel = strings.Join(append(marks, s.deeds(w, before)...), ", ")
	switch {
	case s.sequel != "" && s.Name != "": // the name of an own step need not be a verb
		s.Text += ": " + s.sequel
	case s.sequel != "":
		s.Text += ", " + s.sequel
	}
}

// marks lists what is odd about the receipt of a message, and adds it to the caption.
func (s *Step) marks(w *engine.World, before circumstances) (clauses []string) {
	say := func(clause, brief string) {
		clauses, s.caption = append(clauses, clause), s.caption+brief
	}
	if before.place < 0 {
		say("REPEATED (it has arrived before)", " again")
	}
	switch older := before.overtaken; {
	case older != nil && w.Scope.Any: // where most of them never arrive, and their text would only distract
		say("OVERTAKING "+words.Count(len(older), "older message"), " overtakes")
	case older != nil:
		say("OVERTAKING "+list(older), " overtakes")
	}
	if s.Kind == engine.DuplicateMove {
		say("DUPLICATED (a copy stays in flight)", ", duplicated")
	}
	if w.Effects.Dropped {
		say("DROPS it", ", dropped")
	}
	return clauses
}

// addLabel adds the model's own name for the step, unless that says nothing new.
func (s *Step) addLabel(w *engine.World) {
	e := &w.Effects
	if e.Label == "" || e.Label == s.Name || s.Kind.TakesMessage() && e.Label == "receive "+w.Model.MessageKind(w.Taken) {
		return
	}
	if s.Kind.TakesMessage() || s.Kind == engine.UpMove {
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

// deeds lists what the host's code did.
func (s *Step) deeds(w *engine.World, before circumstances) (clauses []string) {
	m, e := w.Model, &w.Effects
	for _, c := range e.Choices {
		if c.Port == 0 && s.Notices == nil { // a notice says better what was chosen
			clauses = append(clauses, fmt.Sprintf("takes choice %d of %d", c.Value+1, c.Of))
		}
	}
	clauses = append(clauses, s.Notices...)
	for _, send := range s.Sends {
		clauses = append(clauses, "sends "+send.Message+" to "+receivers(m, s.Host, send.To)+via(send.Queue))
	}
	for i, t := range e.Timers {
		sameTimer := func(later engine.TimerChange) bool { return later.Timer == t.Timer }
		wasSet := slices.Contains(before.timers, t.Timer) && (s.Kind != engine.TimerMove || s.Timer != t.Timer)
		if counts := t.Due >= 0 || wasSet; counts && !slices.ContainsFunc(e.Timers[i+1:], sameTimer) {
			clauses = append(clauses, timerChange(w, t))
		}
	}
	if e.Entered && s.Kind != engine.EnterMove {
		clauses = append(clauses, "enters the critical section")
		s.caption += ", enters"
	}
	return clauses
}

// timerChange gives a timer's length only where the checker keeps time, since elsewhere it explains nothing.
func timerChange(w *engine.World, t engine.TimerChange) string {
	name := timerName(w.Model, t.Timer)
	switch {
	case t.Due < 0:
		return "stops " + name
	case !w.Scope.Timed:
		return "sets " + name
	case t.Least < t.Most:
		return fmt.Sprintf("sets %s for %s to %s", name, words.Commas(t.Least), words.Count(t.Most, "tick"))
	}
	return "sets " + name + " for " + words.Count(t.Most, "tick")
}

func (s *Step) action(w *engine.World, before circumstances) (text, caption string) {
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
		return poll(m, s.Repeat, before.loop, w.Nodes[s.Host].Loop), "polls"
	case engine.TimerMove:
		name := timerName(m, s.Timer)
		if before.early {
			return "times out EARLY on " + name, name + " fires early"
		}
		return "times out on " + name, name + " fires"
	case engine.ReceiveMove, engine.DuplicateMove:
		return "receives " + s.Message + " from " + receivers(m, s.Host, []int{s.From}) + via(queueName(m, s.Port)), Clip(s.Message, longestCaption)
	case engine.LoseMove, engine.MissMove:
		return s.loss(m, before), Clip(s.Message, longestCaption) + " is lost"
	case engine.CrashMove:
		return "CRASHES" + vanishing(before.vanishing), "crashes"
	case engine.DownMove:
		return "GOES DOWN" + forgetting(s.Changes), "goes down"
	case engine.UpMove:
		return "RESTARTS", "restarts"
	case engine.PauseMove:
		return "PAUSES, so that its timers may fire late", "pauses"
	case engine.SplitMove:
		return "SPLITS " + Sides(w), "network splits"
	case engine.HealMove:
		return "HEALS", "network heals"
	}
	return s.Name, s.Name
}

func (s *Step) loss(m *model.Model, before circumstances) string {
	text := fmt.Sprintf("LOSES %s from %s to %s%s", s.Message, m.HostName(s.From), m.HostName(s.Host), via(queueName(m, s.Port)))
	switch {
	case s.Kind == engine.LoseMove:
		return text
	case before.phase == engine.Down:
		return text + ", which is down"
	}
	return text + ", across the split"
}

func vanishing(messages int) string {
	switch messages {
	case 0:
		return " for good"
	case 1:
		return "; the message to it vanishes"
	}
	return fmt.Sprintf("; the %d messages to it vanish", messages)
}

// forgetting names the variables that a host loses by going down.
func forgetting(changes []Change) string {
	var names []string
	for _, c := range changes {
		name, _, _ := strings.Cut(strings.ReplaceAll(c.Name, "[", "."), ".")
		names = append(names, name)
	}
	if names == nil {
		return ""
	}
	return ", forgets " + list(slices.Compact(names))
}

// Sides names the two sides of a world that is split, as in "a and b from c".
func Sides(w *engine.World) string {
	var near, far []string
	for id := range w.Nodes {
		if w.Separates(0, id) {
			far = append(far, w.Model.HostName(id))
		} else {
			near = append(near, w.Model.HostName(id))
		}
	}
	return list(near) + " from " + list(far)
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
		names[i] = m.HostName(id)
		if id == sender {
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
