package browser

// TimesSteps takes 500 random steps in an explorer's page, and then picks 20 more from its list.
// It returns the median milliseconds from such a click until the new state has been laid out.
func (u *User) TimesSteps() float64 {
	u.T.Helper()
	u.Reads(".choice", "")
	return Eval[float64](u.Ctx, u.T, `(async () => {
		const position = document.querySelector(".position");
		const press = (button) => new Promise((shown) => {
			new MutationObserver((_, observer) => { observer.disconnect(); shown(document.body.offsetHeight); }).observe(position, {childList: true});
			button.click();
		});
		const stroll = [...document.querySelectorAll("button")].find((button) => button.textContent == "×20");
		for (let i = 0; i < 25; i++) await press(stroll);
		const times = [];
		for (let i = 0; i < 20; i++) {
			await new Promise((rested) => setTimeout(rested, 100));
			const began = performance.now();
			await press(document.querySelector(".choice"));
			times.push(performance.now() - began);
		}
		return times.sort((a, b) => a - b)[10];
	})()`)
}
