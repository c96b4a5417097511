package script

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

type mistake struct {
	offset  int
	message string
}

func (m *mistake) Error() string { return m.message }

func source(text string) *Source {
	return &Source{Text: text, Mistake: func(offset int, message string) error { return &mistake{offset, message} }}
}

const functions = `
def fib(n):
  "Recursion, with a comprehension that it re-enters."
  return n if n < 2 else sum([fib(n - k) for k in (1, 2)])
def forever(n): return forever(n + 1)
def first(items):
  for item in items:
    if item: return item
`

// run runs code, and returns what it leaves in self.x.
func run(code string) (result Value, err error) {
	defer func() {
		if r := recover(); r != nil {
			m, ok := r.(*mistake)
			if !ok {
				panic(r)
			}
			err = m
		}
	}()
	scope := &Scope{Self: true, Variables: []string{"x"}, Uses: new(Uses)}
	scope.Define(source(functions))
	block := scope.Block(source(code))
	f, rule := &Frame{Variables: NewVariables(1)}, "test"
	f.Load(string(Append(nil, None)))
	f.Begin(&rule, true)
	block(f)
	f.Settle()
	return f.Variable(0), nil
}

// python has code, and what Python leaves in self.x. A long test confirms that.
var python = [][2]string{
	{"i, n = 2, 3\nself.x = [0 <= i < n, 0 <= n < i, not 1 < 3 < 2, 1 < 2 < 3 < 4 == 4, (1 < 3) < 2 < 3]", "[True, False, True, True, True]"},
	{"q = [2, 9]\nself.x = (1 < q.pop(0) < 3, q, 5 < 1 < q.pop(), q)", "(True, [9], False, [9])"},
	{"self.x = [i for i in range(9) if 2 < i <= 4 or 7 < i in (8,)]", "[3, 4, 8]"},
	{"self.x = [self.x is None, self.x is not None, 0 is None, not self.x is None, 1 not in [2] != []]", "[True, False, False, False, True]"},
	{"self.x = (sum(i > 1 for i in range(5)), sum([1, 2], 10), max((a, b) for a, b in [(1, 2), (1, 3)]))", "(3, 13, (1, 3))"},
	{"self.x = [any(1 // i for i in (1, 0)), all(1 // i for i in (2, 0)), any(i for i in ()), all(i for i in ())]", "[True, False, False, True]"},
	{"self.x = [True + True, True == 1, -True, 7 // -2, -7 % 3, 1 / 2, 1_000, pow(2, 40) + 1, 6 & 3 | 8]", "[2, True, -1, -4, 2, 0.5, 1000, 1099511627777, 10]"},
	{"self.x = sorted({3, 1} | {i % 3 for i in range(9)} - {0})", "[1, 2, 3]"},
	{"self.x = {k: v for k, v in zip([1, 2], [[], {}])}", "{1: [], 2: {}}"},
	{`self.x = [len("é is < # {"), "héllo"[1], "héllo"[::-2], [c for c in "ab"], "%d-%s" % (1, "a"), "{}!".format(2)]`, `[10, "é", "olh", ["a", "b"], "1-a", "2!"]`},
	{"a = [0, 1, 2, 3]\nself.x = [a[1:], a[:-1], a[::-1], a[9:], a[-9:2], tuple(a)[1:2], a[-1]]", "[[1, 2, 3], [0, 1, 2], [3, 2, 1, 0], [], [0, 1], (1,), 3]"},
	{"a = [3, 1, 2]\nb = a.copy()\na.sort(key=lambda v: -v)\nb.reverse()\nself.x = [a, b, a.count(1), (5, 6).index(6)]", "[[3, 2, 1], [2, 1, 3], 1, 1]"},
	{"self.x = [min([], default=4), max([[1], [0, 0]], key=len), min(2, 1), max(1, 2, 3), 0 or 5, 2 and 0]", "[4, [0, 0], 1, 3, 5, 0]"},
	{"a = [1]\nb = a\nb += [2]\nb *= 2\ns = {1, 2}\nt = s\nt -= {1}\nt |= {5}\nself.x = [a, sorted(s)]", "[[1, 2, 1, 2], [2, 5]]"},
	{"d = {1: 0, 2: 0}\nfor k in d:\n  d[k] += k\nd.setdefault(3, []).append(4)\nself.x = d", "{1: 1, 2: 2, 3: [4]}"},
	{"n = 0\nself.x = [n is False, n is not False, (n == 0) is True, [] is True, 2 > 1 is True, False is False == n, (1,) is not True]", "[False, True, True, False, False, True, True]"},
	{"ok = True\nok &= 1 < 2\nself.x = [ok, True ^ True, False | True, True & 1]", "[True, False, True, 1]"},
	{"d = {1: 2, 3: 4}\nself.x = [d.keys() == {3, 1}, d.keys() >= {1}, sorted(d.keys() - {1}), list(d.keys()), d.popitem(), d]", "[True, True, [3], [1, 3], (3, 4), {1: 2}]"},
	{"self.x = [None in range(3), 1.5 in range(3), 1.0 in range(3), True in range(3), 3 not in range(3)]", "[False, False, True, True, True]"},
	{`self.x = [sorted({1, 2}.symmetric_difference([3, 3, 1])), list(enumerate("a", start=1)), list(zip([1], "ab"))]`, `[[2, 3], [(1, "a")], [(1, "a")]]`},
	{"a, b = 1, 2\na, b = b, a\n(c, d), e = (a, b), 3\nself.x = [c, d, e]", "[2, 1, 3]"},
	{"self.x = 0\nwhile True:\n  self.x += 1\n  if self.x < 3:\n    continue\n  elif 3 <= self.x < 5:\n    pass\n  else:\n    break", "5"},
	{"self.x = len({i * 1000 for i in range(5000)} | set({str(i): i for i in range(2000)}))", "7000"},
	{"i = 7\nself.x = [[i for i in range(2)], i, fib(10), first([0, 4]), first([])]", "[[0, 1], 7, 55, 4, None]"},
	{"a, self.x = [1, 2, 3], []\nfor i, x in enumerate(a):\n  if i < 2:\n    a[i + 1] += x\n  self.x.append(x)", "[1, 3, 6]"},
	{"a, self.x = [1, 2, 3], []\nfor x in reversed(a):\n  a[0] = 9\n  self.x.append(x)", "[3, 2, 9]"},
	{"a, self.x = [1, 2], []\nfor x in (2 * y for y in a):\n  a[1] = 5\n  self.x.append(x)", "[2, 10]"},
	{"self.x = []\nself.x.extend(y for y in [1, 1, 2] if y not in self.x)", "[1, 2]"},
	{"z = zip([1, 2], [3, 4])\nself.x = [list(z), list(z), 1 in (1 // i for i in (1, 0))]", "[[(1, 3), (2, 4)], [], True]"},
	{"d = {1: [], 2: 0}\nk = d.keys()\nd[3] = 0\nself.x = [len(k), d.items() >= {(2, 0)}, d.items() == dict(d).items(), d.items() == list(d.items()), (1, []) in d.items()]", "[3, True, True, False, True]"},
	{`self.x = [" ab ".strip(""), "éa".find("a"), "éaé".index("é", 1), "ß".upper(), str([1e6, "it's", None, set()]), len({1, True, 1.0})]`, `[" ab ", 1, 2, "SS", "[1000000.0, \"it's\", None, set()]", 1]`},
	{"self.x = [.05, 00.5, 1e-05, 0x0a, 0o17, 000, 1_0.0_1]", "[0.05, 0.5, 1e-05, 10, 15, 0, 10.01]"},
	{"self.x = (1 <  # it's fine\n  2 <\n  3) and \\\n  '''a\n<b<c'''", `"a\n<b<c"`},
}

