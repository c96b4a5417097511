/** @import { Ask, Choice, Choices, Finding, Picture, Request, Run, View } from "dq/explorer/types" */
/** @import { Run as Shown } from "dq/viewer/types" */
import { Banner, reasonOf } from "dq/explorer/banner.js";
import { ChoiceList } from "dq/explorer/choices.js";
import { GraphPane } from "dq/explorer/graph.js";
import { pack, unpack } from "dq/explorer/link.js";
import { addressedStep, readAddress, writeAddress } from "dq/viewer/address.js";
import { button, download, element, menu } from "dq/viewer/dom.js";
import { Viewer } from "dq/viewer/viewer.js";

/** How many random steps the larger button takes. */
const stroll = 20;

/** The viewer, with a run that the user makes. All that it knows of the model, it asks the Go side. */
export class Explorer {
  banner = new Banner();
  viewer = new Viewer(() => this.#queue(() => this.#arrive()));
  /** What the address holds besides the run and the step. @type {Record<string, string>} */
  addressFields = {};
  /** Waits for a change of subject that is on its way, which would stop a search. @type {() => Promise<unknown>} */
  settle = () => Promise.resolve();

  #ask;
  #choices = new ChoiceList();
  #graph = new GraphPane((state) => this.#edit(() => this.#ask({ action: "visit", run: this.#run, number: state })));
  #goals = menu("Shortest way to…", "Search from this step", (name) => this.#search("Searching", { action: "seek", name }));

  /** @type {Run} */
  #run = { moves: [] };
  /** What the viewer has of #run, for the subject of #version. @type {Shown | undefined} */
  #shown;
  #version = "";
  /** Where Undo goes back to. @type {{run: Run, step: number}[]} */
  #past = [];
  /** The step whose choices are listed. */
  #listed = -1;
  /** Actions take turns, so that each begins from what the last has shown. */
  #turn = Promise.resolve();

  /** @param {Ask} ask */
  constructor(ask) {
    this.#ask = ask;
    const graphButton = button("Graph", "Draw all the states and steps of a small model", () => {
      this.#graph.element.hidden = !this.#graph.element.hidden;
      graphButton.ariaPressed = String(!this.#graph.element.hidden);
      this.#queue(() => this.#drawGraph());
    });
    graphButton.ariaPressed = "false";
    this.#graph.element.hidden = true;
    const check = button("Check", "Try every order of the steps", () => this.#search("Checking", { action: "check" }));
    check.className = "primary";
    const save = menu("Save…", "Save this run", (name) => this.#queue(async () => download(name, await ask({ action: "save", run: this.#run, name }))));
    save.offer({ "trace.json": "trace, for --replay", "trace.svg": "picture", "trace.md": "Mermaid", "trace.txt": "text" });
    this.banner.actions.append(check, save.element);
    this.viewer.toolbar.append(
      button("Undo", "Take back the last change to the run", () => this.#queue(() => this.#undo())),
      button("Start over", "Begin a new run", () => this.#edit(async () => ({ moves: [] }))),
      button("Random step", "Take one random step", () => this.#wander(1)),
      button(`×${stroll}`, `Take ${stroll} random steps`, () => this.#wander(stroll)),
      this.#goals.element,
      graphButton,
    );
    this.viewer.stage.append(this.#graph.element);
    this.viewer.footing.append(this.#choices.element);
    this.banner.actions.inert = this.viewer.toolbar.inert = true; // until there is a run
    this.element = element("div", "screen explorer", this.banner.element, this.viewer.element);
  }

  /**
   * Shows the run and the step that the address names, or else another run.
   * @param {Run} otherwise
   */
  open(otherwise) {
    return this.#queue(async () => {
      const packed = readAddress("run");
      const step = addressedStep() ?? Infinity;
      this.#forget();
      try {
        await this.#show(packed ? /** @type {Run} */ (await unpack(packed)) : otherwise, step);
      } catch (error) {
        await this.#show(otherwise, Infinity);
        throw error;
      }
    });
  }

  /** Begins an empty run, on a subject that has nothing to do with the last. */
  startOver() {
    return this.#queue(() => {
      this.#forget();
      this.#past = [];
      return this.#show({ moves: [] }, 0);
    });
  }

  /** Takes the same moves again, on a subject that has changed. */
  refresh() {
    return this.#queue(async () => {
      const { scope: _, ...run } = this.#run;
      const step = this.viewer.now;
      this.#forget();
      try {
        await this.#show(run, step);
      } catch {
        await this.#show({ moves: [] }, 0); // its start-up no longer fits
      }
      if (this.#run.moves.length < run.moves.length) this.#past.push({ run, step });
    });
  }

  /** Drops what was found about an earlier subject. */
  #forget() {
    this.banner.stop();
    this.banner.showVerdict();
    this.banner.say("");
  }

  /** @param {() => Promise<unknown>} action */
  #queue(action) {
    this.#turn = this.#turn.then(action).then(
      () => undefined,
      (error) => this.banner.say(reasonOf(error)),
    );
    return this.#turn;
  }

  /**
   * Replaces the run, in a way that Undo takes back.
   * @param {() => Promise<Run | undefined>} make
   */
  #edit(make) {
    return this.#queue(async () => {
      const before = { run: this.#run, step: this.viewer.now };
      const run = await make();
      if (!run) return;
      if (!this.banner.busy) this.banner.say("");
      await this.#show(run, Infinity);
      this.#past.push(before);
    });
  }

