// Filtering, sorting and exporting the rows. Users' text only ever becomes text nodes.

const ROWS_AT_ONCE = 100, LONGEST_NAME = 60, MOST_CALLS = 12;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const columns = Object.fromEntries(data.columns.map((name, at) => [name, at]));
const cell = (row, name) => row.cells[columns[name]];
const symbols = new Set(data.symbols.map((symbol) => symbol.toUpperCase()));
const carriers = (row) => row.calls.filter(([, , carries]) => carries);
const hasPassed = (row) => row.filter === "PASS" || row.filter === ".";

const text = new Intl.Collator("en", { numeric: true }).compare;
// Each column's comparison, in the order that a first click gives.
const ORDERS = {
  score: (a, b) => b.score - a.score,
  second: (a, b) => b.second[0] - a.second[0],
  carriers: (a, b) => carriers(b).length - carriers(a).length,
  gene: (a, b) => text(cell(a, "SYMBOL"), cell(b, "SYMBOL")),
  position: (a, b) => text(cell(a, "CHROM"), cell(b, "CHROM")) || cell(a, "POS") - cell(b, "POS"),
  event: (a, b) => text(cell(a, "EVENT"), cell(b, "EVENT")),
  filter: (a, b) => text(a.filter, b.filter),
};
const HIGHEST_FIRST = ["score", "second", "carriers"];
let order = { key: "score", direction: 1 };
let chosen = [];

function add(parent, name, content = "", className = "") {
  const node = Object.assign(document.createElement(name), { textContent: content, className });
  parent.append(node);
  return node;
}

function addName(parent, name, content) {
  const isLong = content.length > LONGEST_NAME;
  const node = add(parent, name, isLong ? `${content.slice(0, LONGEST_NAME)}…` : content);
  if (isLong) node.title = content;
}

function addScore(line, score) {
  const box = add(line, "td", "", "score");
  add(box, "b", score.toFixed(2));
  add(box, "meter").value = score;
  return box;
}

function addRow(body, row) {
  const line = add(body, "tr");
  const score = addScore(line, row.score);
  if (cell(row, "EVIDENCE")) add(score, "small", cell(row, "EVIDENCE"));
  if (row.overturned) add(score, "small", "alone");
  if (data.second) add(addScore(line, row.second[0]), "small", row.second[2].join(", "));

  const variant = add(line, "td", "", "variant");
  add(variant, "b", cell(row, "SYMBOL"));
  addName(variant, "div", cell(row, "HGVS_C"));
  add(variant, "small", cell(row, "TRANSCRIPT"));
  if (cell(row, "BIOTYPE") !== "protein_coding") add(variant, "small", cell(row, "BIOTYPE"));
  for (const name of [...row.variants, cell(row, "ID") ?? ""]) addName(variant, "small", name);

  const prediction = add(line, "td", "", "prediction");
  add(prediction, "div", row.sentence);
  if (cell(row, "EVENT") !== "none") {
    for (const name of ["HGVS_R", "HGVS_P"]) addName(prediction, "small", cell(row, name) ?? "");
  }
  if (data.second && row.second[1] !== row.sentence) add(prediction, "small", `Second model: ${row.second[1]}`);
  for (const note of row.notes) add(prediction, "div", note, "note");

  const call = add(line, "td");
  addCalls(add(call, "div", "", "genotypes"), row.calls);
  if (row.filter !== ".") add(call, "div", row.filter, hasPassed(row) ? "filter" : "filter failed");
  add(line, "td").append(drawFigure(row.figure, row.sentence));
}

function addCalls(box, calls) {
  // In a cohort, the sample that the reader chose must not be among those left out.
  const isChosen = ([sample]) => String(sample) === byId("sample").value;
  const shown = calls.filter((call, at) => at < MOST_CALLS || isChosen(call));
  for (const [sample, genotype, carries] of shown) {
    add(add(box, "div"), carries ? "b" : "span", `${data.samples[sample]} ${genotype}`);
  }
  if (shown.length < calls.length) add(box, "small", `and ${calls.length - shown.length} more`);
}

