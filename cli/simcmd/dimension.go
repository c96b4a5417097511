package simcmd

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"dq/cli/internal/command"
	"dq/model"
	"dq/simulate"
)

// A dimension is a flag that takes a list. A sweep runs every combination of their values.
type dimension struct {
	name   string
	values []value // none if the flag was not given
}

type value struct {
	text  string // as the flag takes it
	apply func(*config)
}

// swept declares a dimension that sets one field of the configuration.
func swept[T any](s *sim, form, about string, parseList func(flag, typed string) ([]T, error), field func(*config) *T) {
	flag := command.FlagName(form)
	d := &dimension{name: strings.TrimPrefix(flag, "--")}
	s.dimensions = append(s.dimensions, d)
	s.Flags.Add(form, about, func(typed string) error {
		list, err := parseList(flag, typed)
		for _, v := range list {
			d.values = append(d.values, value{fmt.Sprint(v), func(c *config) { *field(c) = v }})
		}
		s.listed = s.listed || isList(typed)
		return err
	})
}

func (s *sim) sweptNumber(form, about string, least, most int64, field func(*config) *int64) {
	about = fmt.Sprintf("%s (default %d)", about, *field(&s.config))
	swept(s, form, about, func(flag, typed string) ([]int64, error) { return parseInts(flag, typed, least, most) }, field)
}

// sweptChoice declares a list of the words in a form such as "--cost statements|steps", which are T's values in order.
func sweptChoice[T ~uint8](s *sim, form, about string, field func(*config) *T) {
	_, choices, _ := strings.Cut(form, " ")
	swept(s, form, about, func(flag, typed string) (list []T, _ error) {
		for word := range strings.SplitSeq(typed, ",") {
			i, err := command.ParseChoice(flag, strings.TrimSpace(word), strings.Split(choices, "|")...)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(list, T(i)) {
				list = append(list, T(i))
			}
		}
		return list, nil
	}, field)
}

// A variant is one combination of the dimensions' values.
type variant struct {
	config config
	flags  []string // that pick it
}

func (s *sim) countVariants() float64 {
	n := 1.0 // the product may be beyond any integer
	for _, d := range s.dimensions {
		n *= float64(max(len(d.values), 1))
	}
	return n
}

// variants returns every combination, the last dimension changing fastest.
func (s *sim) variants() []variant {
	all := []variant{{config: s.config}}
	if s.config.Cost != simulate.Statements { // chosen for a mix of languages
		all[0].flags = []string{"--cost", s.config.Cost.String()}
	}
	for _, d := range s.dimensions {
		if d.values == nil {
			continue
		}
		var varied []variant
		for _, v := range all {
			for _, value := range d.values {
				value.apply(&v.config)
				varied = append(varied, variant{v.config, append(slices.Clip(v.flags), "--"+d.name, value.text)})
			}
		}
		all = varied
	}
	return all
}

// A parameter is a key of --set, with its values for one protocol.
type parameter struct {
	key    string
	values []string
}

// parameters splits the lists among the settings that a protocol has. One that it lacks
// keeps its text, for Selection.BuildWith to refuse or leave out.
func (s *sim) parameters(p *model.Protocol) (parameters []parameter, err error) {
	for _, key := range slices.Sorted(maps.Keys(s.sel.Settings)) {
		values := []string{s.sel.Settings[key]}
		if i := slices.IndexFunc(p.Params, func(param model.Param) bool { return param.Name == key }); i >= 0 {
			if _, whole := p.Params[i].Parse(values[0]); !whole && isList(values[0]) {
				s.listed = true
				if values, err = splitSetting(&p.Params[i], values[0]); err != nil {
					return nil, err
				}
			}
		}
		parameters = append(parameters, parameter{key, values})
	}
	return parameters, nil
}

func splitSetting(param *model.Param, typed string) (values []string, err error) {
	items := strings.Split(typed, ",")
	if strings.Contains(typed, "..") || ambiguousThousands.MatchString(typed) {
		numbers, err := parseInts("--set "+param.Name, typed, 0, math.MaxInt64/2)
		if err != nil {
			return nil, err
		}
		items = nil
		for _, n := range numbers {
			items = append(items, strconv.FormatInt(n, 10))
		}
	}
	for _, item := range items {
		value, ok := param.Parse(strings.TrimSpace(item))
		if !ok {
			return nil, fmt.Errorf("%s cannot be %q; it takes %s", param.Name, item, param.Values)
		}
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values, nil
}

func countSettings(parameters []parameter) float64 {
	n := 1.0
	for _, p := range parameters {
		n *= float64(len(p.values))
	}
	return n
}

// eachSetting returns every combination of some parameters' values.
func eachSetting(parameters []parameter) []model.Settings {
	all := []model.Settings{{}}
	for _, p := range parameters {
		var varied []model.Settings
		for _, settings := range all {
			for _, value := range p.values {
				settings[p.key] = value
				varied = append(varied, maps.Clone(settings))
			}
		}
		all = varied
	}
	return all
}