func TestPython(t *testing.T) {
	for _, c := range python {
		if got, err := run(c[0]); err != nil || Format(got) != c[1] {
			t.Errorf("%s\ngives %v, %v; want %s", c[0], got, err, c[1])
		}
	}
}

// mistakes have ‸ at the place that the error must name.
var mistakes = [][2]string{
	{"y = 2 ‸** 3", "write pow(x, y)"},
	{`y = ‸f"{1}"`, ".format"},
	{"‸del y[0]", "pop"},
	{"‸assert 1", "fail"},
	{"a = b ‸= 0", "a, b = 0, 0"},
	{"y = [‸*range(2)]", "no unpacking"},
	{"y = 1 ‸is 2", "only with None"},
	{"y = 1 is ‸True + 1", "only with None"},
	{"y = 1 ‸&& 2", "write and"},
	{"y = (z ‸:= 1)", "line of its own"},
	{"y = ‸(1", "never closed"},
	{"y = ‸'a", "closing quote"},
	{"‸print(1)", "traces and logs"},
	{"y = ‸lenn([])", `did you mean "len"?`},
	{"[].‸apend(1)", `did you mean "append"?`},
	{"y = ‸lambda: 1", "only be the key"},
	{"‸def f(): pass", "under the key functions"},
	{"‸break", "not in a loop"},
	{"‸self.x == 1", "not used"},
	{"‸x += 1", `did you mean "self.x"?`},
	{"y = ‸fib(1, 2)", "takes 1 argument"},
	{"y = 'é' and 0 < 1 < 2 is not None and sum(i for i in {1}) and ‸nothing", `unknown name "nothing"`},
	{"if 0: y = 1\nself.x = ‸y", "has not been given a value"},
	{"y = None ‸< 1", "cannot compare None < int"},
	{"y = [1]‸[1]", "index 1 is out of range"},
	{"y = {}‸[(1, 2)]", "no key (1, 2)"},
	{"‸a, b = [1]", "cannot be unpacked"},
	{"y = ‸{[1]: 2}", "must be a number, text or tuple"},
	{"y = ‸99999999999999999999", "64 bits"},
	{"y = 1 ‸<< 63", "64 bits"},
	{"y = [0] ‸* 1000000000", "over 1000000 items"},
	{"y = 'x'\nwhile True: y ‸+= y", "over 1000000 items"},
	{"y = ‸list(range(1000000000))", "over 1000000 items"},
	{"y = ('x' * 99999).‸replace('x', 'x' * 99999)", "over 1000000 items"},
	{"y = [0] * 9999\ny = [y] * 99\ny = [y] * 99\ny = ‸str(y)", "over 1000000 items"},
	{"y = set()\nfor i in range(900000): y.‸add(-i)", "operations"},
	{"y = ‸(i for i in [1])", "a generator must go straight into"},
	{"y = enumerate(‸(i for i in [1]))", "a generator must go straight into"},
	{"y = {}.values() ‸== []", "equals nothing but itself"},
	{`y = ‸float("nan")`, "not a number"},
	{"y = ‸random.randint(1, 6)", "write choose(6)"},
	{`y = "%5d" ‸% 1`, "no width"},
	{"y = " + strings.Repeat("(", 63) + "‸(1" + strings.Repeat(")", 64), "nested more than 64"},
	{"y = ‸1" + strings.Repeat("+1", 999), "operators deep"},
}

