package cli

func simCommand() command {
	return command{define: func(a *app) func([]string) error {
		a.modelFlags()
		return func([]string) error { return exitBadInput }
	}}
}
