// The program's editor, and what is drawn over its text.
"use strict";

CodeMirror.defineSimpleMode("fusec", {
  start: [
    { regex: /#.*/, token: "comment" },
    { regex: /(?:dynamic|dim|const|type|input|output|def|return|for|in)\b/, token: "keyword" },
    { regex: /(?:bool|[iuf]\d+|bf16|f8e\dm\d)\b/, token: "type" },
    { regex: /\d[\w.]*(?:(?<=e)[-+]\d+)?|(?:true|false|inf)\b/, token: "number" },
    { regex: /\w+(?=\()/, token: "builtin" },
    { regex: /\w+/, token: null },
    { regex: /\{/, indent: true },
    { regex: /\}/, dedent: true },
  ],
  meta: { lineComment: "#", electricChars: "}" },
});

class Editor {
  constructor(onChange) {
    this.overlays = [];
    this.code = CodeMirror(byId("editor"), {
      mode: "fusec",
      lineNumbers: true,
      lineWrapping: true,
      matchBrackets: true,
      dragDrop: false, // A file that is dropped is opened, and not pasted.
      gutters: ["CodeMirror-linenumbers", "kernel-gutter"],
      screenReaderLabel: "The program",
      // Tab must lead out, for those who have only a keyboard.
      extraKeys: {
        Tab: false,
        "Shift-Tab": false,
        "Ctrl-/": "toggleComment",
        "Cmd-/": "toggleComment",
      },
    });
    this.code.on("beforeChange", (code, change) => {
      const growth = change.text.join("\n").length - code.getRange(change.from, change.to).length;
      if (code.getValue().length + growth <= MOST_CHARACTERS) return;
      change.cancel();
      notify(`That was left out: ${TOO_LONG}.`);
    });
    this.code.on("changes", (code, changes) => {
      if (changes[0].origin !== "load") onChange(code.getValue());
    });
  }

  load(text) {
    this.code.replaceRange(
      text,
      CodeMirror.Pos(0, 0),
      CodeMirror.Pos(this.code.lineCount(), 0),
      "load",
    );
    this.code.clearHistory();
    this.code.setCursor(0, 0);
    this.code.refresh();
    this.code.scrollTo(0, 0);
    this.annotate([], [], []);
  }

  // The compiler counts characters from 1, and the editor UTF-16 units from 0.
  position([line, column]) {
    const before = [...(this.code.getLine(line - 1) ?? "")].slice(0, column - 1);
    return this.code.clipPos(CodeMirror.Pos(line - 1, before.join("").length));
  }

  underline({ severity, message, from, to }) {
    const [start, end] = [this.position(from), this.position(to)];
    const options = { className: `underline-${severity}`, attributes: { title: message } };
    if (start.line === end.line && start.ch < end.ch)
      return this.code.markText(start, end, options);
    const lineEnd = CodeMirror.Pos(start.line, this.code.getLine(start.line).length);
    if (start.ch < lineEnd.ch) return this.code.markText(start, lineEnd, options);
    // Something is missing at the end of a line.
    return this.code.setBookmark(start, {
      widget: element(`span.${options.className}`, { title: message }, "\u00a0\u00a0"),
    });
  }

  // `overrides` are the declarations that a slider or a menu has changed.
  annotate(diagnostics, overrides, kernels) {
    this.code.operation(() => {
      this.overlays.forEach((overlay) => overlay.clear());
      this.overlays = [
        ...diagnostics.filter((each) => each.from).map((each) => this.underline(each)),
        ...overrides.map(({ line, name, value }) =>
          this.code.setBookmark(CodeMirror.Pos(line - 1), {
            widget: element("span.override", {}, `now ${name} = ${value}`),
            insertLeft: true,
          }),
        ),
      ];
      this.code.clearGutter("kernel-gutter");
      const byLine = new Map();
      kernels.forEach(({ lines }, i) => {
        for (const line of lines) (byLine.get(line) ?? byLine.set(line, []).get(line)).push(i + 1);
      });
      for (const [line, numbers] of byLine) {
        const badge = element(
          "span.badge",
          { title: `In ${kernelsName(numbers)}` },
          `${numbers[0]}${numbers.length > 1 ? "+" : ""}`,
        );
        this.code.setGutterMarker(line - 1, "kernel-gutter", badge);
      }
    });
  }

  goTo(place) {
    this.code.setCursor(this.position(place));
    this.code.focus();
  }
}