func TestMistakes(t *testing.T) {
	for _, c := range mistakes {
		before, after, _ := strings.Cut(c[0], "‸")
		_, err := run(before + after)
		if m, ok := errors.AsType[*mistake](err); !ok || m.offset != len(before) || !strings.Contains(m.message, c[1]) {
			t.Errorf("%.80s\ngives %#v; want %q at %d", c[0], err, c[1], len(before))
		}
	}
	if _, err := run("forever(0)"); !strings.Contains(fmt.Sprint(err), "calls are nested more than 64") {
		t.Errorf("endless recursion gives %v", err)
	}
}

// FuzzCode checks that any text gives a mistake within it, or a value that survives being stored.
func FuzzCode(f *testing.F) {
	for _, c := range append(python, mistakes[:29]...) {
		f.Add(strings.Replace(c[0], "‸", "", 1))
	}
	f.Fuzz(func(t *testing.T, code string) {
		v, err := run(code)
		if m, ok := errors.AsType[*mistake](err); ok {
			if m.offset < 0 || m.offset > len(code) {
				t.Fatalf("%v at %d, outside the code", err, m.offset)
			}
			return
		}
		data := string(Append(nil, v))
		if !IsEncoding(data) || Skip(data+"rest") != "rest" {
			t.Fatalf("%s does not survive as %q", Format(v), data)
		}
	})
}

// FuzzIsEncoding checks that whatever passes for an encoding can be decoded, shown and skipped.
func FuzzIsEncoding(f *testing.F) {
	v, _ := run(`self.x = [{(1, "a"): {2.5, None}}, True, -300]`)
	whole := string(Append(nil, Tuple{v, Message{"\x01k\x02\x03\x02", 1}}))
	if !IsEncoding(whole) {
		f.Fatal("a value is refused")
	}
	for i := range whole {
		if IsEncoding(whole[:i]) {
			f.Errorf("its first %d bytes pass for a value", i)
		}
		f.Add(whole[:i] + "\x09" + whole[i+1:])
	}
	f.Fuzz(func(t *testing.T, data string) {
		if IsEncoding(data) {
			v, rest := Decode(data)
			if rest != "" || Skip(data) != "" || Format(v) == "" {
				t.Fatalf("%q passes", data)
			}
		}
	})
}
