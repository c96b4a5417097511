/** @import { Graph, Picture } from "dq/explorer/types" */
import { element, fill, pane, reveal, shape } from "dq/viewer/dom.js";

// In pixels.
const rowHeight = 46;
const radius = 8;
const border = 24;
const [narrowestColumn, widestColumn] = [22, 70];

/** The states and steps of a small model. The Go side has laid them out. */
export class GraphPane {
  element = pane("graph", "Graph of states");
  /** Of the subject whose graph is drawn. */
  version = "";
  /** @type {SVGElement[]} */
  #states = [];
  /** @type {{from: number, to: number, line: SVGElement}[]} */
  #steps = [];
  /** @type {number[]} */
  #visits = [];
  #onPick;

  /** @param {(state: number) => void} onPick */
  constructor(onPick) {
    this.#onPick = onPick;
  }

  /** @param {Picture} picture */
  load({ version, graph, tooLarge, visits }) {
    this.version = version;
    this.#visits = visits;
    if (graph) this.#draw(graph);
    if (tooLarge) fill(this.element, [element("p", "hint", `Here ${tooLarge}. Try fewer hosts, requests or faults.`)]);
  }

  /** @param {number} now the step of the run that is shown */
  mark(now) {
    const here = this.#visits[now];
    const taken = new Set(this.#visits.slice(0, now).map((from, i) => `${from} ${this.#visits[i + 1]}`));
    for (const [number, state] of this.#states.entries()) state.classList.toggle("here", number === here);
    for (const { from, to, line } of this.#steps) {
      line.classList.toggle("taken", taken.has(`${from} ${to}`));
      line.classList.toggle("enabled", from === here);
    }
    const box = this.#states[here]?.getBoundingClientRect();
    if (box) reveal(this.element, { left: box.left - 40, right: box.right + 40, top: box.top - 30, bottom: box.bottom + rowHeight + 10 });
  }

  /** @param {Graph} graph */
  #draw({ states, steps }) {
    const left = Math.min(...states.map((state) => state.x));
    const columns = Math.max(...states.map((state) => state.x)) - left;
    const column = Math.max(narrowestColumn, Math.min(widestColumn, (this.element.clientWidth - 3 * border) / columns));
    const places = states.map((state) => ({ x: border + (state.x - left) * column, y: border + state.depth * rowHeight }));
    this.#steps = steps.map(({ from, to, text, fault }) => ({
      from,
      to,
      line: shape("path", { class: fault ? "link fault" : "link", d: route(places[from], places[to]) }, shape("title", {}, text)),
    }));
    this.#states = states.map(({ text, wrong, cut }, number) => {
      const look = wrong ? "node wrong" : cut ? "node cut" : "node";
      const dot = shape("circle", { class: look, cx: places[number].x, cy: places[number].y, r: radius }, shape("title", {}, [text, wrong].join("\n").trim()));
      dot.addEventListener("click", (event) => event.detail <= 1 && this.#onPick(number));
      return dot;
    });
    const arrowhead = shape("marker", {
      id: "arrowhead",
      viewBox: "0 0 10 8",
      refX: 10,
      refY: 4,
      markerWidth: 8,
      markerHeight: 7,
      markerUnits: "userSpaceOnUse",
      orient: "auto",
    });
    arrowhead.append(shape("path", { d: "M0 0L10 4L0 8z" }));
    const size = { width: columns * column + 2 * border, height: (places.at(-1)?.y ?? 0) + border };
    const key = `${states.length} states and ${steps.length} steps. Blue is this run, and red a violation. Point at a state or a step to read it; click a state to go there.`;
    fill(this.element, [element("p", "hint", key), shape("svg", size, arrowhead, ...this.#steps.map((step) => step.line), ...this.#states)]);
  }
}

/**
 * A step to the next row is straight. One that goes back or sideways bends, to pass the states between.
 * @param {{x: number, y: number}} from
 * @param {{x: number, y: number}} to
 */
function route(from, to) {
  const bend = to.y > from.y ? 0 : 0.25;
  const via = { x: (from.x + to.x) / 2 + (from.y - to.y) * bend, y: (from.y + to.y) / 2 + (to.x - from.x) * bend };
  const short = (radius + 1) / Math.hypot(via.x - to.x, via.y - to.y);
  return `M${from.x} ${from.y}Q${via.x} ${via.y} ${to.x + (via.x - to.x) * short} ${to.y + (via.y - to.y) * short}`;
}
