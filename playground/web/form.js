/** @import { Field, Values } from "dq/playground/types" */
import { element, fill, pane } from "dq/viewer/dom.js";

/** The scope, the file's parameters and the simulation's settings. The Go side lists the fields, and checks their values. */
export class Form {
  element = pane("form", "Scope and settings");
  /** What was typed, if it is not the default. @type {Values} */
  #values = {};
  /** The fields that are shown, as JSON. */
  #shown = "";
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  get values() {
    return this.#values;
  }

  set values(values) {
    this.#values = values;
    this.#shown = "";
  }

  /** @param {Field[]} fields */
  show(fields) {
    if (JSON.stringify(fields) === this.#shown) return; // so that the field in use keeps the focus
    this.#shown = JSON.stringify(fields);
    const groups = [...new Set(fields.map((field) => field.group))];
    /** @param {string} group */
    const labels = (group) => fields.filter((field) => field.group === group).map((field) => this.#label(field));
    fill(
      this.element,
      groups.map((group) => element("fieldset", "", element("legend", "", group), ...labels(group))),
    );
  }

  /** @param {Field} field */
  #label({ group, name, about, choices, default: usual }) {
    const input = choices ? element("select", "", ...choices.map((choice) => element("option", "", choice))) : element("input");
    input.name = name;
    input.value = this.#values[group]?.[name] ?? usual;
    input.style.setProperty("--letters", String(usual.length));
    input.addEventListener("input", () => {
      const others = Object.entries(this.#values[group] ?? {}).filter(([other]) => other !== name);
      this.#values = { ...this.#values, [group]: Object.fromEntries(input.value === usual ? others : [...others, [name, input.value]]) };
      this.#onChange();
    });
    const label = element("label", "", name, input);
    label.title = about;
    return label;
  }
}
