// All that the page shows follows from one state, which is also a link and a command line.
"use strict";

const MOST_CHARACTERS = 100000;
const TOO_LONG = `a program here may have at most ${MOST_CHARACTERS.toLocaleString("en")} characters`;
const FIRST_PROGRAM = "examples/add_layernorm.ex";
const DEFAULT_FLAGS = { gpu: "h100", fuse: "full", sweep: "", backward: "", rate: "", math: "" };

// A lesson's text follows its program.
const programIn = (file) => (FILES.get(file) ?? "").replace(/\n*^#:[^]*/m, "\n");

function newState(file) {
  return {
    file,
    text: programIn(file),
    defines: new Map(),
    ...DEFAULT_FLAGS, // `gpu` is a model's name, a bundled file, or a description in JSON.
    measured: [], // Reports, as readReport leaves them.
    lesson: "", // Its file.
    chosen: "", // The number of a choice, "skipped", or nothing yet.
    view: "roofline",
  };
}

function addDefine(state, define) {
  const [, name, value] = define.match(/^(\w+)=(.*)$/) ?? [];
  if (name) state.defines.set(name, value);
}

// Flags that run kernels mean nothing here, and are passed over.
function stateOfCommand(file, flags) {
  const state = newState(file);
  flags.forEach((flag, i) => {
    if (flag === "-D") addDefine(state, flags[i + 1]);
    else if (flag === "--explain") state.view = "explanation";
    else if (Object.hasOwn(DEFAULT_FLAGS, flag.slice(2))) state[flag.slice(2)] = flags[i + 1];
  });
  return state;
}

const describedCard = (gpu) => (gpu.startsWith("{") ? gpu : FILES.get(gpu));

function flagsOf(state) {
  const named = Object.keys(DEFAULT_FLAGS).filter((name) => state[name] !== DEFAULT_FLAGS[name]);
  return [
    ...named.flatMap((name) => [
      `--${name}`,
      state[name].startsWith("{") ? "card.json" : state[name],
    ]),
    ...[...state.defines].flatMap(([name, value]) => ["-D", `${name}=${value}`]),
  ];
}

// It is there to be pasted into a shell, and its words may come from anyone's link.
function commandOf(state) {
  const quoted = (word) =>
    /^[\w./=,+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  const file = state.file.replace(/^-/, "./-");
  return ["fusec", file, ...flagsOf(state)].map(quoted).join(" ");
}

function requestOf(state) {
  const card = describedCard(state.gpu);
  const gpu = ["--gpu", card ? "card.json" : state.gpu];
  return {
    request: {
      text: state.text.toWellFormed?.() ?? state.text,
      arguments: [...flagsOf(state), ...gpu, "--", state.file],
      explains: state.view === "explanation",
      measured: state.measured.flatMap((report) =>
        state.sweep ? wholePlans(report) : report.kernels,
      ),
    },
    card,
  };
}

// A link has only what differs from a bundled program as it is.
function linkOf(state) {
  const plain = newState(state.file);
  const fields = new URLSearchParams({ file: state.file });
  for (const [name, value] of Object.entries(state))
    if (typeof value === "string" && value !== plain[name]) fields.set(name, value);
  if (!FILES.has(state.file)) fields.set("text", state.text);
  for (const [name, value] of state.defines) fields.append("D", `${name}=${value}`);
  if (state.measured.length) fields.set("measured", JSON.stringify(state.measured));
  return `#${fields}`.replaceAll("%2F", "/").replaceAll("%2C", ",");
}

// Throws an error that can be shown, if the link is not a whole state.
function stateOfLink(link) {
  const fields = new URLSearchParams(link.slice(1));
  const state = newState(fields.get("file") || FIRST_PROGRAM);
  if (!FILES.has(state.file) && !fields.has("text") && fields.has("file"))
    throw new Error(`there is no example called ${state.file}`);
  for (const [name, value] of Object.entries(state))
    if (typeof value === "string" && fields.get(name) !== null) state[name] = fields.get(name);
  if (state.text.length > MOST_CHARACTERS) throw new Error(TOO_LONG);
  for (const define of fields.getAll("D")) addDefine(state, define);
  state.measured = checkedReports(JSON.parse(fields.get("measured") ?? "[]"));
  return state;
}
