// Follows a line of the program to its kernels and its CUDA, and a line of CUDA or a kernel back.
"use strict";

function kernelsName(numbers) {
  const listed =
    numbers.length > 4
      ? `${numbers.slice(0, 3).join(", ")} and ${numbers.length - 3} more`
      : numbers.join(", ");
  return `kernel${numbers.length > 1 ? "s" : ""} ${listed}`;
}

class Trace {
  static MOST_KERNELS = 4;
  static MOST_LINES = 12; // For each of them.

  constructor(source, cuda) {
    Object.assign(this, { source, cuda, lit: new Map() });
    this.watch(source, (line) => this.follow(line));
    this.watch(cuda, (line) =>
      this.light(
        source,
        this.marks.filter((mark) => mark[2] === line).map((mark) => mark[0]),
      ),
    );
    byId("view").onpointerover = ({ target }) => {
      const box = target.closest(".box");
      if (!box) return;
      const kernels = box.matches(".after") ? this.views.kernels : this.views.kernelsBefore;
      this.light(
        source,
        kernels[[...box.ownerSVGElement.querySelectorAll(".box")].indexOf(box)].lines,
      );
    };
  }

  get marks() {
    return this.views?.marks ?? [];
  }

  // The pointer and the cursor both point.
  watch(editor, point) {
    let last;
    editor.getWrapperElement().onmousemove = ({ clientY }) => {
      const line = editor.lineAtHeight(clientY, "window") + 1;
      if (line !== last && line <= editor.lineCount()) point((last = line));
    };
    editor.getWrapperElement().onmouseleave = () => (last = null);
    editor.on("cursorActivity", () => editor.hasFocus() && point(editor.getCursor().line + 1));
  }

  light(editor, lines) {
    editor.operation(() => {
      for (const handle of this.lit.get(editor) ?? [])
        editor.removeLineClass(handle, "background", "lit");
      const present = lines.filter((line) => line <= editor.lineCount());
      this.lit.set(
        editor,
        present.map((line) => editor.addLineClass(line - 1, "background", "lit")),
      );
    });
  }

  // `views` is null while there is nothing to show.
  show(views) {
    this.views = views;
    this.codeLines = views?.cuda.split("\n");
    byId("trace").hidden = !views;
    this.follow(this.line);
  }

  describe(number, codeLines) {
    const { operators, bytes, predicted, isLibraryCall } = this.views.kernels[number - 1];
    const quote = (line) => {
      const code = element("span");
      CodeMirror.runMode(this.codeLines[line - 1].trim(), "text/x-c++src", code);
      return element("div", {}, element("span.number", {}, String(line)), code);
    };
    const rest = codeLines.length - Trace.MOST_LINES;
    return [
      element(
        "p",
        {},
        element("span.badge", {}, String(number)),
        element("b", {}, ` ${operators} `),
        element("span.quiet", {}, `moves ${bytes} in a predicted ${predicted}`),
      ),
      isLibraryCall && element("p.quiet", {}, "It is a call to cuBLAS, so it has no CUDA here."),
      codeLines.length > 0 &&
        element(
          "pre",
          {},
          codeLines.slice(0, Trace.MOST_LINES).map(quote),
          rest > 0 && element("div.quiet", {}, `and ${rest} more`),
        ),
    ];
  }

  follow(line) {
    this.line = line;
    const marks = this.marks.filter((mark) => mark[0] === line);
    const computing = (this.views?.kernels ?? []).flatMap(({ lines }, i) =>
      lines.includes(line) ? [i + 1] : [],
    );
    const numbers = [...new Set([...computing, ...marks.map((mark) => mark[1])])].sort(
      (a, b) => a - b,
    );
    const codeLines = (some) => [...new Set(some.map((mark) => mark[2]))];

    this.light(this.source, numbers.length ? [line] : []);
    if (!byId("cuda").hidden) {
      this.light(this.cuda, codeLines(marks));
      if (marks.length)
        this.cuda.scrollTo(
          null,
          this.cuda.heightAtLine(marks[0][2] - 1, "local") - byId("cuda").clientHeight / 3,
        );
    }
    for (const [kind, kernels] of [
      ["before", this.views?.kernelsBefore],
      ["after", this.views?.kernels],
    ])
      byId("view")
        .querySelectorAll(`.box.${kind}`)
        .forEach((box, i) =>
          box.classList.toggle("lit", Boolean(kernels?.[i].lines.includes(line))),
        );
    const box = byId("view").querySelector(".box.after.lit");
    if (box) revealIn(byId("panel"), box);

    if (!numbers.length)
      return fill(
        byId("trace"),
        element("p.quiet", {}, "Point at a line of the program to see its kernel and its CUDA."),
      );
    fill(
      byId("trace"),
      element("h3", {}, `Line ${line} is in ${kernelsName(numbers)}`),
      numbers
        .slice(0, Trace.MOST_KERNELS)
        .flatMap((number) =>
          this.describe(number, codeLines(marks.filter((mark) => mark[1] === number))),
        ),
    );
  }
}
