/** @import { Card, Run, State } from "dq/viewer/types" */
import { breakable, element, fill, pane, reveal } from "dq/viewer/dom.js";

/** The hosts, the channels and the properties after one step. Each scrolls by itself, so all stay in sight. */
export class StatePanel {
  #step = element("div", "step");
  #hosts = pane("hosts", "Hosts");
  #channels = pane("channels", "Messages in flight");
  #properties = pane("properties", "Properties");
  element = element("aside", "", this.#step, this.#hosts, element("div", "lists", this.#channels, this.#properties));

  constructor() {
    this.#step.ariaLive = "polite";
    new ResizeObserver(() => this.#follow()).observe(this.#hosts);
  }

  /**
   * @param {Run} run
   * @param {number} now
   */
  show(run, now) {
    const { actor, text, changes = [] } = run.frames[now];
    fill(this.#step, [
      element("p", "action", actor && element("b", "", `${actor} `), text),
      element("p", "changes", ...changes.map((change) => element("span", "", `${change.name}: ${change.old} → ${change.new}`))),
    ]);
    const unshown = run.unshown > 0 && element("p", "hint", `${run.unshown} more hosts take no step in this run.`);
    fill(this.#hosts, [...cards(run, now), unshown]);
    fill(this.#channels, [heading("In flight", run.frames[now].network ?? run.channelsAre), channelRows(run, now)]);
    fill(this.#properties, [heading("Properties", "in this state"), propertyRows(run, now)]);
    this.#properties.hidden = run.properties.length === 0;
    this.#follow();
  }

  /** Brings what the step changed into sight. */
  #follow() {
    /** @type {[HTMLElement, string][]} */
    const targets = [
      [this.#hosts, ".acting"],
      [this.#hosts, ".acting .changed"],
      [this.#channels, ".changed"],
      [this.#properties, ".violated"],
    ];
    for (const [scroller, selector] of targets) {
      const target = scroller.querySelector(selector);
      if (target) reveal(scroller, target.getBoundingClientRect(), scroller.querySelector("h2")?.offsetHeight);
    }
  }
}

/**
 * Whether the run's violation shows in a state: in the last, or anywhere in the loop.
 * @param {Run} run
 * @param {number} now
 */
export function showsViolation(run, now) {
  return now >= run.frames.length - 1 - run.loop;
}

/**
 * @param {string} title
 * @param {string} hint
 */
function heading(title, hint) {
  return element("h2", "", title, " ", element("small", "", hint));
}

/**
 * @param {string} className
 * @param {string} name
 * @param {(Node | string)[]} value
 */
function row(className, name, ...value) {
  return element("div", `entry ${className}`, element("span", "name", ...breakable(name)), element("span", "value", ...value));
}

/**
 * @param {Run} run
 * @param {number} now
 */
function cards(run, now) {
  /** @type {Map<number, State>} */
  const before = new Map();
  for (const frame of run.frames.slice(0, Math.max(now, 1))) for (const state of frame.states) before.set(state.card, state);
  const changed = now > 0 ? run.frames[now].states : [];
  return run.cards.map((card) => {
    const was = /** @type {State} */ (before.get(card.id));
    const shown = cardOf(card, changed.find((state) => state.card === card.id) ?? was, was);
    shown.classList.toggle("acting", run.frames[now].host === card.id);
    shown.classList.toggle("violator", card.violates === true && showsViolation(run, now));
    return shown;
  });
}

/**
 * @param {Card} card
 * @param {State} state
 * @param {State} before
 */
function cardOf(card, state, before) {
  const old = new Set(before.variables.map(String));
  const phase = state.phase && element("span", `phase ${state.phase}`, state.phase);
  const rows = state.variables.map((variable) => row(old.has(String(variable)) ? "" : "changed", ...variable));
  return element("div", "card", element("h3", "", element("span", "", ...breakable(card.name)), phase), ...rows);
}

/**
 * @param {Run} run
 * @param {number} now
 */
function channelRows(run, now) {
  /** @type {Map<number, HTMLElement[]>} */
  const contents = new Map();
  for (const { channel, message, since, until = Infinity } of run.flights) {
    if (since > now || until <= now) continue;
    const messages = contents.get(channel) ?? [];
    messages.push(element("span", now > 0 && since === now ? "message changed" : "message", message));
    contents.set(channel, messages);
  }
  const rows = element("div", "", contents.size === 0 && element("p", "hint", "nothing"));
  for (const [channel, messages] of contents) rows.append(row("", run.channels[channel], ...messages));
  return rows;
}

/**
 * @param {Run} run
 * @param {number} now
 */
function propertyRows(run, now) {
  const rows = run.properties.map((property, i) => {
    const value = run.frames[now].values[i];
    const violated = property.violated && showsViolation(run, now);
    const changed = now > 0 && value !== run.frames[now - 1].values[i];
    const shown = row(violated ? "violated" : changed ? "changed" : "", property.name, violated ? `${value}: violated` : value);
    shown.firstElementChild?.append(" ", element("small", "", property.kind));
    return shown;
  });
  return element("div", "", ...rows);
}
