package cli

func runCommand() command {
	return command{define: func(a *app) func([]string) error {
		a.modelFlags()
		return func([]string) error { return exitBadInput }
	}}
}
