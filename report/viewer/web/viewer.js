/** @import { Run } from "dq/viewer/types" */
import { DiagramPane } from "dq/viewer/diagram.js";
import { button, element, pane } from "dq/viewer/dom.js";
import { StatePanel, showsViolation } from "dq/viewer/state.js";

/** Steps through a run. A page may add to its `toolbar`, its `stage` and its `footing`. */
export class Viewer {
  /** The step that is shown; 0 is the first state. */
  now = 0;
  /** @type {Run | undefined} */
  #run;
  #onMove;

  #buttons = {
    first: button("|<", "First state (Home)", () => this.go(0)),
    back: button("<", "Previous step (←)", () => this.go(this.now - 1)),
    next: button(">", "Next step (→)", () => this.go(this.now + 1 > this.last ? this.#afterLast() : this.now + 1)),
    last: button(">|", "Last step (End)", () => this.go(this.last)),
  };
  #position = element("span", "position");
  // The diagram stays still under a click, so that a double click picks one step.
  #diagram = new DiagramPane((row) => this.#show(row));
  #state = new StatePanel();
  #conclusion = element("p", "conclusion");
  #timeline = element("div", "timeline");
  #ending = pane("ending", "How the run ends", this.#conclusion, this.#timeline);

  toolbar = element("nav", "", ...Object.values(this.#buttons), this.#position);
  stage = element("div", "stage", this.#diagram.element);
  footing = element("div", "footing", this.#diagram.legend, this.#ending);
  element = element("main", "viewer", this.toolbar, this.stage, this.footing, this.#state.element);

  /** @param {(step: number) => void} onMove is told when the user goes to another step */
  constructor(onMove) {
    this.#onMove = onMove;
    this.toolbar.ariaLabel = "Steps";
    for (const [name, made] of Object.entries(this.#buttons)) {
      made.className = `walk ${name}`;
      made.ariaLabel = made.title;
    }
    addEventListener("keydown", (event) => this.#press(event));
  }

  get last() {
    return (this.#run?.frames.length ?? 1) - 1;
  }

  /**
   * @param {Run} run
   * @param {number} step
   */
  load(run, step) {
    this.#run = run;
    this.#conclusion.textContent = run.conclusion;
    this.#conclusion.classList.toggle("quotes", run.conclusion.includes("\n  "));
    this.#timeline.innerHTML = run.timeline ?? ""; // escaped by package trace
    this.#ending.hidden = run.conclusion === "";
    this.#diagram.load(run.diagram);
    this.#render(step);
    this.#diagram.follow();
  }

  /** @param {number} step */
  go(step) {
    this.#show(step);
    this.#diagram.follow();
  }

  /** From the end of a loop, the next step is its first. */
  #afterLast() {
    return this.last - (this.#run?.loop || 1) + 1;
  }

  /** @param {number} step */
  #show(step) {
    const before = this.now;
    this.#render(step);
    if (this.now !== before) this.#onMove(this.now);
  }

  /** @param {number} step */
  #render(step) {
    const run = this.#run;
    if (!run) return;
    const now = Math.max(0, Math.min(this.last, step));
    this.now = now;
    const notes = [`step ${now} of ${this.last}`, run.times?.[now - 1], now > this.last - run.loop && "in the loop"];
    this.#position.textContent = notes.filter(Boolean).join(", ");
    const { first, back, next, last } = this.#buttons;
    // Not `disabled`, which would take the keyboard's focus away.
    first.ariaDisabled = back.ariaDisabled = String(now === 0);
    last.ariaDisabled = String(now === this.last);
    next.ariaDisabled = String(now === this.last && run.loop === 0);
    // It keeps its room, so that nothing moves under the pointer.
    this.#ending.classList.toggle("later", !showsViolation(run, now));
    this.#diagram.mark(now, now === this.last);
    this.#state.show(run, now);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { first, back, next, last } = this.#buttons;
    const target = /** @type {HTMLElement} */ (event.target);
    const typing = target.isContentEditable || target.closest("input, select, textarea, dialog");
    if (typing || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || !this.element.offsetParent) return;
    /** @type {Record<string, HTMLElement | undefined>} */
    const keys = { Home: first, End: last, ArrowLeft: back, ArrowRight: next };
    // In a pane that the keyboard is in, the other keys scroll. A presenter's remote sends PageUp and PageDown.
    const pane = target.closest(".pane");
    const scrolls = pane ? pane.scrollHeight > pane.clientHeight : target.closest("footer");
    if (!scrolls) Object.assign(keys, { ArrowUp: back, PageUp: back, ArrowDown: next, PageDown: next });
    if (!target.closest("button, summary")) keys[" "] = next;
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]?.click();
  }
}
