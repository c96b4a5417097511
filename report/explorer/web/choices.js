/** @import { Choice, Choices } from "dq/explorer/types" */
import { button, element, fill, pane } from "dq/viewer/dom.js";

/** The steps that can come next, as buttons. */
export class ChoiceList {
  element = pane("choices", "Steps that can come next");

  /**
   * @param {Choices} choices
   * @param {string} title
   * @param {(choice: Choice) => void} onPick
   */
  show(choices, title, onPick) {
    const hadFocus = this.element.contains(document.activeElement);
    /** @type {(heading: string, listed: Choice[]) => HTMLElement[]} */
    const group = (heading, listed) => (listed.length ? [element("h2", "", heading), ...listed.map((choice) => buttonOf(choice, onPick))] : []);
    const { list, note } = choices;
    const usual = list.filter((choice) => !choice.fault && !choice.idle);
    const faults = list.filter((choice) => choice.fault);
    const idle = list.filter((choice) => choice.idle && !choice.fault);
    fill(this.element, [...group(title, usual), ...group("Faults", faults), ...group("Steps that change nothing", idle), note && element("p", "hint", note)]);
    this.element.inert = false;
    if (hadFocus) (this.element.querySelector("button") ?? this.element).focus({ preventScroll: true });
    this.element.scrollTop = 0;
  }

  /** Marks the list as that of another state, until the next is shown. */
  expire() {
    this.element.inert = true;
  }
}

/**
 * @param {Choice} choice
 * @param {(choice: Choice) => void} onPick
 */
function buttonOf(choice, onPick) {
  // The second click of a double click would land on a step of the next state.
  const made = button("", "", (event) => event.detail <= 1 && onPick(choice));
  made.className = choice.fault ? "choice fault" : "choice";
  fill(made, [element("b", "", choice.actor), element("span", "", choice.text, choice.outcome && element("small", "", ` ${choice.outcome}`))]);
  return made;
}
