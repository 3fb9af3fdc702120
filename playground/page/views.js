// The right-hand side: before and after, and one view at a time. The compiler has drawn them all.
"use strict";

function comparison(title, { before, after, gain, gainText }, better, worse) {
  const bar = (kind, text, share) =>
    element(`div.measure.${kind}`, {}, element("span.when", {}, kind),
      element("span.track", {}, element("span.bar", { style: `width: ${100 * Math.min(1, share)}%` })), element("b", {}, text));
  const change = Math.abs(gain - 1) < 0.005 ? "the same" : gain > 1 ? `${gainText}× ${better}` : `${(1 / gain).toFixed(2)}× ${worse}`;
  return element("div.card", {}, element("h3", {}, title, element("span.gain", {}, change)),
    bar("before", before, gain), bar("after", after, 1 / gain));
}

// The lines that start a section are picked out.
const listing = (text) =>
  element("pre.listing", {}, text.split(/^(Kernel \d+:.*|Boundaries,.*|What would help.*)$/m).map((part, i) => (i % 2 ? element("b", {}, part) : part)));

const VIEWS = {
  roofline: {
    title: "Roofline",
    draw: (views, state) => [
      state.measured.length > 0 && element("p.measured-note", {}, describeMeasured(state, JSON.parse(views.json))),
      element("div.chart", {}, picture(views.roofline)),
      views.sweepTable && listing(views.sweepTable),
    ],
  },
  traffic: {
    title: "Traffic",
    draw: (views) => [
      element("p.quiet", {}, "A box is a kernel, and an arrow is a trip through memory. Grey arrows are inputs and outputs. ",
        element("span.traffic", {}, "Red ones"), " are intermediates, which fusion can remove."),
      element("div.pair", {},
        element("section.before", {}, element("h3", {}, `Before: ${views.summary.bytes.before}`), picture(views.trafficBefore)),
        element("section.after", {}, element("h3", {}, `After: ${views.summary.bytes.after}`), picture(views.trafficAfter))),
    ],
  },
  explanation: { title: "Explanation", draw: (views) => [listing(views.explanation)] },
  cuda: { title: "CUDA", draw: () => [] },
  report: { title: "Report", draw: (views) => [views.sweepTable && listing(views.sweepTable), listing(views.table)] },
};

class Results {
  // `choose` takes a view's name.
  constructor(choose) {
    this.cuda = CodeMirror(byId("cuda"), {
      mode: "text/x-c++src",
      readOnly: true,
      lineNumbers: true,
      screenReaderLabel: "The CUDA",
      extraKeys: { Tab: false, "Shift-Tab": false },
    });
    const names = Object.keys(VIEWS);
    fill(byId("tabs"), names.map((name, i) => {
      const onkeydown = ({ key }) => {
        const next = { ArrowLeft: i - 1, ArrowRight: (i + 1) % names.length, Home: 0, End: -1 }[key];
        if (next === undefined) return;
        choose(names.at(next));
        byId(`tab-${names.at(next)}`).focus();
      };
      const tab = element("button", { id: `tab-${name}`, onclick: () => choose(name), onkeydown }, VIEWS[name].title);
      tab.setAttribute("role", "tab");
      return tab;
    }));
  }

  show(views, state) {
    const view = Object.hasOwn(VIEWS, state.view) ? state.view : "roofline";
    for (const tab of byId("tabs").children) {
      tab.ariaSelected = String(tab.id === `tab-${view}`);
      tab.tabIndex = tab.id === `tab-${view}` ? 0 : -1;
    }
    byId("panel").setAttribute("aria-labelledby", `tab-${view}`);
    byId("cuda").hidden = view !== "cuda" || !views;
    byId("view").hidden = !byId("cuda").hidden;
    byId("verdict").textContent = views?.verdict ?? "";
    fill(byId("summary"), views && [
      comparison("Kernels", views.summary.kernels, "fewer", "more"),
      comparison("Memory traffic", views.summary.bytes, "less", "more"),
      comparison("Predicted time", views.summary.time, "faster", "slower"),
    ]);
    fill(byId("view"), views && VIEWS[view].draw(views, state));
    if (byId("cuda").hidden) return;
    if (this.cuda.getValue() !== views.cuda) {
      const { left, top } = this.cuda.getScrollInfo();
      this.cuda.setValue(views.cuda);
      this.cuda.clearHistory();
      this.cuda.scrollTo(left, top);
    }
    this.cuda.refresh();
  }
}

function showMessages(diagnostics, goTo) {
  fill(byId("messages"), diagnostics.map(({ severity, message, from }) =>
    element(`p.${severity}`, {}, element("b", {}, `${severity}: `), message, " ",
      from && element("button.link", { onclick: () => goTo(from) }, `line ${from[0]}`))));
}
