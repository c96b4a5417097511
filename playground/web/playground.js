/** @import { LoadReply, Setup } from "dq/playground/types" */
import { Editor } from "dq/editor/editor.js";
import { reasonOf } from "dq/explorer/banner.js";
import { Explorer } from "dq/explorer/explorer.js";
import { pack, unpack } from "dq/explorer/link.js";
import { Form } from "dq/playground/form.js";
import { compileProgram, GoWorker } from "dq/playground/workers.js";
import { readAddress } from "dq/viewer/address.js";
import { button, download, element, fill, menu, pageData, pane } from "dq/viewer/dom.js";

/** The examples' texts, by their files' names. @type {Record<string, string>} */
const examples = pageData();
const firstExample = "ricart-agrawala.yml";
/** Milliseconds without typing, after which the file is loaded again. */
const typingPause = 350;

// One worker is for steps, and one for long work, which Stop ends.
const workers = compileProgram().then((program) => ({ steps: new GoWorker(program), jobs: new GoWorker(program) }));

let name = firstExample;
/** The last setup that loaded, which the explorer shows. @type {Setup | undefined} */
let loaded;
/** Counts the loads, so that only the latest has its way. */
let loads = 0;
/** The timer of that pause, or 0. */
let typing = 0;
/** @type {Promise<unknown>} */
let lastLoad = Promise.resolve();

/** @type {import("dq/explorer/types").Ask} */
async function ask(request, job) {
  const { steps, jobs } = await workers;
  if (!job) return steps.ask({ ...request, setup: loaded });
  // A result is always that of what is typed, and never of an earlier version.
  return jobs.ask({ ...request, setup: typed() }, job);
}

const explorer = new Explorer(ask);
explorer.settle = settle;
const editor = new Editor(loadSoon);
const form = new Form(loadSoon);
const title = element("h2");
const figures = pane("figures", "Figures of the simulation");

/** @returns {Setup} */
function typed() {
  return { name, source: editor.text, values: form.values };
}

function loadSoon() {
  clearTimeout(typing);
  typing = setTimeout(settle, typingPause);
}

/** Loads what has been typed without waiting for the pause. */
function settle() {
  if (typing) lastLoad = load(() => explorer.refresh());
  return lastLoad;
}

/**
 * Loads what is typed. If that has a mistake, the explorer keeps the last version that had none.
 * @param {() => Promise<unknown>} show brings the explorer up to date
 */
async function load(show) {
  clearTimeout(typing);
  typing = 0;
  const [setup, turn] = [typed(), ++loads];
  try {
    const { steps } = await workers;
    steps.stopIfStuck(2000);
    /** @type {LoadReply} */
    const { fields, problem } = await steps.ask({ action: "load", setup });
    const file = await pack(setup);
    if (turn !== loads) return;
    if (fields) form.show(fields);
    editor.mark(problem);
    explorer.banner.complain(problem?.text ?? "");
    explorer.addressFields = { file };
    figures.hidden = true;
    if (problem) return void (await explorer.updateAddress());
    loaded = setup;
    await show();
  } catch (error) {
    explorer.banner.complain(reasonOf(error));
  }
}

/** @param {Setup} setup */
function type(setup) {
  name = setup.name;
  title.textContent = name;
  form.values = setup.values;
  editor.text = setup.source;
}

/** @param {string} example */
function typeExample(example) {
  type({ name: example, source: examples[example], values: {} });
}

async function openAddress() {
  const file = readAddress("file");
  let damage = "";
  try {
    if (file) type(asSetup(await unpack(file)));
    else typeExample(firstExample);
  } catch (error) {
    damage = reasonOf(error);
    typeExample(firstExample);
  }
  explorer.banner.say("Loading…");
  await load(() => (damage ? explorer.startOver() : explorer.open({ moves: [] })));
  if (damage) explorer.banner.say(damage);
}

/**
 * @param {unknown} value from a link
 * @returns {Setup}
 */
function asSetup(value) {
  const { name, source, values } = Object(value);
  if (typeof name !== "string" || typeof source !== "string") throw new Error("This link holds no file.");
  return { name, source, values: Object(values) };
}

/** A browser compiles the checker while it first runs, which would make a user's first Check three times as slow. */
async function warmUp() {
  const setup = { name: "", source: examples["beeper.yml"], values: { Scope: { hosts: "2" } } };
  // It optimizes what has run most, which takes a few rounds. The user's own work waits for one at most.
  for (let round = 0; round < 3 && !explorer.banner.busy; round++) {
    await workers.then(({ jobs }) => jobs.ask({ action: "check", setup })).catch(() => undefined); // load has shown any failure
  }
}

async function simulate() {
  await settle();
  figures.hidden = true;
  /** @type {string | undefined} */
  const table = await explorer.banner.watch("Simulating", (job) => ask({ action: "simulate" }, job));
  if (table === undefined) return;
  fill(figures, [element("pre", "", table), button("Close", "Hide these figures", () => figures.toggleAttribute("hidden", true))]);
  figures.hidden = false;
}

async function copyLink() {
  await settle();
  const link = await explorer.updateAddress();
  try {
    await navigator.clipboard.writeText(link);
    explorer.banner.say("The link is copied. It holds the file, the scope and the run.");
  } catch {
    explorer.banner.say("Copy the address of this page. It holds the file, the scope and the run.");
  }
}

const exampleMenu = menu("Examples", "Replace the file by an example; Undo in the editor brings yours back", (example) => {
  typeExample(example);
  lastLoad = load(() => explorer.startOver());
});
exampleMenu.offer(Object.fromEntries(Object.keys(examples).map((example) => [example, example])));
const workbench = element(
  "section",
  "workbench",
  element(
    "nav",
    "",
    title,
    exampleMenu.element,
    button("Download", "Save the file, for dq-check", () => download(name, editor.text)),
  ),
  editor.element,
  form.element,
);
const fileButton = button("File", "Show or hide the file", () => {
  workbench.hidden = !workbench.hidden;
  fileButton.ariaPressed = String(!workbench.hidden);
});
fileButton.ariaPressed = "true";
figures.hidden = true;
explorer.banner.actions.firstElementChild?.after(button("Simulate", "Time the protocol, as dq-sim does", simulate));
explorer.banner.actions.append(button("Copy link", "Copy a link to this file, scope and run", copyLink), fileButton);
explorer.banner.element.append(figures);
document.body.append(element("div", "playground", workbench, explorer.element));
addEventListener("hashchange", openAddress);
openAddress().then(warmUp);
