// The lessons, which are the "#:" comments that end the programs in examples/lessons.
"use strict";

function readLesson(file) {
  const entries = [...FILES.get(file).matchAll(/^#: (\w+) ?(.*(?:\n#:  .*)*)/gm)].map(
    ([, key, value]) => ({ key, value: value.replace(/\n#: +/g, " ") }),
  );
  const only = (...keys) => entries.filter(({ key }) => keys.includes(key));
  const first = (key) => only(key)[0]?.value ?? "";
  return {
    file,
    number: Number(first("lesson")),
    part: first("part"),
    title: first("title"),
    question: first("question"),
    flags: first("flags").split(" "),
    choices: only("choice", "answer"),
    passages: only("text", "run"),
  };
}

const LESSONS = [...FILES.keys()]
  .map(readLesson)
  .filter(({ number }) => number)
  .sort((a, b) => a.number - b.number);
const lessonIn = (file) => LESSONS.find((lesson) => lesson.file === file);

function stateOfProgram(file) {
  const lesson = lessonIn(file);
  return lesson ? { ...stateOfCommand(file, lesson.flags), lesson: file } : newState(file);
}

function inlineMarkdown(text) {
  return text.split(/(`[^`]+`|\*\*.+?\*\*|\*[^*\s][^*]*\*)/).map((part, i) => {
    if (i % 2 === 0) return part;
    if (part.startsWith("`")) return element("code", {}, part.slice(1, -1));
    const [tag, width] = part.startsWith("**") ? ["b", 2] : ["i", 1];
    return element(tag, {}, inlineMarkdown(part.slice(width, -width)));
  });
}

function fillProgramMenu() {
  const groups = [];
  const add = (label, text, file) => {
    if (groups.at(-1)?.label !== label) groups.push(element("optgroup", { label }));
    groups.at(-1).append(new Option(text, file));
  };
  for (const { part, number, title, file } of LESSONS)
    add(
      part ? `Lessons: ${part}` : (groups.at(-1)?.label ?? "Lessons"),
      `${number}. ${title}`,
      file,
    );
  const programs = [...FILES.keys()].filter((file) => file.endsWith(".ex") && !lessonIn(file));
  for (const file of programs.sort((a, b) => a.split("/").length - b.split("/").length))
    add("Examples", file.replace("examples/", ""), file);
  fill(byId("programs"), element("option", { value: "", hidden: true }), groups);
}

const lessonHeading = ({ number, title }) =>
  element("h2", {}, element("small", {}, `Lesson ${number} of ${LESSONS.length}`), title);

function showQuestion(lesson, answer) {
  const choices = lesson.choices.map(({ value }, i) =>
    element(
      "button.choice",
      { onclick: () => answer(String(i + 1)) },
      element("span.letter", {}, "ABCDEFGH"[i]),
      element("span", {}, inlineMarkdown(value)),
    ),
  );
  fill(
    byId("question"),
    lessonHeading(lesson),
    element("p.asked", {}, inlineMarkdown(lesson.question)),
    choices,
    element("button.link", { onclick: () => answer("skipped") }, "Just show me"),
  );
}

// `open` takes a new state, and for one of the lesson's own commands, the id of its button.
function showAnswer(lesson, chosen, open) {
  const right = lesson.choices.find(({ key }) => key === "answer");
  const guess = lesson.choices[chosen - 1];
  const runButton = (command, id) => {
    const [, file, ...flags] = command.split(" ");
    const onclick = () => open({ ...stateOfCommand(file, flags), lesson: lesson.file, chosen }, id);
    return [
      element(
        "button.run",
        { id, onclick, title: "Show this" },
        command.split(" ").flatMap((word) => [element("code", {}, word), " "]),
      ),
      flags.includes("--bench") &&
        element(
          "p.quiet",
          {},
          `Its ${flags.includes("sim") ? "simulated counts" : "measured times"} need the command line.`,
        ),
    ];
  };
  const neighbour = (step, text) => {
    const other = LESSONS[LESSONS.indexOf(lesson) + step];
    return other
      ? element("button", { onclick: () => open(stateOfProgram(other.file)) }, text(other))
      : element("span");
  };
  fill(
    byId("lesson"),
    lessonHeading(lesson),
    element("p.asked", {}, inlineMarkdown(lesson.question)),
    guess && guess !== right && element("p.wrong", {}, "✗ Not: ", inlineMarkdown(guess.value)),
    element(
      "p.right",
      {},
      guess === right ? "✓ Right: " : "The answer: ",
      inlineMarkdown(right.value),
    ),
    runButton(["fusec", lesson.file, ...lesson.flags].join(" ").trim(), "run"),
    lesson.passages.flatMap(({ key, value }, i) =>
      key === "run" ? runButton(value, `run-${i}`) : element("p", {}, inlineMarkdown(value)),
    ),
    element("p.quiet", {}, "The command's own table, with every column, is under Report."),
    element(
      "nav",
      { ariaLabel: "Lessons" },
      neighbour(-1, () => "← Previous"),
      neighbour(1, ({ title }) => `Next: ${title} →`),
    ),
  );
}
