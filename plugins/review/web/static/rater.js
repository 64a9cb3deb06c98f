// A rater's shortcuts, and what keeps a slip or a lost connection from costing anything. The pages work without it.
"use strict";

const DOUBLE_TAP_MS = 500;
const GLANCE_MS = 250;
const PATIENCE_MS = 20000;

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const form = document.querySelector("form.review");
const ranking = form?.dataset.ranking;
const answers = all(".answer");
const chosen = (answer) => answer.querySelector("input:checked");
const place = (answer) => all("input", answer).indexOf(chosen(answer));
const shownAt = Date.now();
let leftOver = null;
let places = answers.map(place);

// Returns whether the key meant something.
function rank(key) {
  const isBucket = (input) => input.dataset.bucket === key;
  const named = answers.find((answer) => answer.dataset.letter === key);
  if (key === "backspace") {
    const placed = answers.filter(chosen);
    if (ranking === "order") placed.sort((first, second) => place(first) - place(second));
    if (placed.length) chosen(placed.at(-1)).checked = false;
  } else if (ranking === "buckets" ? !all("input", answers[0]).some(isBucket) : !named) {
    return false;
  } else if (named !== leftOver) {
    // Once every answer has a place, a key starts again.
    if (answers.every(chosen)) answers.forEach((answer) => (chosen(answer).checked = false));
    if (ranking === "order") return placeNext(named);
    all("input", answers.find((answer) => !chosen(answer))).find(isBucket).checked = true;
  }
  leftOver = null;
  return true;
}

// With one answer left over, its place is settled too, and its letter may still follow.
function placeNext(answer) {
  if (chosen(answer)) return true;
  const others = answers.filter((other) => other !== answer && !chosen(other));
  leftOver = others.length === 1 ? others[0] : null;
  for (const next of leftOver ? [answer, leftOver] : [answer]) {
    const taken = answers.map(place);
    all("input", next).find((_, index) => !taken.includes(index)).checked = true;
  }
  return true;
}

document.addEventListener("keydown", (event) => {
  // Safari ends a composition before its last key arrives, and marks that key only with the code 229.
  if (event.isComposing || event.keyCode === 229 || event.repeat) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (event.target.matches("textarea")) {
    if (key === "escape") event.target.blur();
    return;
  }
  if (key === "enter" && event.target.matches("a, button, summary")) return;
  const control = all("[data-keys]").find((element) => element.dataset.keys.split(" ").includes(key));
  if (control?.matches("textarea")) control.focus();
  else if (control) control.click();
  else if (ranking && rank(key)) places = answers.map(place);
  else return;
  event.preventDefault();
});

// An answer that takes another's place gives it its own.
document.addEventListener("change", ({ target }) => {
  if (ranking !== "order" || !target.matches("[type=radio]")) return;
  const moved = target.closest(".answer");
  const displaced = answers.find((answer) => answer !== moved && place(answer) === place(moved));
  if (displaced) all("input", displaced).forEach((input, index) => (input.checked = index === places[answers.indexOf(moved)]));
  places = answers.map(place);
  leftOver = null;
});

function isSecondTap() {
  const justArrived = new URLSearchParams(location.search).has("saved") && Date.now() - shownAt < GLANCE_MS;
  return justArrived || Math.abs(Date.now() - Number(sessionStorage.labelledAt)) < DOUBLE_TAP_MS;
}

async function send(event) {
  event.preventDefault();
  const isLabel = event.submitter?.name !== "go";
  if (form.ariaBusy || (isLabel && isSecondTap())) return;
  if (isLabel) sessionStorage.labelledAt = Date.now();
  form.ariaBusy = "true";
  const [body, note] = [new URLSearchParams(new FormData(form, event.submitter)), form.note.value];
  const reply = await fetch(form.action, {
    method: "POST",
    body,
    headers: { Accept: "application/json" },
    signal: AbortSignal.timeout(PATIENCE_MS),
  })
    .then((response) => response.json())
    .catch(() => ({ error: "The server did not answer. Your note is still here. Check the connection, and try again." }));
  if (reply.next) {
    if (draft()?.note === note) localStorage.removeItem(location.pathname);
    location.assign(reply.next);
  } else {
    form.ariaBusy = null;
    Object.assign(form.querySelector(".problem"), { hidden: false, textContent: `Not saved. ${reply.error}` });
  }
}

// A note stays in the browser until the server has it.
const draft = () => JSON.parse(localStorage.getItem(location.pathname));

function keepNote() {
  const kept = draft();
  if (kept?.note.trim() === form.note_was.value) localStorage.removeItem(location.pathname);
  else if (kept) [form.note.value, form.note_was.value] = [kept.note, kept.was];
  form.note.addEventListener("input", () => {
    localStorage.setItem(location.pathname, JSON.stringify({ note: form.note.value, was: form.note_was.value }));
  });
}

if (form) {
  // A long conversation would hide what is to be judged, so the page opens at its last turn.
  const room = form.querySelector(".ballot").getBoundingClientRect().top;
  const start = answers[0].getBoundingClientRect().top;
  if (start > 0.8 * room) scrollBy(0, start - 0.4 * room);

  form.addEventListener("submit", send);
  addEventListener("pageshow", () => (form.ariaBusy = null));
  keepNote();
}
