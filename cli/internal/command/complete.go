package command

import (
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/pflag"
)

// completeWord, as the last argument, asks for the ways to finish the argument before
// it. The shells' scripts only pass that question on, so they never go out of date.
const completeWord = "__complete"

// Where the command suggests nothing, both scripts complete the names of files.
var completionScripts = map[string]string{
	"bash": `{function}() {
	local IFS=$'\n'
	COMPREPLY=($("${COMP_WORDS[0]/#\~/$HOME}" "${COMP_WORDS[@]:1:COMP_CWORD}" {word} 2>/dev/null))
}
complete -o default -F {function} {program}
`,
	"zsh": `#compdef {program}
{function}() {
	local -a found
	found=(${(f)"$(${(Q)~words[1]} "${(@)words[2,CURRENT]}" {word} 2>/dev/null)"})
	if (($#found)); then compadd -a found; else compset -P '-*='; _files; fi
}
# As a file in $fpath, this runs during a completion. Otherwise it sets one up.
if (($+compstate)); then {function} "$@"; else compdef {function} {program}; fi
`,
}

func (a *App) printCompletion(typed string, _ []string) error {
	shells := []string{"bash", "zsh"}
	shell, err := ParseChoice("--completion", typed, shells...)
	if err != nil {
		return err
	}
	a.Printf("%s", strings.NewReplacer(
		"{function}", "_complete_"+regexp.MustCompile(`\W`).ReplaceAllString(a.program[0], "_"),
		"{program}", shellescape.Quote(a.program[0]),
		"{word}", completeWord,
	).Replace(completionScripts[shells[shell]]))
	return nil
}

// suggest sets the values to complete for a flag, named without its dashes.
func (f *FlagSet) suggest(name string, values []string) { f.suggestions[name] = values }

// complete prints the ways to finish the last argument, one per line.
func (a *App) complete(args []string) {
	if len(args) == 0 {
		return
	}
	f, last := a.Flags, args[len(args)-1]
	// bash makes three arguments of --flag=value, and zsh one.
	earlier := slices.DeleteFunc(slices.Clone(args[:len(args)-1]), func(arg string) bool { return arg == "=" })
	if last == "=" {
		last = ""
	}
	var choices []string
	switch flag, _, joined := strings.Cut(last, "="); {
	case joined:
		for _, value := range f.valuesOf(flag) {
			choices = append(choices, flag+"="+value)
		}
	case strings.HasPrefix(last, "-"):
		f.set.VisitAll(func(flag *pflag.Flag) { choices = append(choices, "--"+flag.Name) })
	case len(earlier) > 0:
		choices = f.valuesOf(earlier[len(earlier)-1])
	}
	for _, choice := range choices {
		if strings.HasPrefix(choice, last) {
			a.Printf("%s\n", choice)
		}
	}
}

// valuesOf returns the suggestions for a flag as it is typed, such as -p or --network.
func (f *FlagSet) valuesOf(typed string) (values []string) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		if typed == "--"+flag.Name || flag.Shorthand != "" && typed == "-"+flag.Shorthand {
			values = f.suggestions[flag.Name]
		}
	})
	return values
}
