// A slider for each dim, a menu for each type, and the menus for the command's flags.
"use strict";

const SWEPT_DTYPES = ["f64", "f32", "bf16", "f8e4m3"];

// Powers of two, well past the program's own value, with that and any that are swept.
function stopsAround([own = 1, ...swept]) {
  const stops = new Set([own, ...swept]);
  const last = Math.min(Math.max(4096, 16 * own, ...swept), 2 ** 48);
  for (let stop = 1; stop <= last; stop *= 2) stops.add(stop);
  return [...stops].sort((a, b) => a - b);
}

class Controls {
  // `change` takes a function that alters the state.
  constructor(change) {
    this.change = change;
    this.rows = new Map(); // By name.
    this.noteValues();
    for (const name of ["gpu", "fuse"])
      byId(name).onchange = ({ target }) => change((state) => (state[name] = target.value));
    byId("sweep").onchange = ({ target: { value: name } }) =>
      change((state) => (state.sweep = name && `${name}=${this.rows.get(name).stops}`));
  }

  clear() {
    this.rows.clear();
    fill(byId("dims"));
    fill(byId("types"));
  }

  // The program's own value needs no flag.
  define(row, value) {
    this.change(({ defines }) =>
      value === row.own ? defines.delete(row.name) : defines.set(row.name, value),
    );
  }

  set(name, value) {
    if (this.rows.has(name)) this.define(this.rows.get(name), value);
  }

  // The values behind the results that are shown, which a moving slider may have left behind.
  noteValues(declared = []) {
    this.valueShown = new Map(declared.map(({ name, value }) => [name, value]));
  }

  addDim(row, sweep) {
    const swept = sweep.startsWith(`${row.name}=`) ? sweep.match(/(?<=[=,.])\d+/g) : null;
    row.stops = stopsAround(
      [row.own ?? row.value, ...(swept ?? [])].map(Number).filter((value) => value >= 0),
    );
    const slider = element("input", {
      type: "range",
      max: row.stops.length - 1,
      ariaLabel: row.name,
    });
    const field = element("input", { inputMode: "numeric", ariaLabel: `${row.name}, exactly` });
    slider.oninput = () => this.define(row, (field.value = String(row.stops[slider.value])));
    field.onchange = () => this.define(row, field.value.trim() || row.own || "1");
    row.node = element("div.dim", {}, element("code", {}, row.name), slider, field);
    row.show = (value) => {
      const above = row.stops.findIndex((stop) => stop >= Number(value));
      slider.value = above < 0 ? slider.max : above;
      slider.ariaValueText = value;
      if (field !== document.activeElement) field.value = value;
    };
  }

  addType(row, dtypes) {
    row.stops = SWEPT_DTYPES;
    const menu = element("select", { onchange: () => this.define(row, menu.value) });
    row.node = element("label", {}, element("code", {}, row.name), menu);
    row.show = (value) => setChoices(menu, dtypes, value);
  }

  // An edit to a declaration outranks its slider. True if that changed the state.
  dropOutdated(state, declared) {
    const isOutdated = (name) => {
      const [now, row] = [declared.find((each) => each.name === name), this.rows.get(name)];
      return row && now?.statement !== row.statement;
    };
    const outdated = [...state.defines.keys()].filter(isOutdated);
    outdated.forEach((name) => state.defines.delete(name));
    const isSweepGone =
      state.sweep &&
      !declared.some(({ name }) => state.sweep.startsWith(`${name}=`)) &&
      isOutdated(state.sweep.split("=")[0]);
    if (isSweepGone) state.sweep = "";
    return outdated.length > 0 || isSweepGone;
  }

  showDeclared(state, declared, dtypes) {
    const rows = new Map();
    for (const each of declared) {
      const old = this.rows.get(each.name);
      const row = old?.statement === each.statement ? old : { ...each };
      const written = each.statement.match(/=\s*(\d+|[a-z]\w*\d)\s*$/)?.[1];
      row.own = state.defines.has(each.name)
        ? (row.own ?? written)
        : (each.value ?? row.own ?? written);
      row.value = state.defines.get(each.name) ?? row.own;
      if (row.value === undefined) continue;
      if (!row.node) each.isType ? this.addType(row, dtypes) : this.addDim(row, state.sweep);
      row.show(row.value);
      rows.set(each.name, row);
    }
    this.rows = rows;
    // Putting a slider back would end a drag.
    for (const [id, isType] of [
      ["dims", false],
      ["types", true],
    ]) {
      const nodes = [...rows.values()]
        .filter((row) => row.isType === isType)
        .map((row) => row.node);
      const shown = byId(id).children;
      if (nodes.length !== shown.length || nodes.some((node, i) => node !== shown[i]))
        fill(byId(id), nodes);
    }
  }

  showFlags(state, models) {
    const files = [...FILES.keys()].filter((file) => file.endsWith(".json"));
    const described = [...new Set([...files, state.gpu])].filter((gpu) => !models.includes(gpu));
    const nameOf = (gpu) =>
      describedCard(gpu)?.match(/"name":\s*"([^"]{1,40})"/)?.[1] ?? gpu.slice(0, 40);
    setChoices(byId("gpu"), [...models, ...described.map((gpu) => [gpu, nameOf(gpu)])], state.gpu);
    byId("fuse").value = state.fuse;

    const swept = state.sweep.split("=")[0];
    const names = [...new Set([...this.rows.keys(), swept])].filter(Boolean);
    setChoices(byId("sweep"), [["", "nothing"], ...names], swept);
    byId("sweep-menu").hidden = !names.length;

    const chip = (text, remove) =>
      element("button.chip", { title: "Remove", onclick: () => this.change(remove) }, `${text} ✕`);
    fill(
      byId("flags"),
      ["backward", "rate", "math"].map(
        (name) => state[name] && chip(`--${name} ${state[name]}`, (now) => (now[name] = "")),
      ),
      [...state.defines].map(
        ([name, value]) =>
          !this.rows.has(name) && chip(`-D ${name}=${value}`, (now) => now.defines.delete(name)),
      ),
      state.measured.length > 0 && chip("measured points", (now) => (now.measured = [])),
    );
  }
}