function showMore() {
  const body = byId("shortlist").tBodies[0];
  const shown = body.rows.length;
  for (const row of chosen.slice(shown, shown + ROWS_AT_ONCE)) addRow(body, row);
  byId("more").hidden = body.rows.length === chosen.length;
}

function searchable(row) {
  const names = ["ID", "SYMBOL", "TRANSCRIPT", "HGVS_C", "HGVS_P", "EVENT", "CODING_EFFECT", "EVIDENCE"];
  row.text ??= [...names.map((name) => cell(row, name)), ...row.variants, row.sentence, ...row.notes, row.filter]
    .join(" ")
    .toLowerCase();
  return row.text;
}

function refresh() {
  // A colon parts words too, so that CFTR:c.2657+5G>A finds its row.
  const words = byId("search").value.toLowerCase().split(/[\s:]+/).filter(Boolean);
  const genes = new Set(byId("genes").value.toUpperCase().split(/[\s,;"]+/).filter(Boolean));
  const sample = byId("sample").value, least = Number(byId("least").value);
  const onlyPassed = byId("passed").checked;
  chosen = data.rows.filter(
    (row) =>
      Math.max(row.score, row.second?.[0] ?? 0) >= least &&
      (!onlyPassed || hasPassed(row)) &&
      (!genes.size || genes.has(cell(row, "SYMBOL").toUpperCase())) &&
      (!sample || carriers(row).some(([number]) => String(number) === sample)) &&
      words.every((word) => searchable(row).includes(word)),
  );
  chosen.sort((a, b) => order.direction * ORDERS[order.key](a, b));

  // An outdated symbol would otherwise hide its gene without a sign.
  const unknown = [...genes].filter((symbol) => !symbols.has(symbol));
  byId("unknown").hidden = !unknown.length;
  byId("unknown").textContent = `Not in the annotation, so nothing can be found in them: ${unknown.join(", ")}`;
  byId("count").textContent = `${chosen.length.toLocaleString("en")} of ${data.rows.length.toLocaleString("en")} rows`;
  for (const header of document.querySelectorAll("[data-sort]")) {
    const descends = HIGHEST_FIRST.includes(order.key) === order.direction > 0;
    header.dataset.order = header.dataset.sort !== order.key ? "none" : descends ? "descending" : "ascending";
  }
  byId("shortlist").tBodies[0].replaceChildren();
  showMore();
}

function csvCell(value) {
  if (typeof value === "number") return value;
  // A spreadsheet would run a user's text as a formula. A strand's sign alone is harmless.
  const safe = /^[=+\-@\t\r]./s.test(value) ? `'${value}` : value || ".";
  return `"${safe.replaceAll('"', '""')}"`;
}

function exportRows() {
  const header = [...data.columns, "VARIANTS", "FILTER", "GENOTYPES", "SENTENCE", "NOTES"];
  if (data.second) header.push("SECOND_DS_MAX", "SECOND_SENTENCE", "SECOND_EVIDENCE");
  const rows = chosen.map((row) => [
    ...row.cells,
    row.variants.join(","),
    row.filter,
    row.calls.map(([sample, genotype]) => `${data.samples[sample]} ${genotype}`).join("; "),
    row.sentence,
    row.notes.join(" "),
    ...(data.second ? [row.second[0], row.second[1], row.second[2].join(",")] : []),
  ]);
  const lines = [header, ...rows].map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
  // The byte-order mark is what makes Excel read UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "shortlist.csv" }).click();
}

data.samples.forEach((name, number) => byId("sample").add(new Option(name, number)));
data.panels.forEach(([name], number) => byId("panel").add(new Option(name, number)));
byId("panel").addEventListener("input", ({ target }) => {
  byId("genes").value = data.panels[target.value]?.[1].join(" ") ?? "";
});
byId("genes").addEventListener("input", () => (byId("panel").value = ""));
byId("filters").addEventListener("input", refresh);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", showMore);
byId("export").addEventListener("click", exportRows);
for (const header of document.querySelectorAll("[data-sort]")) {
  header.addEventListener("click", () => {
    const key = header.dataset.sort;
    order = { key, direction: key === order.key ? -order.direction : 1 };
    refresh();
  });
}
refresh();
