// Draws an agent's Markdown. It makes only elements of text: a link shows its address, and images and HTML stay as written.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat(Infinity)) if (child) made.append(child);
  return made;
}

const INLINE = [
  /\\(?<escaped>[!-/:-@[-`{-~])/,
  /(?<ticks>`{1,3})(?<code>[^`\n]{1,2000})\k<ticks>/,
  /(?<![A-Za-z0-9*])\*\*\*(?<both>[^*\n]{1,1000})\*\*\*/,
  /(?<!\d)\*\*(?<strong>[^\s*].{0,1000}?)(?<!\s)\*\*/,
  /~~(?<del>[^\s~][^~\n]{0,1000})~~/,
  /(?<![\w*])(?<star>[*_])(?<em>[^\s*_][^*_\n]{0,500})(?<!\s)\k<star>(?![\w*])/,
  /(?<!!)\[(?<label>[^[\]\n]{1,300})\](?<address>\([^()\s]{1,2000}\))/,
].map((pattern) => pattern.source).join("|");
const FENCE = /^\s*(```+|~~~+)[^`]*$/;
const ITEM = /^(\s*)(?:[-*+]|(\d{1,9})[.)]) +/;
const HEADING = /^#{1,6} +/;
const QUOTE = /^> ?/;
const RULE = /^[\s|:-]*$/;
const BREAK = /^ {0,3}(?:-{3,}|\*{3,}|_{3,})\s*$/;

// A text, and the spans to mark in it: [start, end, kind], counted in code points.
class Marked {
  constructor(text, spans = []) {
    const units = (count) => Array.from(text).slice(0, count).join("").length;
    this.text = text;
    this.spans = spans.map(([start, end, kind]) => [units(start), units(end), kind]);
  }

  plain(from = 0, to = this.text.length) {
    const inside = this.spans.flatMap(([start, end]) => [start, end]).filter((edge) => from < edge && edge < to);
    const edges = [...new Set([from, ...inside, to])].sort((a, b) => a - b);
    return edges.slice(1).map((end, n) => {
      const kinds = this.spans.filter((span) => span[0] <= edges[n] && end <= span[1]).map((span) => span[2]);
      const words = this.text.slice(edges[n], end);
      return kinds.length ? element("mark", kinds.join(" "), words) : words;
    });
  }

  inline(from, to) {
    const nodes = [];
    let at = from;
    for (const match of this.text.slice(from, to).matchAll(new RegExp(INLINE, "dg"))) {
      const places = match.indices.groups;
      const range = (name) => places[name].map((edge) => from + edge);
      const style = ["strong", "em", "del", "both"].find((name) => places[name]);
      nodes.push(this.plain(at, from + match.index));
      if (style) nodes.push(element(style === "both" ? "strong" : style, "", this.inline(...range(style))));
      else if (places.code) nodes.push(element("code", "", this.plain(...range("code"))));
      else if (places.label) nodes.push(this.inline(...range("label")), " ", element("small", "", this.plain(...range("address"))));
      else nodes.push(this.plain(...range("escaped")));
      at = from + match.index + match[0].length;
    }
    return [nodes, this.plain(at, to)];
  }

  row({ words, start }, tag) {
    const cells = [...words.matchAll(/(?:\\\||[^|])+/g)].filter(
      (cell) => cell[0].trim() || (cell.index > 0 && cell.index + cell[0].length < words.length),
    );
    const cellOf = ({ 0: cell, index }) => element(tag, "", this.inline(start + index, start + index + cell.length));
    return element("tr", "", cells.map(cellOf));
  }

  blocks() {
    const lines = [...this.text.matchAll(/^.*$/gm)].map(({ 0: words, index }) => ({ words, start: index, end: index + words.length }));
    const after = (line, pattern) => this.inline(line.start + (line.words.match(pattern)?.[0].length ?? 0), line.end);
    const isTable = (at) => [0, 1].every((n) => lines[at + n]?.words.includes("|")) && RULE.test(lines[at + 1].words);
    const blocks = [];
    let at = 0;
    let lists = [];

    function take(belongs) {
      const first = at;
      while (at < lines.length && belongs(lines[at].words)) at += 1;
      return lines.slice(first, at);
    }

    function listItem(line, [, indent, number]) {
      const tag = number ? "OL" : "UL";
      lists = lists.filter(({ depth, list }) => depth < indent.length || (depth === indent.length && list.tagName === tag));
      if (lists.at(-1)?.depth !== indent.length && lists.length < 8) {
        const list = element(tag);
        if (lists.length) lists.at(-1).list.lastChild.append(list);
        else blocks.push(list);
        lists.push({ depth: indent.length, list });
      }
      const item = lists.at(-1).list.appendChild(element("li", "", after(line, ITEM)));
      if (number) item.value = number;
    }

    while (at < lines.length) {
      const line = lines[at++];
      const [fence, item] = [FENCE, ITEM].map((pattern) => line.words.match(pattern));
      if (item) listItem(line, item);
      if (item || !line.words.trim()) continue;
      lists = [];
      if (fence) {
        const code = take((words) => !words.trim().startsWith(fence[1]));
        blocks.push(element("pre", "", code.length ? this.plain(code[0].start, code.at(-1).end) : ""));
        at += 1;
      } else if (isTable(at - 1)) {
        const rows = take((words) => words.includes("|")).slice(1);
        blocks.push(element("div", "scroll", element("table", "", this.row(line, "th"), rows.map((row) => this.row(row, "td")))));
      } else if (BREAK.test(line.words)) blocks.push(element("hr"));
      else if (HEADING.test(line.words)) blocks.push(element("p", "heading", after(line, HEADING)));
      else if (QUOTE.test(line.words)) {
        const quoted = [line, ...take((words) => QUOTE.test(words))];
        blocks.push(element("blockquote", "", quoted.map((each) => element("p", "", after(each, QUOTE)))));
      } else {
        const more = take((words) => words.trim() && !isTable(at) && ![FENCE, ITEM, HEADING, QUOTE, BREAK].some((start) => start.test(words)));
        blocks.push(element("p", "text", this.inline(line.start, (more.at(-1) ?? line).end)));
      }
    }
    return blocks;
  }
}
