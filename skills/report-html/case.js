// Draws one case, opened. Text enters the page as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const say = JSON.parse(byId("words").textContent);
const LONGEST_MARKDOWN = 100_000;
let passages;
const passage = (number) => (passages ??= JSON.parse(byId("passages").textContent))[number];
const badge = (kind, label = say[kind]) => element("span", `badge ${kind}`, label);
const piecesOf = (pieces) => pieces.map(([words, kind]) => (kind ? element("mark", kind, words) : words));

function link(address, label) {
  return Object.assign(element("a", "", label), { href: address });
}

// What the agent said. Where it is Markdown, it is drawn as such, and the text as written is a click away.
function saidOf(text, spans, className = "", speaker = "") {
  const marked = new Marked(text, spans);
  const heading = () => speaker && element("small", "below", speaker);
  const drawn = element("div", `drawn ${className}`, heading(), text.length < LONGEST_MARKDOWN && marked.blocks());
  if (!drawn.querySelector(":not(p.text, mark, .below)")) return element("p", `said text ${className}`, heading(), marked.plain());
  drawn.append(element("details", "", element("summary", "note", say.as_written), element("p", "said text", marked.plain())));
  return drawn;
}

function sourceOf([number, score, hasEvidence, spans]) {
  const [name, text] = passage(number);
  const title = [element("span", name ? "" : "note", name || `${text.slice(0, 70)}…`), " ", element("small", "", score), " ", hasEvidence && badge("right", say.holds_evidence)];
  if (!text) return element("li", "", title);
  const source = element("details", "", element("summary", "", title), element("blockquote", "text", new Marked(text, spans).plain()));
  source.open = hasEvidence;
  return element("li", "", source);
}

function callOf([request, outcome, failed]) {
  return element("li", "", element("code", "", request), outcome && element("p", `note ${failed ? "wrong toned" : ""}`, `→ ${outcome}`));
}

function answerOf({ result, verdict, trials, text, spans, notes = [], problems = [], turns, sources = [], sourcesNote, calls }) {
  const turnOf = ([role, speaker, cited, words, marks]) => saidOf(words, marks, `${role}${cited ? " cited" : ""}`, speaker);
  const problemOf = ([label, subject, why]) => element("p", "problem text", badge("wrong", label), " ", element("b", "", subject), " ", why);
  return element(
    "div",
    "answer",
    verdict && element("p", "", badge(result, verdict), " ", element("small", "", trials)),
    turns?.map(turnOf) ?? saidOf(text, spans),
    problems.map(problemOf),
    notes.map((note) => element("p", "note text", note)),
    (sources.length > 0 || sourcesNote) && [element("h4", "", say.retrieved, " ", element("small", "", sourcesNote)), element("ol", "sources", sources.map(sourceOf))],
    calls && [element("h4", "", say.calls), element("ol", "calls", calls.map(callOf))],
  );
}

function quoteOf([place, pieces, cells]) {
  const header = cells?.some(([name]) => name) && element("tr", "", cells.map(([name]) => element("th", "", name)));
  const quote = cells
    ? element("div", "scroll", element("table", "quoted", header, element("tr", "", cells.map(([, cell]) => element("td", "", piecesOf(cell))))))
    : element("blockquote", "text", piecesOf(pieces));
  return element("figure", "", quote, element("figcaption", "", place));
}

function detailOf({ index, findings = [], answers, quotes = [], facets = [], change, set }) {
  const before = change && element("div", "answer", element("p", "", badge("", say.baseline), " ", element("small", "", change[1])), saidOf(change[2]));
  const links = element("p", "note links", link(`#case-${index}`, say.case_link), set && link(`#set-${set}`, say.see_set));
  const aside = element("div", "", quotes.map(quoteOf), facets.map((facet) => badge("", facet)), links);
  const cell = element(
    "td",
    "",
    findings.map((finding) => element("p", "callout flagged text", finding)),
    element("div", "beside", element("div", "", answers.map(answerOf), before), aside),
  );
  cell.colSpan = 5;
  return element("tr", "detail", cell);
}
