"use strict";
// Whatever comes from the model goes into the page as text nodes, never as markup.
const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);
const last = run.steps.length;
const loopStart = last - run.loop + 1;
const pane = byId("diagram");
const svg = pane.querySelector("svg");
const drawn = [...svg.querySelectorAll("[data-step], [data-sent]")];
let now = last;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// stateAt is a host's state after so many steps.
function stateAt(host, count) {
  for (let i = count - 1; i >= 0; i--) {
    if (run.steps[i].host === host.id) return run.steps[i].state;
  }
  return host.state;
}

function card(host, step) {
  const state = stateAt(host, now);
  const acting = step?.host === host.id;
  const before = new Set(stateAt(host, acting ? now - 1 : now).variables.map(String));
  const title = element("h3", "", host.name);
  if (state.phase) title.append(element("span", "phase " + state.phase, state.phase));
  const rows = state.variables.map((variable) =>
    element("tr", before.has(String(variable)) ? "" : "changed", element("th", "", variable[0]), element("td", "", variable[1])));
  const role = now === last && run.violators.includes(host.id) ? " violator" : acting ? " acting" : "";
  return element("div", "card" + role, title, element("table", "", ...rows));
}

function channelRows() {
  const rows = [];
  let channel;
  for (const flight of run.flights) {
    if (flight.since > now || flight.until <= now) continue;
    if (flight.channel !== channel) {
      channel = flight.channel;
      rows.push(element("tr", "", element("th", "", channel), element("td", "")));
    }
    rows.at(-1).lastChild.append(element("span", "message" + (now > 0 && flight.since === now ? " changed" : ""), flight.message));
  }
  return rows.length ? rows : [element("tr", "", element("th", "", "nothing"))];
}

function showStep(step) {
  const start = run.earlier ? `The state after ${run.earlier} earlier steps.` : "The first state.";
  byId("action").replaceChildren(...(step ? [element("b", "", step.actor), " " + step.text] : [start]));
  byId("changes").replaceChildren(...(step?.changes ?? []).map((c) => element("span", "", `${c.name}: ${c.old} → ${c.new}`)));
  const tick = step?.tick == null ? "" : `, tick ${step.tick}`;
  byId("position").textContent = `step ${now} of ${last}${tick}${run.loop && now >= loopStart ? ", in the loop" : ""}`;
  byId("first").disabled = byId("back").disabled = now === 0;
  byId("last").disabled = now === last;
  byId("next").disabled = now === last && !run.loop;
  byId("conclusion")?.toggleAttribute("hidden", now < last);
}

function showDiagram() {
  for (const part of drawn) {
    const { step, sent, ended } = part.dataset;
    part.classList.toggle("later", Number(step ?? sent) > now);
    part.classList.toggle("current", now > 0 && (Number(step ?? sent) === now || Number(ended) === now));
  }
  const pill = svg.querySelector(`[data-step="${now}"] .pill`)?.getBoundingClientRect();
  if (!pill) return pane.scrollTo(0, 0);
  const view = pane.getBoundingClientRect();
  const overshoot = (low, high, least, most) => Math.min(low - least, 0) + Math.max(high - most, 0);
  pane.scrollBy(overshoot(pill.left, pill.right, view.left + 40, view.right - 40),
    overshoot(pill.top, pill.bottom, view.top + view.height / 4, view.bottom - view.height / 4));
}

function show(count) {
  now = Math.max(0, Math.min(last, count));
  const step = run.steps[now - 1];
  showStep(step);
  byId("hosts").replaceChildren(...run.hosts.map((host) => card(host, step)));
  byId("channels").replaceChildren(...channelRows());
  showDiagram();
}

// The hosts' names stay in sight, in a copy of the diagram's top.
const { width, height } = svg.viewBox.baseVal;
const heads = svg.cloneNode(false);
const names = svg.querySelector(".heads").getBBox();
const headsHeight = names.y + names.height + 4;
heads.append(svg.querySelector(".heads").cloneNode(true));
heads.setAttribute("viewBox", `0 0 ${width} ${headsHeight}`);
heads.setAttribute("height", headsHeight);
heads.setAttribute("aria-hidden", "true");
heads.classList.add("heads");
svg.before(heads);

// fit makes the diagram as large as its pane allows, and scrolls rather than shrink it beyond reading.
function fit() {
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize) / 16;
  const whole = Math.max((pane.clientHeight - 2) / height, 0.95 * rem);
  const scale = Math.max(Math.min((pane.offsetWidth - 20) / width, whole, 1.6 * rem), 0.7);
  svg.style.width = heads.style.width = width * scale + "px";
  heads.style.marginBottom = -headsHeight * scale + "px";
}

const moves = {
  first: () => show(0),
  back: () => show(now - 1),
  next: () => show(now === last && run.loop ? loopStart : now + 1),
  last: () => show(last),
};
// A presenter's remote sends PageUp and PageDown.
const keys = { Home: "first", End: "last", ArrowLeft: "back", ArrowUp: "back", PageUp: "back", ArrowRight: "next", ArrowDown: "next", PageDown: "next", " ": "next" };
for (const [id, move] of Object.entries(moves)) byId(id).onclick = move;
addEventListener("keydown", (event) => {
  const pressesButton = event.key === " " && event.target.tagName === "BUTTON";
  if (!keys[event.key] || pressesButton || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  moves[keys[event.key]]();
});
svg.addEventListener("click", (event) => {
  const step = event.target.closest("[data-step]");
  if (step) show(Number(step.dataset.step));
});
addEventListener("resize", fit);
fit();
show(last);
