// The case table, the theme switch and the "show all" buttons. The address holds what is on show: #PLACE?FILTER=VALUE.

const PAGE_SIZE = 25;
const cases = JSON.parse(byId("data").textContent);
const root = document.documentElement;
const form = byId("filters");
const selects = [...form.querySelectorAll("select")];
const controls = [byId("search"), ...selects];
let matching = cases;
let page = 0;

function address(place) {
  const chosen = [...controls.map(({ name, value }) => [name, value]), ["page", page && page + 1], ["theme", root.dataset.theme]];
  const query = new URLSearchParams(chosen.filter(([, value]) => value)).toString();
  return `#${place}${query && "?"}${query}`;
}

const placeOf = (hash) => hash.slice(1).split("?")[0];
const keep = (place) => history.replaceState(null, "", address(place));

function labelledCell(label, text) {
  const cell = element("td", "", text && element("span", "text clipped", text));
  cell.dataset.label = label;
  return cell;
}

function toggle(row, entry) {
  const open = row.classList.toggle("open");
  row.querySelector("button").setAttribute("aria-expanded", open);
  if (open) row.after(detailOf(entry));
  else row.nextElementSibling.remove();
  return open;
}

function rowOf(entry) {
  const button = element("button", "", element("span", "text clipped", entry.question));
  const row = element(
    "tr",
    "case",
    element("td", "note", String(entry.index)),
    element("td", "", badge(entry.outcome), entry.change && [" ", badge(entry.change[0])]),
    element("td", "", button),
    labelledCell(say.expected, entry.expected),
    labelledCell(say.answer, entry.preview ?? entry.answers[entry.telling ?? 0].text),
  );
  row.id = `case-${entry.index}`;
  button.setAttribute("aria-expanded", false);
  row.addEventListener("click", (event) => {
    // Dragging over an answer to copy it also ends in a click.
    if (!button.contains(event.target) && !getSelection().isCollapsed) return;
    keep(toggle(row, entry) ? row.id : (byId("rows").querySelector(".open")?.id ?? "cases"));
  });
  return row;
}

function show(wanted) {
  page = Math.max(0, Math.min(wanted, Math.ceil(matching.length / PAGE_SIZE) - 1));
  const start = page * PAGE_SIZE;
  const shown = matching.slice(start, start + PAGE_SIZE);
  const numbers = { first: start + 1, last: start + shown.length, total: matching.length };
  byId("rows").replaceChildren(...shown.map(rowOf));
  byId("status").textContent = shown.length ? say.showing.replace(/{(\w+)}/g, (_, name) => numbers[name].toLocaleString("en")) : say.no_match;
  byId("previous").disabled = page === 0;
  byId("next").disabled = numbers.last === matching.length;
}

const folded = (text) => text.normalize("NFKC").toLowerCase().replace(/[*`]/g, "").replace(/[^\S\0]+/g, " ");
const foldedPassages = [];

function searchable({ index, question, expected, answers, findings, quotes = [], facets, change }) {
  const said = answers.map(({ text, notes, problems, calls = [], turns = [] }) => [text, notes, problems, calls, turns.map((turn) => turn[3])]);
  const whole = (pieces) => pieces.map(([words]) => words).join("");
  const quoted = quotes.map(([place, pieces, cells = []]) => [place, whole(pieces), cells.map(([name, cell]) => [name, whole(cell)])]);
  const texts = [`#${index}`, question, expected, said, findings, quoted, facets, change?.[2]].flat(Infinity);
  return folded(texts.filter((text) => typeof text === "string").join("\0"));
}

function mentions(entry, term) {
  const retrieves = ([number]) => (foldedPassages[number] ??= folded(passage(number).join("\0"))).includes(term);
  return (entry.searchable ??= searchable(entry)).includes(term) || entry.answers.some(({ sources }) => sources?.some(retrieves));
}

function filter() {
  const query = folded(byId("search").value).trim();
  const number = query.match(/^(?:(?:record|case) ?#?|#|第) ?(p?\d+) ?題?$/)?.[1].toUpperCase();
  const terms = [...query.matchAll(/["“「]([^"”」]+)["”」]?|[^\s"“”「」]+/g)].map(([word, phrase]) => phrase ?? word);
  const tags = selects.filter((select) => select.value).map((select) => Number(select.selectedOptions[0].dataset.tag));
  const allowed = cases.filter((entry) => tags.every((tag) => entry.tags.includes(tag)));
  const numbered = number ? allowed.filter((entry) => String(entry.index) === number) : [];
  matching = numbered.length ? numbered : allowed.filter((entry) => terms.every((term) => mentions(entry, term)));
}

function filterBy(chosen) {
  for (const control of controls) control.value = chosen.get(control.name) ?? "";
  for (const select of selects) select.selectedIndex = Math.max(select.selectedIndex, 0);
  filter();
}

function refilter() {
  filter();
  show(0);
  keep("cases");
}

function openCase(entry) {
  if (!matching.includes(entry)) filterBy(new Map());
  show(Math.floor(matching.indexOf(entry) / PAGE_SIZE));
  const row = byId(`case-${entry.index}`);
  toggle(row, entry);
  row.querySelector("button").focus({ preventScroll: true });
}

// Shows what an address says.
function route() {
  const place = placeOf(location.hash);
  const chosen = new URLSearchParams(location.hash.slice(place.length + 2));
  if (["light", "dark"].includes(chosen.get("theme"))) root.dataset.theme ??= chosen.get("theme");
  showTheme();
  filterBy(chosen);
  const entry = place.startsWith("case-") && cases.find(({ index }) => `case-${index}` === place);
  if (entry) openCase(entry);
  else show((parseInt(chosen.get("page")) || 1) - 1);
  const target = byId(place);
  if (target?.matches(".set")) {
    target.classList.remove("more");
    target.open = true;
  }
  target?.scrollIntoView();
  if (location.hash) keep(place);
}

// A link that names no filter keeps the reader's.
function follow({ hash }) {
  history.pushState(null, "", hash.includes("?") ? hash : address(placeOf(hash)));
  route();
  byId(placeOf(hash))?.focus({ preventScroll: true });
}

function turnPage(step) {
  show(page + step);
  keep("cases");
  byId("rows").querySelector("button").focus({ preventScroll: true });
  byId("cases").scrollIntoView();
}

function reveal(button) {
  const card = button.parentElement;
  card.classList.add("revealed");
  card.querySelector(".scroll, .more summary").focus({ preventScroll: true });
  button.remove();
}

const darkSystem = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : darkSystem.matches);
const showTheme = () => byId("theme").setAttribute("aria-pressed", isDark());

function switchTheme() {
  root.dataset.theme = isDark() ? "light" : "dark";
  showTheme();
  keep(placeOf(location.hash));
}

form.addEventListener("input", refilter);
form.addEventListener("reset", () => {
  filterBy(new Map());
  refilter();
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
byId("theme").addEventListener("click", switchTheme);
darkSystem.addEventListener("change", showTheme);
addEventListener("hashchange", route);

addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (event.target.matches(".reveal")) reveal(event.target);
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow(link);
});

addEventListener("keydown", (event) => {
  const taken = event.isComposing || event.ctrlKey || event.metaKey || event.target.matches("input, select");
  if (event.key !== "/" || taken) return;
  event.preventDefault();
  byId("search").focus();
});

root.classList.add("live");
route();
