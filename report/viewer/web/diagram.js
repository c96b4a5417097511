/** @import { Diagram } from "dq/viewer/types" */
import { assign, element, fill, pane, reveal, shape } from "dq/viewer/dom.js";

/** Rows drawn beyond those in sight. The rest wait for a scroll, so a step costs the same in a run of any length. */
const spareRows = 6;
/** Below this scale the diagram scrolls, since it could not be read. */
const smallestScale = 0.75;

/** The space-time diagram, with one step marked and the later ones veiled. */
export class DiagramPane {
  #heads = shape("svg", { class: "dq heads", "aria-hidden": "true" });
  #band = shape("rect", { class: "band" });
  #parts = shape("g");
  #veil = shape("rect", { class: "veil" });
  #body = shape("svg", { class: "dq body", role: "img", "aria-label": "The run, with time going down" }, this.#parts, this.#band, this.#veil);
  element = pane("diagram", "Space-time diagram", this.#heads, this.#body);
  legend = element("div", "legend");

  /** @type {Diagram} */
  #diagram = { width: 1, height: 1, top: 0, rowHeight: 1, heads: "", lanes: "", since: 0, parts: [], bars: [] };
  #drawn = { from: 0, to: -1 };
  #scale = 1;
  #now = 0;

  /** @param {(row: number) => void} onPick */
  constructor(onPick) {
    // The page may have moved by the second click of a double click.
    this.#body.addEventListener("click", (event) => event.detail <= 1 && onPick(Math.round(this.#rowAt(event.clientY))));
    this.element.addEventListener("scroll", () => this.#drawInSight());
    new ResizeObserver(() => {
      this.#fit();
      this.follow();
    }).observe(this.element, { box: "border-box" });
    addEventListener("beforeprint", () => this.#draw(0, Infinity));
  }

  /** @param {Diagram} diagram its SVG is escaped by package trace */
  load(diagram) {
    const old = this.#diagram;
    this.#diagram = diagram;
    this.#parts.replaceChildren(); // so that they are not laid out again, only to be replaced
    this.#drawn = { from: 0, to: -1 };
    if (diagram.heads !== old.heads) this.#heads.innerHTML = diagram.heads;
    assign(this.#heads, { viewBox: `0 0 ${diagram.width} ${diagram.top}` });
    assign(this.#body, { viewBox: `0 ${diagram.top} ${diagram.width} ${diagram.height - diagram.top}` });
    const key = (/** @type {string} */ bar) =>
      element("span", "", shape("svg", { class: "dq", viewBox: "0 0 14 16" }, shape("path", { class: bar, d: "M7 0V16" })), bar);
    if (String(diagram.bars) !== String(old.bars)) fill(this.legend, diagram.bars.map(key));
    this.#fit();
  }

  /**
   * @param {number} now the step to mark
   * @param {boolean} isLast
   */
  mark(now, isLast) {
    const { width, height, top, rowHeight } = this.#diagram;
    const below = top + (now + 0.5) * rowHeight;
    this.#now = now;
    assign(this.#band, { y: below - rowHeight, width, height: rowHeight });
    assign(this.#veil, { y: below, width, height: isLast ? 0 : height - below });
    this.#highlight();
  }

  /** Scrolls to the marked step, with a few rows on each side of it. */
  follow() {
    const row = this.#band.getBoundingClientRect();
    const around = Math.min(3 * row.height, this.element.clientHeight / 4);
    const { left } = this.element.getBoundingClientRect();
    reveal(this.element, { left, right: left, top: row.top - around, bottom: row.bottom + around }, this.#heads.clientHeight);
    this.#drawInSight();
    const pill = this.#parts.querySelector(".current .pill")?.getBoundingClientRect();
    if (pill) reveal(this.element, { left: pill.left - 30, right: pill.right + 30, top: pill.top, bottom: pill.bottom });
  }

  /** Makes the diagram fill its pane, within the sizes that read well. */
  #fit() {
    const { width, height, top } = this.#diagram;
    const style = getComputedStyle(this.element);
    const likeText = Number.parseFloat(style.fontSize) / 15;
    const whole = Math.min((this.element.offsetHeight - 4) / height, Number(style.getPropertyValue("--largest-zoom")) * likeText);
    this.#scale = Math.max(Math.min((this.element.offsetWidth - 18) / width, Math.max(whole, likeText)), smallestScale);
    assign(this.#heads, { width: width * this.#scale, height: top * this.#scale });
    assign(this.#body, { width: width * this.#scale, height: (height - top) * this.#scale });
  }

  /** @param {number} y in the window */
  #rowAt(y) {
    return (y - this.#body.getBoundingClientRect().top) / this.#scale / this.#diagram.rowHeight;
  }

  #drawInSight() {
    const { top, bottom } = this.element.getBoundingClientRect();
    const [from, to] = [this.#rowAt(top) - 1, this.#rowAt(bottom) + 1];
    if (from < this.#drawn.from || to > this.#drawn.to) this.#draw(from - spareRows, to + spareRows);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #draw(from, to) {
    this.#drawn = { from, to };
    const inRange = this.#diagram.parts.filter((part) => part.to >= from && part.from <= to).sort((a, b) => a.layer - b.layer);
    this.#parts.innerHTML = inRange.map((part) => part.svg).join("");
    // An arrow is too thin to point at, so its tooltip also goes on a wider, unseen copy under all the arrows.
    const arrows = [...this.#parts.querySelectorAll(".flight")];
    const reach = (/** @type {Element} */ arrow) => shape("path", { class: "reach", d: arrow.getAttribute("d") ?? "" }, shape("title", {}, arrow.textContent));
    arrows[0]?.before(...arrows.map(reach));
    this.#highlight();
  }

  #highlight() {
    const now = this.#now;
    for (const part of this.#parts.querySelectorAll(".current")) part.classList.remove("current");
    if (now === 0) return;
    for (const part of this.#parts.querySelectorAll(`[data-step="${now}"], [data-sent="${now}"], [data-ended="${now}"]`)) part.classList.add("current");
  }
}
