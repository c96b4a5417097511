package smt

import (
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"(a (b c) ()) ; d (\ne", "(", ")", `"`, "(define-fun f ((x Int)) Int (f x))", "(declare-datatype T ((A (x)) ()))"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		exprs, err := Parse(text)
		if err != nil {
			return
		}
		printed := Expr{List: exprs}.String()
		if again, err := Parse(printed); err != nil || len(again) != 1 || again[0].String() != printed {
			t.Fatalf("%s reads back as %v, %v", printed, again, err)
		}
		if theory, err := Read(text); err == nil {
			if _, err := Parse(theory.Script(exprs...)); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestReadRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"(assert false)": "(assert false) is not a supported",
		"(declare-const x Int) (declare-const x Int)": "of a new name",
		"(define-fun f (x) Int 1)":                    "not a supported",
		"(declare-const x Int":                        "(declare-const x Int) is never closed",
		"(declare-const x Int))":                      "closes nothing",
		"(declare-const |x;| Int)":                    "quoted symbols",
	} {
		if _, err := Read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestScriptHasWhatIsNeededInOrder(t *testing.T) {
	theory, err := Read("(declare-const x Int) (declare-const unused Int) (define-fun f () Int x) (define-fun g () Int 2)")
	if err != nil {
		t.Fatal(err)
	}
	x, _ := theory.Func("x")
	got := theory.With(x.Define("x", Atom("g"))).Script(Apply("=", Atom("f"), Int(-1)))
	want := "(define-fun g () Int 2)\n(define-fun x () Int g)\n(define-fun f () Int x)\n(assert (= f (- 1)))\n(check-sat)\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

// squares is a model whose one declared function squares, and whose sorts hold 0 to 3.
type squares struct{}

func (squares) Function(string) func([]Value) Value {
	return func(args []Value) Value { return args[0] * args[0] }
}

func (squares) Range(string) (first, last Value) { return 0, 3 }

func TestEvaluate(t *testing.T) {
	theory, err := Read(`
		(declare-datatype Box ((Empty) (Full (left Int) (right Int))))
		(declare-fun square (Int) Int)
		(define-fun minus ((a Int) (b Int)) Int (- a b))
		(define-fun pick ((a Int) (c Bool)) Int (ite c a 0))
		(define-fun root ((n Int)) Int (pick 7 (exists ((i Int)) (= (square i) n))))`)
	if err != nil {
		t.Fatal(err)
	}
	ev := NewEvaluator(theory, squares{})
	for text, want := range map[string]Value{
		"(minus (minus 9 1) (minus 5 (square 2)))": 7,
		"(root 9)": 7,
		"(root 7)": 0,
		"(forall ((i Int)) (exists ((j Int)) (= (+ i j) 3)))": 1,
		"(forall ((i Int) (j Int)) (< (+ i j) 6))":            0,
		"(right (Full 1 (- 2)))":                              -2,
		"(= (Full 1 2) (Full 1 (+ 1 1)))":                     1,
		"(=> ((_ is Full) Empty) (> (left Empty) 0))":         1,
		"(or false (and true (not (distinct 1 2))))":          0,
	} {
		exprs, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := ev.Compile(theory, nil, exprs[0])(); got != want {
			t.Errorf("%s is %d, want %d", text, got, want)
		}
	}
}
