// The one module that needs Node: tools/web bundles it with CodeMirror.
/** @import { Problem } from "dq/playground/types" */
import { indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";

// The colours are the page's, and so follow its light or dark scheme.
const highlights = HighlightStyle.define([
  { tag: [tags.propertyName, tags.definition(tags.propertyName)], color: "var(--k0)" },
  { tag: tags.comment, color: "var(--faint)", fontStyle: "italic" },
  { tag: tags.string, color: "var(--k2)" },
  { tag: [tags.labelName, tags.typeName, tags.keyword], color: "var(--k1)" },
]);
const theme = EditorView.theme({
  ".cm-scroller": { fontFamily: "var(--mono)" },
  ".cm-gutters, .cm-panels, .cm-tooltip": { color: "var(--faint)", background: "var(--panel)", borderColor: "var(--rule)" },
  ".cm-diagnostic": { color: "var(--ink)" },
  ".cm-button, .cm-textfield": { background: "var(--paper)" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "#8881" },
  ".cm-cursor": { borderColor: "var(--ink)" },
  ".cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground": { background: "#58f5" },
});

/** An editor of YAML. Tab indents; Escape and then Tab leaves it. */
export class Editor {
  #view;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#view = new EditorView({
      extensions: [
        basicSetup,
        keymap.of([indentWithTab]),
        yaml(),
        lintGutter(),
        syntaxHighlighting(highlights),
        theme,
        EditorView.contentAttributes.of({ "aria-label": "The protocol, in YAML" }),
        EditorView.updateListener.of((update) => update.docChanged && onChange()),
      ],
    });
    this.element = this.#view.dom;
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  set text(text) {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert: text }, selection: { anchor: 0 }, scrollIntoView: true });
  }

  /**
   * Underlines a mistake from its column to the end of its line, and takes away any earlier mark.
   * @param {Problem} [problem]
   */
  mark(problem) {
    const { state } = this.#view;
    /** @type {import("@codemirror/lint").Diagnostic[]} */
    const marks = [];
    if (problem?.line) {
      const line = state.doc.line(Math.min(problem.line, state.doc.lines));
      const before = [...line.text].slice(0, Math.max((problem.column ?? 1) - 1, 0)).join("");
      marks.push({ from: line.from + before.length, to: line.to, severity: "error", message: problem.message ?? problem.text });
    }
    this.#view.dispatch(setDiagnostics(state, marks));
  }
}
