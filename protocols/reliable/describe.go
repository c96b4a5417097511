package reliable

import (
	"fmt"

	"dq/model"
)

// kindOf counts a resent message under its own kind.
func kindOf(inner *model.Model, f frame) string {
	if f.confirm {
		return "confirm"
	}
	return inner.MessageKind(f.payload.Message)
}

func text(inner *model.Model, f frame) string {
	if f.confirm {
		return fmt.Sprintf("confirm #%d", f.seq)
	}
	return fmt.Sprintf("%s #%d", inner.MessageText(f.payload.Message), f.seq)
}

// Variables shows the frames in the layer's care. Its counters show in their numbers.
func (l *layer) Variables() []model.Variable {
	unconfirmed, early := []any{}, []any{}
	for _, k := range l.links {
		peer := l.inner.HostName(k.peer)
		for _, f := range k.unconfirmed {
			unconfirmed = append(unconfirmed, model.Symbol(fmt.Sprintf("#%d to %s", f.seq, peer)))
		}
		for _, f := range k.early {
			early = append(early, model.Symbol(text(l.inner, f)+" from "+peer))
		}
	}
	return []model.Variable{{Name: "reliable.unconfirmed", Value: unconfirmed}, {Name: "reliable.early", Value: early}}
}
