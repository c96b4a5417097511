//go:build long

package script

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"dq/internal/testenv"
)

// randomExpression mixes the forms that are rewritten, with no brackets to settle their precedence.
func randomExpression(r *rand.Rand, depth int) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	if depth == 0 {
		return pick("0", "1", "2", "3", "i", "-i", "True", "False")
	}
	form := pick("@ < @", "@ <= @ < @", "@ == @ != @", "@ > @ >= @ == @", "(not @)", "(not @ < @ < @)", "@ and @", "@ or @", "(@)",
		"(@ if (@) else @)", "@ + @", "@ * @", "@ - @", "(@) // 2", "(@) % 3", "(@ is None)", "(@ is True)", "(@ is not False)", "((@) & (@))", "(@ is not None)", "(@ < @ in (1, 2))", "(@ not in [@, 2] != 1)", "len({int(@), 2})",
		"sum(@ for i in range(3))", "any(@ for i in (0, 2) if 0 < i < (@))", "all(@ for _, i in [(1, 2)])", "max(@, @)", "[@, @][-1]", "{0: @}[0]", "((1, @) < (1, @))", "(@ in [@])")
	for strings.Contains(form, "@") {
		form = strings.Replace(form, "@", randomExpression(r, r.IntN(depth)), 1)
	}
	return form
}

func TestAgreesWithPython(t *testing.T) {
	var programs []string
	for _, c := range python {
		programs = append(programs, c[0])
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		programs = append(programs, "i = 1\nself.x = "+randomExpression(r, 4))
	}
	input, _ := json.Marshal(programs)
	cmd := exec.Command(testenv.Need(t, "python3"), "-W", "ignore", "-X", "utf8", "-c", functions+`
import json, sys, types
for code in json.load(sys.stdin):
  self = types.SimpleNamespace(x=None)
  exec(code, dict(globals()))
  print(repr(self.x).replace("'", '"'))
`)
	cmd.Stdin = strings.NewReader(string(input))
	output, err := cmd.CombinedOutput()
	answers := strings.Split(strings.TrimSpace(string(output)), "\n")
	if err != nil || len(answers) != len(programs) {
		t.Fatalf("%v: %s", err, output[max(len(output)-500, 0):])
	}
	failures := 0
	for i, code := range programs {
		if got, err := run(code); fmt.Sprint(got) != answers[i] {
			t.Errorf("%s\ngives %v, %v; Python gives %s", code, got, err, answers[i])
			if failures++; failures == 10 {
				return
			}
		}
	}
}
