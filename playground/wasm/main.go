//go:build js && wasm

// Command wasm is the playground's worker. It gives web/worker.js the function dqAnswer(request, send).
package main

import (
	"syscall/js"

	"dq/playground"
)

// A sender hands each message to a JavaScript function.
type sender struct{ send js.Value }

func (s sender) Write(message []byte) (int, error) {
	s.send.Invoke(string(message))
	return len(message), nil
}

func main() {
	var worker playground.Worker
	js.Global().Set("dqAnswer", js.FuncOf(func(_ js.Value, args []js.Value) any {
		// A function that JavaScript calls must not wait for a timer, which the work may.
		go func() {
			if err := worker.Answer(sender{args[1]}, []byte(args[0].String())); err != nil {
				panic(err)
			}
		}()
		return nil
	}))
	select {}
}
