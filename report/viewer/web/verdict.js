/** @import { Fact, Verdict } from "dq/viewer/types" */
import { element } from "dq/viewer/dom.js";

/** @param {Verdict} verdict */
export function headline(verdict) {
  const word = element("span", "verdict", verdict.word);
  word.dataset.word = verdict.word;
  return element("h1", "", word, ` ${verdict.summary}`);
}

/** @param {Fact[]} facts */
export function factList(facts) {
  return element("dl", "facts", ...facts.map((fact) => element("div", "", element("dt", "", fact.label), element("dd", "", fact.text))));
}
