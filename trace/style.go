package trace

import (
	_ "embed"
	"fmt"
	"maps"
	"os"
	"slices"
)

// styleSheet names its colours as $name, since a file of SVG cannot count on CSS variables.
//
//go:embed diagram.css
var styleSheet string

type colour struct{ light, dark string }

// palette has k0 to k5 for the kinds of message. Red is kept for what goes wrong.
var palette = map[string]colour{
	"paper": {"#fff", "#14181f"}, "ink": {"#1a202c", "#e6eaf0"}, "faint": {"#5a6675", "#a3adbb"},
	"line": {"#c3cad4", "#465061"}, "edge": {"#8793a3", "#7b8798"}, "shade": {"#eef1f5", "#262d38"},
	"alarm": {"#c81e1e", "#ff7b72"}, "alarmTint": {"#fde3e3", "#47201f"},
	"good": {"#2f9e5b", "#3fb96e"}, "goodTint": {"#d5f2df", "#173a26"},
	"wait": {"#f5c85c", "#c9982a"}, "loopTint": {"#eef4ff", "#1a2538"},
	"k0": {"#1d63c4", "#6cb0ff"}, "k1": {"#8a3fb5", "#d2a0f5"}, "k2": {"#087f75", "#4fd1c0"},
	"k3": {"#a85f00", "#f0a850"}, "k4": {"#5c6b0f", "#b8cc5a"}, "k5": {"#4a5568", "#b4bdca"},
}

// fileStyle is the style of a diagram that stands alone, on white.
func fileStyle() string {
	return os.Expand(styleSheet, func(name string) string { return palette[name].light })
}

// PageStyle is the CSS of a [Diagram] in a page, and follows the page's colour scheme.
// It also gives the page the diagram's colours, as variables such as --ink.
func PageStyle() string {
	variables := ":root{"
	for _, name := range slices.Sorted(maps.Keys(palette)) {
		variables += fmt.Sprintf("--%s:light-dark(%s,%s);", name, palette[name].light, palette[name].dark)
	}
	return variables + "}\n" + os.Expand(styleSheet, func(name string) string { return "var(--" + name + ")" })
}
