/** @import { Run, Verdict } from "dq/viewer/types" */
import { addressedStep, writeAddress } from "dq/viewer/address.js";
import { element, pageData } from "dq/viewer/dom.js";
import { factList, headline } from "dq/viewer/verdict.js";
import { Viewer } from "dq/viewer/viewer.js";

/** @type {{verdict: Verdict, run?: Run, about?: string, text?: string}} */
const { verdict, run, about, text } = pageData();

if (run) {
  const viewer = new Viewer((step) => writeAddress({ step: String(step) }));
  if (about) viewer.toolbar.append(element("span", "about", about));
  document.body.append(
    element("div", "screen", element("header", "", headline(verdict), factList(verdict.facts.slice(0, 2))), viewer.element),
    element("footer", "", element("h2", "", "What was checked"), factList(verdict.facts), element("h2", "", "The run as text"), element("pre", "", text)),
  );
  document.querySelector("footer")?.setAttribute("tabindex", "0");
  viewer.load(run, addressedStep() ?? Infinity);
  addEventListener("hashchange", () => viewer.go(addressedStep() ?? Infinity));
} else {
  document.body.append(element("div", "alone", headline(verdict), factList(verdict.facts)));
}
