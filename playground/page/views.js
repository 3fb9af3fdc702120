// The right-hand side: before and after, and one view at a time. The compiler has drawn them all.
"use strict";

function comparison(title, { before, after, gain, gainText }) {
  const bar = (kind, text, share) =>
    element(
      `div.measure.${kind}`,
      {},
      element("span.when", {}, kind),
      element(
        "span.track",
        {},
        element("span.bar", { style: `width: ${100 * Math.min(1, share)}%` }),
      ),
      element("b", {}, text),
    );
  const change = element(
    "span.gain",
    { title: "The gain: before, divided by after" },
    `${gainText.replace(/\.0+$/, "")}×`,
  );
  return element(
    "div.card",
    {},
    element("h3", {}, title, change),
    bar("before", before, gain),
    bar("after", after, 1 / gain),
  );
}

// The lines that start a section are picked out.
const listing = (text) =>
  element(
    "pre.listing",
    {},
    text
      .split(/^(Kernel \d+:.*|Boundaries,.*|What would help.*)$/m)
      .map((part, i) => (i % 2 ? element("b", {}, part) : part)),
  );

function markedRoofline({ roofline, path: [first] }, controls) {
  const svg = picture(roofline);
  const title = first && `${first.name}=${controls.valueShown.get(first.name)}:`;
  for (const marker of svg.querySelectorAll(".marker.predicted")) {
    if (!title || !marker.textContent.startsWith(title)) continue;
    marker.classList.add("current");
    // Beneath the lines and the labels, so that it hides none.
    const halo = marker.lastChild.cloneNode();
    halo.classList.add("halo");
    svg.querySelector(".grid").before(halo);
  }
  return svg;
}

function pathTable(path, state, controls) {
  const cells = (tag, ...texts) => texts.map((text) => text && element(tag, {}, text));
  const rows = path.map(({ name, value, time, rate }) => {
    const onclick = () => controls.set(name, value);
    return element(
      controls.valueShown.get(name) === value ? "tr.current" : "tr",
      { onclick },
      cells("th", value),
      cells("td.before", state.rate ? time.after : time.before),
      cells("td.after", state.rate ? rate : time.after),
    );
  });
  const headings = state.rate ? ["after", "a second"] : ["before", "after"];
  return [
    element("h3", {}, "Predicted times"),
    element(
      state.rate ? "table.rates" : "table",
      {},
      element("tr", {}, cells("th", path[0].name, ...headings)),
      rows,
    ),
  ];
}

function kernelList(kernels) {
  const MOST = 30;
  return [
    element("h3", {}, "After fusion, predicted"),
    ...kernels
      .slice(0, MOST)
      .map(({ operators, predicted, bound }, i) =>
        element(
          "p.kernel",
          {},
          element("span.badge", {}, String(i + 1)),
          element(
            "span",
            {},
            operators,
            element("br"),
            element("b.after", {}, predicted),
            element("span.quiet", {}, ` ${bound}-bound`),
          ),
        ),
      ),
    kernels.length > MOST && element("p.quiet", {}, `and ${kernels.length - MOST} more`),
  ];
}

const VIEWS = {
  roofline: {
    title: "Roofline",
    draw: (views, state, controls) => [
      state.measured.length > 0 &&
        element("p.measured-note", {}, describeMeasured(state, JSON.parse(views.json))),
      element(
        "div.roofline",
        {},
        element("div.chart", {}, markedRoofline(views, controls)),
        element(
          "aside",
          {},
          views.path.length ? pathTable(views.path, state, controls) : kernelList(views.kernels),
        ),
      ),
    ],
  },
  traffic: {
    title: "Traffic",
    draw: (views) => [
      element(
        "p.quiet",
        {},
        "A box is a kernel, and an arrow is a trip through memory. Grey arrows are inputs and outputs. ",
        element("span.traffic", {}, "Red ones"),
        " are intermediates, which fusion can remove.",
      ),
      element(
        "div.pair",
        {},
        element(
          "section.before",
          {},
          element("h3", {}, `Before: ${views.summary.bytes.before}`),
          picture(views.trafficBefore),
        ),
        element(
          "section.after",
          {},
          element("h3", {}, `After: ${views.summary.bytes.after}`),
          picture(views.trafficAfter),
        ),
      ),
    ],
  },
  explanation: { title: "Explanation", draw: (views) => [listing(views.explanation)] },
  cuda: {
    title: "CUDA",
    draw: () => ["This card is described by its rates alone, so it has no CUDA. Choose another."],
  },
  report: {
    title: "Report",
    draw: (views) => [views.sweepTable && listing(views.sweepTable), listing(views.table)],
  },
};

