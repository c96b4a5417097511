package playground

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dq/explore"
	"dq/internal/engine"
	"dq/model"
)

// The groups of the form's fields.
const (
	scopeGroup      = "Scope"
	parametersGroup = "Parameters"
	faultsGroup     = "Faults"
	simulationGroup = "Simulation"
)

// A field is one input of the form. Those that are not the file's parameters are named after the commands' flags.
type field struct {
	Group   string `json:"group"`
	Name    string `json:"name"`
	About   string `json:"about"`
	Default string `json:"default"`
	// Choices lists the values, if it takes only a few words.
	Choices []string `json:"choices,omitempty"`
}

// A form is the fields that suit a protocol, and their checked values.
type form struct {
	fields   []field
	settings map[string]model.Settings // by group
	fixed    explore.Fixed
}

// newForm returns the form even with an error, so that the wrong value can be put right.
func newForm(p *model.Protocol, typed map[string]map[string]string) (f *form, err error) {
	f = &form{settings: map[string]model.Settings{}}
	f.fixed = explore.Fixed{Requests: typed[scopeGroup]["requests"] != "", Early: typed[faultsGroup]["early"] != ""}
	add := func(group string, params ...model.Param) {
		f.settings[group] = model.Settings{}
		for _, param := range params {
			f.fields = append(f.fields, field{group, param.Name, param.About + " (" + param.Values + ")", param.Default, choicesOf(param)})
			value, valid := param.Default, true
			if text := strings.TrimSpace(typed[group][param.Name]); text != "" {
				value, valid = param.Parse(text)
			}
			if !valid && err == nil {
				err = fmt.Errorf("%s cannot be %q; it takes %s", param.Name, typed[group][param.Name], param.Values)
			}
			f.settings[group][param.Name] = value
		}
	}
	if p.FixedHosts {
		add(scopeGroup, scopeParams...)
	} else {
		add(scopeGroup, slices.Concat([]model.Param{hostsParam}, scopeParams)...)
	}
	add(parametersGroup, p.Params...)
	add(faultsGroup, faultParams...)
	add(simulationGroup, simulationParams...)
	return f, err
}

// choicesOf is nil unless the parameter's values are a list of words that it takes.
func choicesOf(p model.Param) []string {
	choices := strings.Split(p.Values, ", ")
	for _, choice := range choices {
		if _, valid := p.Parse(choice); !valid {
			return nil
		}
	}
	return choices
}

var hostsParam = model.IntParam("hosts", "the number of hosts, N", 3, 1, explore.MaxHosts)

var scopeParams = []model.Param{
	budgetParam("requests", "how often each host of a lock may request", 1),
	model.ChoiceParam("network", "the order in which messages arrive; on any network, also how often", "fifo", "unordered", "any"),
	fractionParam("drift", "keep time, with clocks that may be off by this fraction", ""),
}

var faultParams = []model.Param{
	budgetParam("lose", "messages that may be lost", 0),
	budgetParam("duplicate", "messages that may arrive twice", 0),
	budgetParam("crash", "hosts that may stop for good", 0),
	budgetParam("restart", "times that a host may go down and come up again", 0),
	budgetParam("partition", "times that the hosts may split into two sides", 0),
	budgetParam("pause", "times that a host may stall, with a drift", 0),
	budgetParam("early", "timers that may fire with messages in flight", model.DefaultScope().Early),
}

// budgetParam is a whole number, or unlimited.
func budgetParam(name, about string, initial int) model.Param {
	p := model.IntParam(name, about, initial, 0, 1000)
	parseNumber := p.Parse
	p.Values += " or unlimited"
	p.Parse = func(typed string) (string, bool) {
		if strings.EqualFold(typed, "unlimited") {
			return strconv.Itoa(engine.Unlimited), true
		}
		return parseNumber(typed)
	}
	return p
}

func fractionParam(name, about, initial string) model.Param {
	return model.Param{Name: name, About: about, Default: initial, Values: "a number from 0 to 1", Parse: func(typed string) (string, bool) {
		value := fraction(typed)
		return typed, value >= 0 && value <= 1
	}}
}

// fraction reads 0.01 or 1%. It is negative for anything else.
func fraction(typed string) float64 {
	number, isPercent := strings.CutSuffix(typed, "%")
	value, err := strconv.ParseFloat(number, 64)
	switch {
	case err != nil:
		return -1
	case isPercent:
		return value / 100
	}
	return value
}

func (f *form) scope() model.Scope {
	given, faults := f.settings[scopeGroup], f.settings[faultsGroup]
	return model.Scope{
		Requests: []int{given.Int("requests")}, Unordered: given["network"] == "unordered", Any: given["network"] == "any",
		Timed: given["drift"] != "", Drift: max(fraction(given["drift"]), 0),
		Budgets: model.Budgets{
			Lose: faults.Int("lose"), Duplicate: faults.Int("duplicate"), Crash: faults.Int("crash"), Restart: faults.Int("restart"),
			Partition: faults.Int("partition"), Pause: faults.Int("pause"), Early: faults.Int("early"),
		},
	}
}
