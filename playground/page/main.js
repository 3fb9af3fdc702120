// Joins the parts: a change to the state goes to the compiler, and its answer to the page.
"use strict";

let state;
let views = null; // The last that the compiler gave for this file.
let isCurrent = false; // Whether those are of the program as it is now.
let models = [];
let linkTimer;

const editor = new Editor((text) => change(() => (state.text = text)));
const controls = new Controls(change);
const results = new Results((view) => {
  state.view = view;
  byId("panel").scrollTop = 0;
  showViews();
  updateLink();
  if (view === "explanation" && !(isCurrent && views.explanation)) change(() => {});
}, controls);
const trace = new Trace(editor.code, results.cuda);
// Within an operation, an editor measures the page only once.
const queue = new CompileQueue(
  (...result) => editor.code.operation(() => receive(...result)),
  () => (byId("busy").hidden = false),
);

const isAsking = () => Boolean(lessonIn(state.lesson)) && !state.chosen;

function writeLink() {
  clearTimeout(linkTimer);
  history.replaceState(null, "", linkOf(state));
}

// Browsers limit how often the address may change.
function updateLink() {
  clearTimeout(linkTimer);
  linkTimer = setTimeout(writeLink, 400);
}

function change(alter) {
  alter(state);
  isCurrent = false;
  byId("results").ariaBusy = "true";
  byId("command").textContent = commandOf(state);
  queue.submit(requestOf(state));
  updateLink();
}

function showViews() {
  results.cuda.operation(() => {
    results.show(views, state);
    trace.show(isCurrent && !isAsking() ? views : null);
  });
}

function receive({ answer, failure, isStopped }, isStale) {
  // While a slider moves, each answer is overtaken, and is still worth showing.
  if (isStale) {
    if (!answer?.views || !views) return;
    controls.noteValues(answer.declared);
    results.show((views = answer.views), state);
    return;
  }
  if (answer?.declared && controls.dropOutdated(state, answer.declared)) return change(() => {});
  const diagnostics = answer?.diagnostics ?? [
    isStopped
      ? { severity: "note", message: "Stopped. Change the program to compile it again." }
      : { severity: "error", message: `the compiler gave up on this program: ${failure}` },
  ];
  controls.noteValues(answer?.declared);
  models = answer?.choices.cards ?? models;
  if (answer?.declared) controls.showDeclared(state, answer.declared, answer.choices.dtypes);
  controls.showFlags(state, models);
  isCurrent = Boolean(answer?.views);
  views = answer?.views ?? views;

  const overrides = (answer?.declared ?? []).filter(({ name }) => state.defines.has(name));
  editor.annotate(
    diagnostics,
    overrides.map((each) => ({ ...each, value: state.defines.get(each.name) })),
    isCurrent ? views.kernels : [],
  );
  showMessages(diagnostics, (place) => editor.goTo(place));
  showViews();
  byId("results").classList.toggle("outdated", !isCurrent);
  byId("results").ariaBusy = "false";
  byId("busy").hidden = true;
  // The new program and its sliders have moved the lesson, and its reader must not lose the place.
  if (document.activeElement.matches(".run")) revealIn(byId("work"), document.activeElement);
}

// Under a long program, the answer would be out of sight.
const revealLesson = () =>
  byId("lesson").querySelector(".right").scrollIntoView({ block: "nearest" });

function showLesson() {
  const lesson = lessonIn(state.lesson);
  document.body.classList.toggle("asking", isAsking());
  byId("question").hidden = !isAsking();
  byId("results").hidden = isAsking();
  byId("lesson").hidden = !lesson || isAsking();
  if (lesson && !isAsking()) showAnswer(lesson, state.chosen, openFromLesson);
  if (!isAsking()) return;
  showQuestion(lesson, (chosen) => {
    state.chosen = chosen;
    showLesson();
    editor.code.refresh();
    showViews();
    updateLink();
    byId("lesson").focus({ preventScroll: true });
    revealLesson();
  });
}

function load(next) {
  state = next;
  views = trace.line = null;
  const listed = lessonIn(state.lesson)?.file ?? state.file;
  byId("programs").options[0].text = state.file;
  byId("programs").value = listed;
  if (!byId("programs").value) byId("programs").selectedIndex = 0;
  controls.clear();
  showLesson();
  editor.load(state.text);
  byId("work").scrollTop = byId("panel").scrollTop = 0;
  change(() => {});
}

// What was on the page stays in the browser's history, so no edit is lost.
function openState(next) {
  writeLink();
  history.pushState(null, "", linkOf(next));
  load(next);
}

function openFromLesson(next, focused = "question") {
  openState(next);
  byId(focused).focus({ preventScroll: !isAsking() });
}

function loadLink() {
  try {
    load(stateOfLink(location.hash));
  } catch (error) {
    notify(`That link cannot be opened: ${error.message}.`);
    load(state ?? newState(FIRST_PROGRAM));
  }
}

async function openFiles(files) {
  for (const file of files)
    try {
      openState(await withFile(state, file, models));
    } catch (error) {
      notify(`${file.name} cannot be opened: ${error.message}.`);
    }
}

function save({ ending, content }) {
  byId("save").open = false;
  byId("save").firstChild.focus();
  const text = content(isCurrent ? views : null, state);
  if (text === undefined) notify("There is none to save.");
  else download(baseName(state.file).replace(/\.\w*$/, "") + ending, text);
}

async function copyLink() {
  writeLink();
  try {
    await navigator.clipboard.writeText(location.href);
    notify("The link is copied. It holds the program and every setting.");
  } catch {
    notify("The link is in the address bar: copy it from there.");
  }
}

fillProgramMenu();
fill(
  byId("saves"),
  SAVES.map((each) =>
    element(
      "button",
      { onclick: () => save(each) },
      each.title,
      element("small", {}, each.ending.match(/\..*/)[0]),
    ),
  ),
);
byId("programs").onchange = ({ target }) => openState(stateOfProgram(target.value));
byId("open").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) =>
  openFiles([...target.files]).then(() => (target.value = ""));
byId("share").onclick = copyLink;
byId("stop").onclick = () => {
  queue.stop();
  editor.code.focus();
};
addEventListener("click", ({ target }) => (byId("save").open &&= byId("save").contains(target)));
addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  byId("save").open = false;
  if (!byId("busy").hidden) queue.stop();
});
addEventListener(
  "dragover",
  (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
);
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  openFiles([...event.dataTransfer.files]);
});
addEventListener("popstate", loadLink);
loadLink();
