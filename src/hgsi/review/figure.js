// A row's figure: the sites' probabilities, the normal transcript, and the predicted one.

const FIGURE = { width: 420, height: 116, left: 58, right: 8, bar: 30, exon: 13 };
const BASELINE = 54, NORMAL = 66, PREDICTED = 98;
const LABEL_WIDTH = 72, CHANGED = 0.05;

function shape(parent, name, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  if (text !== undefined) node.textContent = text;
  parent?.append(node);
  return node;
}

function drawFigure({ normal, predicted, allele, sites }, description) {
  const { width, height, left, right } = FIGURE;
  const svg = shape(null, "svg", { width, height, role: "img", "aria-label": description });
  const x = (place) => left + (place * (width - left - right)) / 1000;
  const bar = (start, end, y, kind) => {
    const size = { width: Math.max(x(end) - x(start), 1), height: FIGURE.exon };
    shape(svg, "rect", { x: x(start), y, ...size, class: kind });
  };
  const exon = (start, end, y, number) => {
    bar(start, end, y, "exon");
    if (x(end) - x(start) > 7 * String(number).length) {
      shape(svg, "text", { x: (x(start) + x(end)) / 2, y: y + 10, class: "number" }, number);
    }
  };
  const introns = (exons, y) =>
    exons.slice(1).forEach(([start], at) => {
      const from = x(exons[at][1]), to = x(start), middle = y + FIGURE.exon / 2;
      const points = `${from},${middle} ${(from + to) / 2},${y - 4} ${to},${middle}`;
      shape(svg, "polyline", { points, class: "intron" });
    });

  for (const [label, y] of [["Sites", BASELINE - 12], ["Normal", NORMAL], ["Predicted", PREDICTED]]) {
    shape(svg, "text", { x: 0, y: y + 10 }, label);
  }
  introns(normal, NORMAL);
  introns(predicted, PREDICTED);
  // What is kept is dark, what is gained is coloured, and what is lost is an outline.
  for (const [start, end] of predicted) bar(start, end, PREDICTED, "alt");
  for (const [start, end, number] of normal) {
    exon(start, end, NORMAL, number);
    if (!predicted.some(([from, to]) => from <= start && end <= to)) bar(start, end, PREDICTED, "lost");
    for (const [from, to] of predicted) {
      if (from < end && start < to) exon(Math.max(start, from), Math.min(end, to), PREDICTED, number);
    }
  }
  const tip = NORMAL + FIGURE.exon + 1;
  const marker = shape(svg, "path", { d: `M${x(allele)},${tip} l-4,8 h8 z`, class: "alt" });
  shape(marker, "title", {}, "The variant");
  drawSites(svg, sites, x);
  return svg;
}

function drawSites(svg, sites, x) {
  shape(svg, "path", { d: `M${x(0)},${BASELINE} H${x(1000)}`, class: "intron" });
  const taken = [[], []]; // the labels on each of two lines; the most changed sites come first
  for (const [place, channel, ref, alt] of sites) {
    const group = shape(svg, "g", {});
    const values = `${ref.toFixed(2)}→${alt.toFixed(2)}`;
    shape(group, "title", {}, `${channel ? "Donor" : "Acceptor"} ${values}`);
    for (const [value, kind, offset] of [[ref, "ref", -3], [alt, "alt", 0]]) {
      const height = Math.max(value * FIGURE.bar, 1);
      shape(group, "rect", { x: x(place) + offset, y: BASELINE - height, width: 3, height, class: kind });
    }
    const start = Math.min(x(place) - LABEL_WIDTH / 2, FIGURE.width - LABEL_WIDTH);
    const line = taken.findIndex((starts) => starts.every((at) => Math.abs(at - start) >= LABEL_WIDTH));
    if (Math.abs(alt - ref) >= CHANGED && line >= 0) {
      taken[line].push(start);
      const y = BASELINE - FIGURE.bar - 3 - 11 * line;
      shape(group, "text", { x: start, y, class: "value" }, `${channel ? "D" : "A"} ${values}`);
    }
  }
}
