/** @import { Job } from "dq/explorer/types" */
/** @import { Fact, Verdict } from "dq/viewer/types" */
import { button, element, fill } from "dq/viewer/dom.js";
import { factList, headline } from "dq/viewer/verdict.js";

/** The top of the page: the scope, the last verdict, and what is being done or has gone wrong. */
export class Banner {
  #verdict = element("div");
  #facts = element("div");
  #text = element("span");
  #stop = button("Stop", "Stop this work", () => this.stop());
  #notice = element("p", "notice", this.#stop, this.#text);
  #problem = element("pre", "problem");
  /** @type {AbortController | undefined} */
  #job;

  actions = element("div", "actions");
  element = element("header", "banner", element("div", "", this.#verdict, this.#facts), this.actions, this.#problem, this.#notice);

  constructor() {
    this.#notice.role = "status";
    this.#problem.role = "alert";
    this.#stop.hidden = true;
    this.say("");
    this.complain("");
  }

  /** @param {Fact[]} facts */
  showScope(facts) {
    fill(this.#facts, [factList(facts)]);
  }

  /** @param {Verdict} [verdict] */
  showVerdict(verdict) {
    fill(this.#verdict, [verdict && element("details", "", element("summary", "", headline(verdict)), factList(verdict.facts))]);
  }

  /**
   * Says something until the next action.
   * @param {string} text
   */
  say(text) {
    this.#text.textContent = text;
    this.#notice.hidden = text === "";
  }

  /**
   * Shows a problem that lasts, such as a mistake in the file, or with no text takes it away.
   * @param {string} text
   */
  complain(text) {
    if (this.#problem.textContent !== text) this.#problem.textContent = text;
    this.#problem.hidden = text === "";
  }

  get busy() {
    return this.#job !== undefined;
  }

  stop() {
    this.#job?.abort();
  }

  /**
   * Does long work, with its progress and a Stop button. It stops any earlier work.
   * @template Result
   * @param {string} title
   * @param {(job: Job) => Promise<Result>} work
   * @returns {Promise<Result | undefined>} nothing if it failed or was stopped, which has then been said
   */
  async watch(title, work) {
    this.stop();
    const job = new AbortController();
    let reached = "";
    /** @param {string} text */
    const report = (text) => this.#job === job && this.say(text);
    /** @param {string} text */
    const onProgress = (text) => {
      reached = ` It had come to this: ${text}.`;
      report(`${title}… ${text}`);
    };
    this.#job = job;
    this.#stop.hidden = false;
    report(`${title}…`);
    try {
      const result = await work({ signal: job.signal, onProgress });
      report("");
      return result;
    } catch (error) {
      report(job.signal.aborted ? `Stopped, with no result.${reached}` : reasonOf(error));
      return undefined;
    } finally {
      if (this.#job === job) this.#job = undefined;
      this.#stop.hidden = !this.busy;
    }
  }
}

/** @param {unknown} error */
export function reasonOf(error) {
  return error instanceof Error ? error.message : String(error);
}
