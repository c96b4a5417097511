//go:build long

package script

import (
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"dq/internal/testenv"
)

// grammar gives the forms of each kind of thing, in which @KIND stands for another. The first
// forms of a kind, up to the one that is "", are those that end a derivation.
//
// Nothing depends on the order of a dict or a set, which is a stated difference from Python.
var grammar = map[string][]string{
	// These mix the forms that are rewritten, with no brackets to settle their precedence.
	"bare": {
		"0", "1", "2", "3", "i", "-i", "True", "False", "",
		"@bare < @bare", "@bare <= @bare < @bare", "@bare == @bare != @bare", "@bare > @bare >= @bare == @bare", "(not @bare)",
		"(not @bare < @bare < @bare)", "@bare and @bare", "@bare or @bare", "(@bare)", "(@bare if (@bare) else @bare)", "@bare + @bare",
		"@bare * @bare", "@bare - @bare", "(@bare) // 2", "(@bare) % 3", "(@bare is None)", "(@bare is True)", "(@bare is not False)",
		"@bare & @bare", "@bare | @bare ^ @bare", "(@bare is not None)", "(@bare < @bare in (1, 2))", "(@bare not in [@bare, 2] != 1)",
		"len({@bare, 2})", "sum(@bare for i in range(3))", "any(@bare for i in (0, 2) if 0 < i < (@bare))", "((1, @bare) < (1, @bare))",
	},
	"int": {
		"0", "1", "2", "3", "-1", "-2", "7", "i", "j", "",
		"(@int + @int)", "(@int - @int)", "(@int * @int)", "(@int // (@int or 2))", "(@int % (@int or -3))", "(@int << 2)", "(@int >> 1)", "~@int",
		"(@int ^ @int)", "(@int + @bool)", "abs(@int)", "pow(@int, 2)", "int(@float)", "int(str(@int))", "len(@list)", "len(@text)", "len(@set)",
		"len(@dict.items())", "sum(@items)", "sum(@set, @int)", "sum(@dict.values())", "max(@int, @int)", "min(@items, default=@int)",
		"max(@list + [0], key=abs)", "min(@int, @int, @int, key=lambda v: v % 3)", "(@list + [1, 2])[@int % 3 - 1]", "@list[@int]", "@dict.get(@int, @int)",
		"@list.count(@int)", "(@list + [1]).index(1, @int)", "@text.find(@text)", "@text.find(@text, @int, @int)", "@text.count(@text)",
		"ord((@text + 'x')[0])", "(@int if @bool else @int)", "fib(@int % 5)", "@range[0]", "d.pop(@int, 0)", "d.setdefault(@int, @int)", "(a or [0]).pop()",
	},
	"float": {
		"0.5", "-2.25", "1e6", "1e16", "1e-5", "3.0", "0.1", "",
		"(@int / (@int or 3))", "(@float + @int)", "(@float * @float)", "(@float // (@float or 1))", "(@float % (@int or 2))", "(@int - @float)",
		"float(@int)", "abs(@float)", "float(str(@float))", "(-@float)",
	},
	"bool": {
		"True", "False", "(i < j)", "",
		"(@int < @int <= @int)", "(@int == @float)", "(@float >= @int)", "(@list < @list)", "(@tuple >= @tuple)", "(@text < @text)", "(@any == @any)",
		"(@set <= @set)", "(@set > @set)", "(@int in @items)", "(@any in @list)", "(@int not in @set)", "(@bool in @dict)", "(@text in @text)",
		"(@float in @range)", "(@dict.items() <= @dict.items())", "(@dict.items() == @dict.items())", "(@dict.keys() == @set)",
		"((@int, @int) in @dict.items())", "(@int in @dict.values())", "(@dict.items() == sorted(@dict.items()))", "(@range == @range)",
		"any(@bool for i in @items)", "all(@bool for i in @items for j in @items if @bool)", "all(@items)", "bool(@any)", "(not @any)",
		"@text.startswith(@text)", "@text.endswith((@text, 'b'))", "@text.isdigit()", "@set.issubset(@items)", "@set.issuperset(@list)", "(@bool & @bool)",
	},
	"text": {
		`"a"`, `""`, `" é b "`, `"a,ß,,É"`, `"12"`, `"it's"`, `"日本\n"`, "t", "",
		"(@text + @text)", "(@text * (@int % 3))", "@text[@int:@int]", "@text[::(@int or -1)]", "(@text + 'é')[-1]", "@text.strip()", "@text.strip(@text)",
		"@text.upper()", "@text.lower()", "@text.replace(@text, @text)", "@text.replace(@text, @text, @int)", "@text.join(@text.split())",
		"'|'.join(@text.split(@text or ',', @int))", "'|'.join(@text.split(None, @int))", "''.join(reversed(@text))", "'-'.join(c + c for c in @text)",
		"str(@shown)", "('%s %r' % (@shown, @shown))", "('%d%% %.2f %g %x %e' % (@float, @float, @float, @int, @int))",
		"'{} {{{!r}}} {k}'.format(@shown, @text, k=@int)", "'{1}{0}'.format(@int, @text)", "chr(97 + @int % 200)", "max(@text + 'a')",
	},
	"list": {
		"a", "b", "[]", "[1, 0, 2]", "",
		"[@int, @int]", "(@list + @list)", "(@list * (@int % 3))", "@list[@int:]", "@list[:@int]", "@list[@int:@int:(@int or 2)]", "@list[::-1]", "list(@items)",
		"sorted(@set)", "sorted(@dict)", "sorted(@dict.values())", "sorted(@items, key=lambda v: v % 2, reverse=@bool)", "@list.copy()", "n[@int % 2]",
		"[@int for i in @items]", "[@int for i in @items if @bool for j in range(i % 3)]", "[i * j for i, j in @pairs]", "(@list or @list)",
	},
	"tuple": {"()", "(1, 2)", "(i,)", "", "(@int, @int)", "tuple(@items)", "(@tuple + @tuple)", "@tuple[@int:@int]", "(2 * @tuple)", "max(@pairs, default=())"},
	"range": {"range(3)", "range(i % 4)", "", "range(@int % 5, @int % 7)", "range(@int % 9, @int % 5 - 2, @int or -2)", "@range[@int:]", "@range[::(@int or -1)]"},
	"items": {"a", "b", "(2, 1)", "", "@list", "@tuple", "@range", "reversed(@list)", "reversed(@range)", "(@int for j in @items if @bool)", "(i + j for i, j in @pairs)"},
	"pairs": {"enumerate(a)", "zip(a, b)", "", "enumerate(@items, @int)", "enumerate(@items, start=@int)", "zip(@items, @items)", "sorted(@dict.items())"},
	"set": {
		"s", "set()", "{1, 2}", "",
		"{@int, @int}", "set(@items)", "{@int for i in @items}", "(@set | @set)", "(@set & @set)", "(@set - @set)", "(@set ^ @set)", "@set.union(@items, @list)",
		"@set.intersection(@list)", "@set.difference(@items)", "@set.symmetric_difference(@list)", "(@dict.keys() & @set)", "(@dict.keys() - @list)", "@set.copy()",
	},
	"dict":  {"d", "{}", "{2: 1, 0: 3}", "", "{@int: @int, @int: @int}", "{@int: @int for i in @items}", "dict(@pairs)", "(@dict | @dict)", "@dict.copy()", "dict(@dict)"},
	"shown": {"None", "i", "", "@int", "@float", "@bool", "@text", "@list", "@tuple", "[@text, (@float,)]", "{@text: @list}"},
	"any":   {"None", "1", "", "@shown", "@set", "@dict", "(@dict.items() - @dict.items())"},
	"statement": {
		"i += 1", "a.append(j)", "b = a", "a.reverse()", "out.append(i)", "n.append(a)", "",
		"i = @int", "j = @int", "i, j = j, @int", "i, j = (v for v in (@int, @int))", "t = @text[:9]", "a = @list[:6]", "b = @list", "s = @set", "d = @dict",
		"a += @list[:2]", "b *= @int % 3", "a.extend(v for v in @tuple if v not in a)", "a.insert(@int, @int)", "a.sort(key=lambda v: v % 3, reverse=@bool)",
		"if a: a[@int % len(a)] += @int", "if b: b[-1] = @int", "if b: b.pop(@int % len(b))", "if 1 in a: a.remove(1)", "b.clear()", "n[@int % 2] = @list",
		"n[0].append(@int)", "n[1] += [@int]", "s.add(@int)", "s.discard(@int)", "s.update(@items)", "s |= @set", "s -= @set", "s &= @set", "s ^= @set",
		"d[@int] = @int", "d.update(@pairs)", "d |= @dict", "for k, v in d.items(): d[k] = v + 1", "out.append(@any)", "out.append(@bare)",
		"if @bool:\n@block\nelif @bool:\n@block\nelse:\n@block",
		"for i in @items:\n  fuel -= 1\n  if fuel < 0: break\n@block", "for i, j in @pairs:\n  fuel -= 1\n  if fuel < 0: break\n  if @bool: continue\n@block",
		"while fuel > 0 and @bool:\n  fuel -= 1\n@block",
	},
}

