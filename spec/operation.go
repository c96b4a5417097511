package spec

import (
	"runtime"

	"dq/model"
	"dq/spec/internal/script"
)

// An operationCall is what the text of one call(...) says.
type operationCall struct {
	at        *script.Site
	name      string // "" if it is computed
	arguments []string
	open      bool // it takes more arguments from a dict or a message
}

func (f *file) call(at *script.Site, args, fields arguments) script.Expr {
	if len(args) == 0 {
		at.Failf(`call needs the operation's name first, as in call("put", key="x", value=1)`)
	}
	name, compose := args[0], f.compose(args[1:], fields)
	fixed, _ := name.Fixed.(script.Text)
	written := operationCall{at: at, name: string(fixed), open: len(args) > 1}
	for _, field := range fields {
		written.arguments = append(written.arguments, field.Name)
	}
	f.calls = append(f.calls, written)
	return effect(func(h *host) {
		v := name.Eval(&h.frame)
		text, ok := v.(script.Text)
		if !ok {
			h.frame.Failf(name.At, "an operation's name is text, and this is %s", script.Show(v))
		}
		record := plain(script.Message{Fields: compose(&h.frame), Sender: model.Outside})
		defer h.locateMisuse(at)
		h.report(at).Call(string(text), record)
	})
}

func answer(at *script.Site, args arguments) script.Expr {
	return effect(func(h *host) {
		var result any
		if len(args) > 0 {
			result = plain(h.frame.AsJSON(args[0].At, args[0].Eval(&h.frame)))
		}
		defer h.locateMisuse(at)
		h.report(at).Answer(result)
	})
}

func abandon(at *script.Site, _ arguments) script.Expr {
	return effect(func(h *host) {
		defer h.locateMisuse(at)
		h.report(at).Abandon()
	})
}

// locateMisuse, when deferred, gives a place in the file to the model's refusal, as of an answer with no call.
func (h *host) locateMisuse(at *script.Site) {
	switch r := recover().(type) {
	case nil:
	case *Error, runtime.Error:
		panic(r)
	default:
		h.frame.Failf(at, "%v", r)
	}
}
