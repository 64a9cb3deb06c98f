// Small comforts on the owner's pages, which also work without them.
"use strict";

const POLL_MS = 2000;

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// What is typed in the wizard stays until the wizard is left, whichever way one moves between its steps.
if (!document.querySelector(".steps")) {
  Object.keys(sessionStorage).filter((key) => key.startsWith("wizard/")).forEach((key) => sessionStorage.removeItem(key));
}
for (const field of all("[data-keep] :is(input, select, textarea):not([type=hidden], [type=file])")) {
  const key = `wizard/${field.form.dataset.keep}/${field.name}`;
  const property = field.type === "checkbox" ? "checked" : "value";
  if (key in sessionStorage) field[property] = JSON.parse(sessionStorage[key]);
  field.addEventListener("input", () => (sessionStorage[key] = JSON.stringify(field[property])));
}

// A question that names both ends of the scale follows it.
const scale = document.querySelector("[name=scale]");
const ends = () => scale.value.match(/^\s*(\d\d?)\s*[-–]\s*(\d\d?)\s*$/)?.slice(1);
let named = scale && ends();
scale?.addEventListener("input", () => {
  const [question, now] = [scale.form.question, ends()];
  if (!now || Number(now[0]) >= Number(now[1])) return;
  if (named?.every((end) => question.value.match(/\d+/g)?.includes(end))) {
    question.value = question.value.replace(/\d+/g, (number) => now[named.indexOf(number)] ?? number);
    question.dispatchEvent(new Event("input"));
  }
  named = now;
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[type=file]")) return;
  const size = all("[type=file]", target.form).flatMap((input) => [...input.files]).reduce((sum, file) => sum + file.size, 0);
  const tooLarge = size > Number(target.form.dataset.limit);
  target.setCustomValidity(tooLarge ? "This is too large to upload. Use `lladar scenario create`." : "");
});

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copy) return;
  target.previousElementSibling.select();
  await navigator.clipboard.writeText(target.dataset.copy);
  target.textContent = "Copied";
});

document.addEventListener("submit", (event) => {
  if (event.target.ariaBusy) event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = null)));

// While a model rates, only the parts that show its progress are renewed.
async function follow() {
  const text = await fetch(location.href).then((response) => response.text(), () => "");
  const fresh = new DOMParser().parseFromString(text, "text/html");
  for (const part of all("[data-live]")) {
    part.replaceWith(fresh.querySelector(`[data-live="${part.dataset.live}"]`) ?? part);
  }
  if (document.querySelector("[data-judging]")) setTimeout(follow, POLL_MS);
}
if (document.querySelector("[data-judging]")) setTimeout(follow, POLL_MS);
