// Elements are built from nodes and strings, never from markup, so a program's text stays text.
"use strict";

const byId = (id) => document.getElementById(id);

// "p.quiet" names a tag and its classes. Children that are false or missing are left out.
function element(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  fill(made, ...children);
  return made;
}

function fill(parent, ...children) {
  parent.replaceChildren(...children.flat().filter(Boolean));
}

// The one exception: the compiler's SVG, in which it has escaped every name.
function picture(svg) {
  return Object.assign(document.createElement("template"), { innerHTML: svg }).content.firstChild;
}

// A choice is a value, or a value and its label. An open menu would close if it were rebuilt.
function setChoices(select, choices, chosen) {
  const key = JSON.stringify(choices);
  if (select.dataset.choices !== key) {
    const pairs = choices.map((each) => (Array.isArray(each) ? each : [each, each]));
    fill(
      select,
      pairs.map(([value, label]) => new Option(label, value)),
    );
  }
  select.dataset.choices = key;
  select.value = chosen;
}

// Unlike scrollIntoView, this never moves the whole page.
function revealIn(pane, child) {
  const [frame, box] = [pane.getBoundingClientRect(), child.getBoundingClientRect()];
  if (box.top < frame.top || box.bottom > frame.bottom)
    pane.scrollTop += box.top - frame.top - frame.height / 3;
}

let noticeTimer;
function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").hidden = true), 2000 + 60 * text.length);
}