class Results {
  // `choose` takes a view's name.
  constructor(choose, controls) {
    this.controls = controls;
    this.cuda = CodeMirror(byId("cuda"), {
      mode: "text/x-c++src",
      readOnly: true,
      dragDrop: false,
      viewportMargin: 2,
      lineNumbers: true,
      screenReaderLabel: "The CUDA",
      extraKeys: { Tab: false, "Shift-Tab": false },
    });
    const names = Object.keys(VIEWS);
    fill(
      byId("tabs"),
      names.map((name, i) => {
        const onkeydown = ({ key }) => {
          const next = { ArrowLeft: i - 1, ArrowRight: (i + 1) % names.length, Home: 0, End: -1 }[
            key
          ];
          if (next === undefined) return;
          choose(names.at(next));
          byId(`tab-${names.at(next)}`).focus();
        };
        const tab = element(
          "button",
          { id: `tab-${name}`, onclick: () => choose(name), onkeydown },
          VIEWS[name].title,
        );
        tab.setAttribute("role", "tab");
        return tab;
      }),
    );
  }

  show(views, state) {
    const view = Object.hasOwn(VIEWS, state.view) ? state.view : "roofline";
    for (const tab of byId("tabs").children) {
      tab.ariaSelected = String(tab.id === `tab-${view}`);
      tab.tabIndex = tab.id === `tab-${view}` ? 0 : -1;
    }
    byId("panel").setAttribute("aria-labelledby", `tab-${view}`);
    const wasHidden = byId("cuda").hidden;
    byId("cuda").hidden = view !== "cuda" || !views?.cuda;
    byId("view").hidden = !byId("cuda").hidden;
    byId("verdict").textContent = views?.verdict.replace(/(\d) /g, "$1\u00a0") ?? "";
    fill(
      byId("summary"),
      views && [
        comparison("Kernels", views.summary.kernels),
        comparison("Bytes moved", views.summary.bytes),
        comparison("Predicted time", views.summary.time),
      ],
    );
    fill(byId("view"), views && VIEWS[view].draw(views, state, this.controls));
    const row = byId("view").querySelector("tr.current");
    if (row) revealIn(row.closest("aside"), row);
    if (!byId("cuda").hidden) this.showCuda(views.cuda, wasHidden);
  }

  // Lines that stay the same keep their colours, their heights and their place.
  showCuda(text, wasHidden) {
    const [old, lines] = [this.cuda.getValue().split("\n"), text.split("\n")];
    const shared = Math.min(old.length, lines.length) - 1;
    let [head, tail] = [0, 1];
    while (head < shared && old[head] === lines[head]) head++;
    while (head + tail <= shared && old.at(-tail - 1) === lines.at(-tail - 1)) tail++;
    const middle = lines
      .slice(head, -tail)
      .map((line) => `${line}\n`)
      .join("");
    if (wasHidden) this.cuda.refresh();
    this.cuda.replaceRange(middle, CodeMirror.Pos(head, 0), CodeMirror.Pos(old.length - tail, 0));
    this.cuda.clearHistory();
  }
}

function showMessages(diagnostics, goTo) {
  fill(
    byId("messages"),
    diagnostics.map(({ severity, message, from }) =>
      element(
        `p.${severity}`,
        {},
        element("b", {}, `${severity}: `),
        message,
        " ",
        from && element("button.link", { onclick: () => goTo(from) }, `line ${from[0]}`),
      ),
    ),
  );
}