  /** With nothing to go back to, as after a reload, it takes away the last step. */
  async #undo() {
    const { run, step } = this.#past.pop() ?? { run: upTo(this.#run, Math.max(this.#run.moves.length - 1, 0)), step: Infinity };
    if (!this.banner.busy) this.banner.say("");
    await this.#show(run, step);
  }

  /** @param {number} number */
  #wander(number) {
    this.#edit(async () => {
      const at = this.viewer.now;
      /** @type {Run} */
      const run = await this.#ask({ action: "wander", run: this.#run, at, number });
      if (run.moves.length > at) return run;
      this.banner.say("No step from here changes anything.");
      return undefined;
    });
  }

  /**
   * @param {string} title
   * @param {Request} request
   */
  async #search(title, request) {
    await this.settle();
    await this.#turn;
    /** @type {Finding | undefined} */
    const found = await this.banner.watch(title, (job) => this.#ask({ ...request, run: this.#run, at: this.viewer.now }, job));
    if (!found) return;
    if (found.verdict) this.banner.showVerdict(found.verdict);
    await this.#edit(async () => found.run);
    if (found.about) this.banner.say(found.about);
  }

  /**
   * @param {Run} run
   * @param {number} step
   */
  async #show(run, step) {
    const known = sharedFrames(run, this.#run, this.#shown?.frames.length ?? 0);
    /** @type {View} */
    const view = await this.#ask({ action: "show", run, known, version: this.#version, lanes: this.#shown?.diagram.lanes });
    this.#run = view.misfit || view.moves < run.moves.length ? upTo(run, view.moves) : run;
    this.#shown = completed(view.shown, this.#shown);
    this.#version = view.version;
    this.banner.actions.inert = this.viewer.toolbar.inert = false;
    this.banner.showScope(view.facts);
    if (view.misfit) this.banner.say(`The run is cut short, since ${view.misfit}.`);
    this.#goals.offer(Object.fromEntries([["", "a violation"], ...view.goals.map((name) => [name, name])]));
    this.viewer.load(this.#shown, step);
    this.#list(view.choices, this.viewer.last);
    await this.#drawGraph();
    await this.#arrive();
  }

  /** Brings the rest of the page to the viewer's step. */
  async #arrive() {
    const at = this.viewer.now;
    if (!this.#graph.element.hidden) this.#graph.mark(at);
    if (this.#listed !== at) {
      this.#choices.expire();
      this.#list(await this.#ask({ action: "choices", run: this.#run, at }), at);
    }
    await this.updateAddress();
  }

  async updateAddress() {
    return writeAddress({ ...this.addressFields, run: await pack(this.#run), step: String(this.viewer.now) });
  }

  /**
   * @param {Choices} choices
   * @param {number} at
   */
  #list(choices, at) {
    const run = this.#run;
    this.#listed = at;
    const title = at < this.viewer.last ? `Branch off after step ${at}` : "Next step";
    this.#choices.show(choices, title, (choice) => this.#edit(async () => (run === this.#run ? extend(upTo(run, at), choice) : undefined)));
  }

  async #drawGraph() {
    if (this.#graph.element.hidden) return;
    /** @type {Picture} */
    const picture = await this.#ask({ action: "graph", run: this.#run, version: this.#graph.version });
    this.#graph.load(picture);
    this.#graph.mark(this.viewer.now);
  }
}

/**
 * @param {Run} run
 * @param {number} count
 * @returns {Run}
 */
function upTo({ scope, start, moves }, count) {
  return { scope, start, moves: moves.slice(0, count) };
}

/**
 * @param {Run} run
 * @param {Choice} choice
 * @returns {Run}
 */
function extend(run, { move, start }) {
  return move ? { ...run, moves: [...run.moves, move] } : { ...run, start };
}

/**
 * Adds what the Go side has left out, since the page had it.
 * @param {Shown} shown
 * @param {Shown} [old]
 * @returns {Shown}
 */
function completed(shown, old) {
  const frames = old?.frames.slice(0, shown.known) ?? [];
  const parts = old?.diagram.parts.filter((part) => part.to < shown.diagram.since) ?? [];
  return { ...shown, frames: frames.concat(shown.frames), diagram: { ...shown.diagram, parts: parts.concat(shown.diagram.parts) } };
}

/**
 * How many of the frames of an old run are also those of a new one.
 * @param {Run} run
 * @param {Run} old
 * @param {number} frames
 */
function sharedFrames(run, old, frames) {
  /** @type {(a: unknown, b: unknown) => boolean} */
  const same = (a, b) => a === b || JSON.stringify(a) === JSON.stringify(b);
  if (!same(run.start, old.start)) return 0;
  let steps = 0;
  while (steps < run.moves.length && same(run.moves[steps], old.moves[steps])) steps++;
  return Math.min(steps + 1, frames);
}
