package main

import (
	"fmt"
	"regexp"
	"strconv"
)

// The playground in headless Chromium. It needs `make lint-web` or `make playground` to have fetched the editor.
func init() {
	register(benchmark{
		name: "playground/check", long: true, runs: 3,
		ours:    inChromium("Check"),
		peer:    dq("dq-check examples/ricart-agrawala.yml 3 --workers 1").printing("^Holds"),
		targets: []target{shareOfPeer(5, 0)},
	}, benchmark{
		name: "playground/step-after-500", long: true, runs: 3,
		ours: inChromium("Step"), targets: []target{withinSeconds(0.05, 0)},
	})
}

// inChromium is a benchmark of package playground, which reports the milliseconds that the page took.
func inChromium(name string) job {
	j := installed("go", "test", "-tags", "long", "-run", "^$", "-bench", name, "-benchtime", "1x", "./playground")
	j.measure = func(output []byte, s *sample) error {
		figure := regexp.MustCompile(`([\d.]+) ms\b`).FindSubmatch(output)
		if figure == nil {
			return fmt.Errorf("there is no time in:\n%s", output)
		}
		milliseconds, err := strconv.ParseFloat(string(figure[1]), 64)
		s.seconds = milliseconds / 1000
		return err
	}
	return j
}