var kindPattern = regexp.MustCompile(`@[a-z]+`)

func derive(r *rand.Rand, kind string, depth int) string {
	if kind == "block" {
		return "  " + strings.ReplaceAll(derive(r, "statement", depth)+"\n"+derive(r, "statement", depth), "\n", "\n  ")
	}
	last, all := grammar[kind], grammar[kind]
	for i, form := range all {
		if form == "" {
			last, all = all[:i], all[i+1:]
			break
		}
	}
	if depth == 0 {
		all = last
	}
	return kindPattern.ReplaceAllStringFunc(all[r.IntN(len(all))], func(inner string) string { return derive(r, inner[1:], r.IntN(depth)) })
}

func randomProgram(r *rand.Rand) string {
	lines := []string{`i, j, t, a, b, s, d, n, out, fuel = 1, 2, "xé", [3, 1, 2], [0, 5], {0, 3}, {1: 2}, [[], [4]], [], 12`}
	for range 4 {
		lines = append(lines, derive(r, "statement", 4))
	}
	lines = append(lines, "out.append("+derive(r, "any", 5)+")", "out.append("+derive(r, "bare", 4)+")", "self.x = [i, j, t, a, b, s, d, n, out]")
	return strings.Join(lines, "\n")
}

// referee prints what each program leaves in self.x, with dicts and sets in order, or that it failed.
const referee = functions + `
import json, sys, types
def show(v):
  if isinstance(v, set): return "{" + ", ".join(map(show, sorted(v))) + "}" if v else "set()"
  if isinstance(v, dict): return "{" + ", ".join(show(k) + ": " + show(v[k]) for k in sorted(v)) + "}"
  if isinstance(v, list): return "[" + ", ".join(map(show, v)) + "]"
  return repr(v)
for code in json.load(sys.stdin):
  self = types.SimpleNamespace(x=None)
  try:
    exec(code, dict(globals()))
    print(show(self.x))
  except Exception:
    print("failed")
`

