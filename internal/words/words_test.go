package words

import "testing"

func TestWords(t *testing.T) {
	flags := []string{"--depth", "--duplicate", "--lose", "--json"}
	for _, c := range []struct{ got, want string }{
		{And([]string{"a", "b", "c"}), "a, b and c"},
		{Or([]string{"a"}), "a"},
		{Count(0, "step"), "0 steps"},
		{Count(1, "crash"), "1 crash"},
		{Count(2417, "crash"), "2,417 crashes"},
		{Printable("é\x1b[2J\n"), `é\x1b[2J\n`},
		{Nearest("--detph", flags), "--depth"},
		{Nearest("--JSON", flags), "--json"},
		{Nearest("--loss", flags), "--lose"},
		{Nearest("--frobnicate", flags), ""},
		{Nearest("x", []string{"y"}), ""},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
