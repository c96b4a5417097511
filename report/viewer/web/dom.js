/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Makes an element. A string among its children becomes text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  fill(made, children);
  return made;
}

/**
 * Replaces an element's children, and leaves out the empty ones.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
  const all = document.createDocumentFragment();
  for (const child of children) if (child) all.append(child);
  parent.replaceChildren(all);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  assign(made, attributes);
  made.append(...children);
  return made;
}

/**
 * @param {Element} target
 * @param {Record<string, string | number>} attributes
 */
export function assign(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, String(value));
}

/**
 * @param {string} text
 * @param {string} hint what it does, and its key if it has one
 * @param {(event: MouseEvent) => unknown} action
 */
export function button(text, hint, action) {
  const made = element("button", "", text);
  made.type = "button";
  made.title = hint;
  made.addEventListener("click", action);
  return made;
}

/**
 * Makes a list that drops down under a title, and does something with the item that is picked.
 * @param {string} title
 * @param {string} hint
 * @param {(value: string) => unknown} action
 */
export function menu(title, hint, action) {
  const items = element("div", "items");
  const summary = element("summary", "", title);
  const made = element("details", "menu", summary, items);
  summary.title = hint;
  const close = () => made.toggleAttribute("open", false);
  addEventListener("click", (event) => summary.contains(/** @type {Node} */ (event.target)) || close());
  made.addEventListener("keydown", (event) => event.key === "Escape" && close());
  return {
    element: made,
    /** @param {Record<string, string>} texts of the items, by their values */
    offer: (texts) =>
      fill(
        items,
        Object.entries(texts).map(([value, text]) => button(text, "", () => action(value))),
      ),
  };
}

/**
 * Hands the user a file.
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const link = element("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob([text]));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * Makes a region that scrolls, and that the keyboard can reach.
 * @param {string} className
 * @param {string} name for a screen reader
 * @param {Child[]} children
 */
export function pane(className, name, ...children) {
  const made = element("section", `pane ${className}`, ...children);
  made.tabIndex = 0;
  made.ariaLabel = name;
  return made;
}

/**
 * Scrolls one pane, and not the page, as little as brings a box into sight.
 * @param {Element} scroller
 * @param {{left: number, right: number, top: number, bottom: number}} box in the window's coordinates
 * @param {number} covered how much of the pane's top lies under a heading
 */
export function reveal(scroller, box, covered = 0) {
  const { left, top } = scroller.getBoundingClientRect();
  // Of a box that is larger than the pane, its beginning matters most.
  /** @type {(low: number, high: number, least: number, most: number) => number} */
  const shift = (low, high, least, most) => Math.min(low - least, Math.max(high - most, 0));
  scroller.scrollBy(shift(box.left, box.right, left, left + scroller.clientWidth), shift(box.top, box.bottom, top + covered, top + scroller.clientHeight));
}

/**
 * Lets a long name break between its words: after _ . / or before a capital.
 * @param {string} name
 */
export function breakable(name) {
  return name.split(/(?<=[_./])|(?<=\p{Ll})(?=\p{Lu})/u).flatMap((word, i) => (i ? [element("wbr"), word] : [word]));
}

/** The Data of the Go side's viewer.Page. */
export function pageData() {
  return JSON.parse(document.getElementById("data")?.textContent ?? "null");
}