// TestAgreesWithPython wants each program to give Python's result, or to fail where Python does, or to pass a stated limit.
func TestAgreesWithPython(t *testing.T) {
	var programs []string
	for _, c := range python {
		programs = append(programs, c[0])
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 5_000 {
		programs = append(programs, randomProgram(r))
	}
	var withinLimits, ours []string
	var failed int
	for _, code := range programs {
		v, err := run(code)
		switch where := "test"; {
		case err == nil:
			ours = append(ours, (&Frame{Rule: &where}).repr(nil, v))
		case strings.Contains(err.Error(), "64 bits") || strings.Contains(err.Error(), " over "):
			continue
		default:
			ours = append(ours, "failed: "+err.Error())
			failed++
		}
		withinLimits = append(withinLimits, code)
	}
	t.Logf("of %d programs, %d are within the limits, and %d of those fail", len(programs), len(withinLimits), failed)
	if len(withinLimits)-failed < len(programs)*8/10 {
		t.Error("too few programs run to their end")
	}
	differences := 0
	for i, theirs := range runInPython(t, withinLimits) {
		if ours[i] != theirs && (theirs != "failed" || !strings.HasPrefix(ours[i], "failed")) {
			t.Errorf("%s\n  ours: %s\nPython: %s", withinLimits[i], ours[i], theirs)
			differences++
		}
		if differences == 5 {
			return
		}
	}
}

func runInPython(t *testing.T, programs []string) []string {
	input, _ := json.Marshal(programs)
	cmd := exec.Command(testenv.Need(t, "python3"), "-W", "ignore", "-X", "utf8", "-c", referee)
	cmd.Stdin = strings.NewReader(string(input))
	output, err := cmd.CombinedOutput()
	answers := strings.Split(strings.TrimSpace(string(output)), "\n")
	if err != nil || len(answers) != len(programs) {
		t.Fatalf("%v: %s", err, output[max(len(output)-500, 0):])
	}
	return answers
}
