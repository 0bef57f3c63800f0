"use strict";
// Shows the data that recording.py packs. Long lists come a page at a time, so that a large module stays quick.
const byId = (id) => document.getElementById(id);
const index = JSON.parse(byId("index").textContent);
const state = { number: -1, history: null, step: -1, tab: "Diff" };
const marks = { proved: "✓", "proved assuming": "✓*", bounded: "≈", unknown: "?", counterexample: "✗", "not checked": "–" };
const nameOf = (summary) => summary.title === summary.name ? "@" + summary.name : summary.title;
const grouped = (number) => number.toLocaleString("en");
const milliseconds = (seconds) => (seconds < 0.1 ? (seconds * 1000).toFixed(1) : grouped(Math.round(seconds * 1000))) + " ms";

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function paged(parent, items, render, size = 1000, start = 0) {
  parent.append(...items.slice(start, start + size).map(render));
  if (items.length > start + size) {
    const more = make("button", {}, `Show more (${items.length - start - size} left)`);
    more.onclick = () => { more.remove(); paged(parent, items, render, size, start + size); };
    parent.append(more);
  }
  return parent;
}

function table(heads, rows) {
  if (!rows.length) return make("p", {}, "None.");
  const numeric = rows[0].map((cell) => typeof cell === "number" || / ms$/.test(cell));
  const row = (tag, cells) => make("tr", {}, ...cells.map((cell, at) =>
    make(tag, { className: numeric[at] ? "number" : "" }, typeof cell === "number" ? grouped(cell) : cell)));
  return paged(make("table", {}, row("th", heads)), rows, (cells) => row("td", cells));
}

function choice(label, note, chosen, onclick, className = "") {
  return make("button", { className: chosen ? "chosen" : "", onclick, title: label },
    make("span", { className }, label), make("small", {}, note));
}

function linesOf(version) {
  let number = 0;
  return version.text.map((step) => state.history.lines[number += step]);
}

// Patience diff: lines that occur once on each side, in their longest common order, anchor the rest.
function diff(before, after) {
  const places = (lines) => lines.reduce((map, line, at) => map.set(line, map.has(line) ? -1 : at), new Map());
  const [old, fresh] = [places(before), places(after)];
  const piles = [];
  after.forEach((line, j) => {
    const i = old.get(line);
    if (!(i >= 0) || fresh.get(line) < 0) return;
    let [low, high] = [0, piles.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (piles[middle].i < i) low = middle + 1; else high = middle;
    }
    piles[low] = { i, j, previous: piles[low - 1] };
  });
  const anchors = [{ i: before.length, j: after.length }];
  for (let anchor = piles.at(-1); anchor; anchor = anchor.previous) anchors.push(anchor);
  const rows = [];
  let [i, j] = [0, 0];
  for (const anchor of anchors.reverse()) {
    while (i < anchor.i && j < anchor.j && before[i] === after[j]) { rows.push(["", "  " + before[i++]]); j++; }
    let tail = 0;
    while (i + tail < anchor.i && j + tail < anchor.j && before[anchor.i - tail - 1] === after[anchor.j - tail - 1]) tail++;
    while (i < anchor.i - tail) rows.push(["removed", "- " + before[i++]]);
    while (j < anchor.j - tail) rows.push(["added", "+ " + after[j++]]);
    while (i <= anchor.i && i < before.length) { rows.push(["", "  " + before[i++]]); j++; }
  }
  return rows;
}

function folded(rows) {
  const kept = [];
  rows.forEach((row, at) => {
    if (rows.slice(Math.max(at - 4, 0), at + 5).some(([kind]) => kind)) kept.push(row);
    else if (kept.at(-1)?.[0] !== "gap") kept.push(["gap", "  ⋯"]);
  });
  return kept;
}

const listing = (rows) => paged(make("pre", {}), rows, ([className, text]) => make("div", { className }, text));

// Each block goes one row below its lowest forward predecessor, and as near as it can to the middle of them.
function layOut(blocks) {
  const nodes = blocks.map(([name, targets, header, depth], number) =>
    ({ name, targets, header, depth, number, row: 0, sources: [], width: Math.min(name.length, 24) * 7.6 + 18 }));
  const order = [];
  for (const root of nodes) {
    const stack = root.next === undefined ? [Object.assign(root, { next: 0 })] : [];
    while (stack.length) {
      const node = stack.at(-1), target = nodes[node.targets[node.next++]];
      if (!target) stack.pop().finished = order.push(node);
      else if (target.next === undefined) stack.push(Object.assign(target, { next: 0 }));
    }
  }
  const rows = [];
  for (const node of order.reverse()) {
    (rows[node.row] ??= []).push(node);
    for (const target of node.targets.map((number) => nodes[number])) {
      if (target.finished < node.finished) { target.row = Math.max(target.row, node.row + 1); target.sources.push(node); }
    }
  }
  for (const row of rows) {
    for (const node of row) node.wish = node.sources.reduce((sum, each) => sum + each.x, 0) / (node.sources.length || 1);
    let edge = -Infinity, drift = 0;
    for (const node of row.sort((a, b) => a.wish - b.wish)) {
      node.x = Math.max(node.wish, edge + node.width / 2);
      edge = node.x + node.width / 2 + 20;
      drift += (node.x - node.wish) / row.length;
    }
    for (const node of row) { node.x -= drift; node.y = node.row * 58 + 24; }
  }
  return nodes;
}

function drawing(blocks, lines) {
  const draw = (tag, attributes, ...children) => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  };
  const nodes = layOut(blocks), code = lines.slice(1, -1).join("\n").split("\n\n");
  const most = (measure) => nodes.reduce((best, node) => Math.max(best, measure(node)), -Infinity);
  const left = -most((node) => node.width / 2 - node.x) - 130;
  const [width, height] = [most((node) => node.x + node.width / 2) + 130 - left, most((node) => node.y) + 40];
  const svg = draw("svg", { width, height, viewBox: `${left} 0 ${width} ${height}` },
    draw("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto" },
      draw("path", { d: "M0 0L8 4L0 8z", fill: "#777" })));
  for (const node of nodes) {
    for (const target of node.targets.map((number) => nodes[number])) {
      const span = target.row - node.row, side = span > 0 ? -1 : 1;
      // An edge that skips rows goes round on the left, and a back edge on the right.
      const [from, to] = [node, target].map((end) => end.x + side * end.width / 2);
      const bulge = side * (Math.max(side * from, side * to) + Math.min(35 + 14 * Math.abs(span), 150));
      const d = span === 1 ? `M${node.x} ${node.y + 13}C${node.x} ${node.y + 33} ${target.x} ${target.y - 38} ${target.x} ${target.y - 18}v5`
        : `M${from} ${node.y + 6}C${bulge} ${node.y + 22} ${bulge} ${target.y - 22} ${to} ${target.y - 6}`;
      svg.append(draw("path", { d, class: span > 0 ? "edge" : "edge back" }));
    }
  }
  for (const node of nodes) {
    const fill = node.depth ? `color-mix(in srgb, hsl(${node.header * 67 % 360} 70% 55%) ${Math.min(15 + 12 * node.depth, 60)}%, Canvas)` : "Canvas";
    svg.append(node.element = draw("g", {}, draw("title", {}, code[node.number] ?? ""),
      draw("rect", { x: node.x - node.width / 2, y: node.y - 13, width: node.width, height: 26, rx: 4,
        style: `fill: ${fill}`, class: node.header === node.number ? "header" : "" }),
      draw("text", { x: node.x, y: node.y + 4 }, node.name.length > 24 ? "…" + node.name.slice(-23) : node.name)));
  }
  return { svg, nodes, width, height };
}

// A large graph is far wider than the window, so it opens at its entry, and can be shrunk or searched.
function graphView(blocks, lines) {
  const { svg, nodes, width, height } = drawing(blocks, lines), pane = make("div", { className: "graph" }, svg);
  const zoom = (scale) => Object.assign(svg.style, { width: width * scale + "px", height: height * scale + "px" });
  const visit = (node) => { zoom(1); node.element.scrollIntoView({ block: "center", inline: "center" }); };
  for (const node of nodes) node.element.onclick = () => visit(node);
  const headers = nodes.filter((node) => node.header === node.number);
  const places = make("select", { ariaLabel: "Go to", onchange: () => visit(nodes[places.value]) }, new Option("Go to: the entry", 0),
    ...headers.map((node) => new Option(`${"· ".repeat(node.depth - 1)}loop ${node.name}`, node.number)));
  const fit = () => zoom(Math.min(1, pane.clientWidth / width, pane.clientHeight / height));
  queueMicrotask(() => visit(nodes[0]));
  return [make("p", {}, places, make("button", { onclick: fit }, "Show it all"),
    make("small", {}, "Each loop has a colour, and its header a heavy border. Point at a block for its code.")), pane];
}

function sourceView({ source: [file, first, lines], remarks, loops }) {
  if (!lines.length) return [make("p", {}, file ? `${file} could not be read.` : "Compile with -g to see the source.")];
  const notesAt = (line) => [
    ...loops.filter((loop) => loop[4] === line).slice(0, 1).map((loop) => ["note", `trips: ${loop[3]}`]),
    ...new Map(remarks.filter((each) => each.line === line && each.name.startsWith("loop-"))
      .map((each) => [each.message, ["note " + each.kind, `${each.name}: ${each.message}`]])).values()];
  return [make("p", {}, file), listing(lines.flatMap((text, at) => [["", `${String(first + at).padStart(5)}  ${text}`],
    ...notesAt(first + at).map(([kind, note]) => [kind, "       " + note])]))];
}

// A list keeps its place, and the focus if it has it, when it is made anew.
function refill(list, fill) {
  const scroller = list.closest("nav, main"), top = scroller.scrollTop, focused = list.contains(document.activeElement);
  fill();
  scroller.scrollTop = top;
  if (focused) list.querySelector(".chosen")?.focus();
}

function go({ number = state.number, step = state.step, tab = state.tab }) {
  location.hash = number < 0 ? "" : [index.functions[number].name, tab, ...step < 0 ? [] : [step]].map(encodeURIComponent).join("/");
}

function showFunction() {
  const { versions, remarks, seconds, loops } = state.history, whole = state.step < 0;
  const at = whole ? versions.length - 1 : state.step, version = versions[at];
  const choose = (change) => () => go(change);
  const growth = (step) => (versions[step].size - versions[step - 1].size).toLocaleString("en", { signDisplay: "always" });
  refill(byId("steps"), () => byId("steps").replaceChildren(choice("All passes", `${versions.length - 1} changes`, whole, choose({ step: -1 })),
    ...versions.map((each, step) => choice((each.verdict ? marks[each.verdict] + " " : "") + each.name,
      step ? [each.seconds === undefined ? "" : milliseconds(each.seconds), growth(step)].filter(Boolean).join(" · ")
        : `${grouped(each.size)} instructions`, step === state.step, choose({ step }), each.verdict))));
  const code = () => [listing(linesOf(version).map((line) => ["", line]))];
  const tabs = {
    Diff: () => at ? [listing(folded(diff(linesOf(versions[whole ? 0 : at - 1]), linesOf(version))))] : code(),
    Code: code,
    CFG: () => graphView(versions.slice(0, at + 1).findLast((each) => each.cfg).cfg, linesOf(version)),
    "Trip counts": () => [make("p", {}, "The loops that are left at the end:"), table(["Header", "Depth", "Blocks", "Trips"], loops.map((loop) => loop.slice(0, 4)))],
    Remarks: () => [table(["Pass", "Kind", "Remark"],
      remarks.filter((each) => whole || each.step === at).map((each) => [each.name, each.kind, each.text]))],
    Times: () => [table(["Pass", "Time"],
      Object.entries(seconds).sort((a, b) => b[1] - a[1]).map(([name, time]) => [name, milliseconds(time)]))],
    Source: () => sourceView(state.history),
  };
  state.tab = Object.keys(tabs).find((tab) => tab.toLowerCase() === state.tab.toLowerCase()) ?? "Diff";
  const summary = index.functions[state.number], onTab = document.activeElement.parentElement?.className === "tabs";
  byId("view").replaceChildren(
    make("h2", {}, nameOf(summary) + (whole ? (summary.after ? "" : ", until it was removed") : at ? ` after ${version.name}` : " as given")),
    !whole && version.verdict ? make("pre", { className: version.verdict }, version.proof ?? version.verdict) : "",
    make("div", { className: "tabs" }, ...Object.keys(tabs).map((tab) =>
      make("button", { className: tab === state.tab ? "chosen" : "", onclick: choose({ tab }) }, tab))),
    ...tabs[state.tab]());
  if (onTab) document.querySelector(".tabs .chosen").focus();
}

function showModule() {
  byId("steps").replaceChildren();
  byId("view").replaceChildren(make("h2", {}, "All passes"), table(["Pass", "Time", "Runs", "Runs that changed something"],
    Object.entries(index.passes).sort((a, b) => b[1][0] - a[1][0]).map(([name, [time, ...counts]]) => [name, milliseconds(time), ...counts])));
}

function showList() {
  const wanted = byId("filter").value.toLowerCase(), list = byId("functions"), shown = list.children.length;
  const refuted = (each) => each.verdicts.counterexample ?? 0;
  const found = [...index.functions.entries()].filter(([, each]) => `${each.name} ${each.title}`.toLowerCase().includes(wanted))
    .sort(([, a], [, b]) => refuted(b) - refuted(a) || b.after - a.after);
  refill(list, () => {
    list.replaceChildren(choice("Whole module", "", state.number < 0, () => go({ number: -1 })));
    if (!found.length) list.append(make("p", {}, "  No function matches."));
    paged(list, found, ([number, each]) => choice(nameOf(each), `${grouped(each.before)} → ${grouped(each.after)}`,
      number === state.number, () => go({ number, step: -1 }), refuted(each) ? "counterexample" : ""), Math.max(300, shown - 2));
  });
}

// The address is #FUNCTION, #FUNCTION/TAB or #FUNCTION/TAB/STEP.
async function follow() {
  const [name, tab, step] = location.hash.slice(1).split("/").map((part) => new URLSearchParams("=" + part).get(""));
  const number = index.functions.findIndex((each) => each.name === name);
  if (number !== state.number || !byId("functions").children.length) {
    Object.assign(state, { number, history: null });
    showList();
  }
  document.body.className = number < 0 ? "module" : "";
  if (number < 0) {
    showModule();
    return name && byId("view").prepend(make("p", {}, `There is no function ${name}.`));
  }
  if (!state.history) {
    byId("steps").replaceChildren();
    byId("view").replaceChildren(make("p", {}, "Unpacking…"));
    const bytes = Uint8Array.from(atob(byId("history-" + number).textContent), (letter) => letter.charCodeAt(0));
    const history = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
    if (number !== state.number) return;
    state.history = history;
    return follow();
  }
  Object.assign(state, { step: /^\d+$/.test(step) && step < state.history.versions.length ? +step : -1, tab: tab || "Diff" });
  showFunction();
}

// The arrows step through the passes, unless something else has a use for them.
onkeydown = (event) => {
  const by = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
  const isScrolling = /Up|Down/.test(event.key) && !byId("steps").contains(event.target);
  if (!by || !state.history || isScrolling || event.altKey || event.metaKey || event.target.matches?.("input, select")) return;
  event.preventDefault();
  go({ step: Math.max(-1, Math.min(state.step + by, state.history.versions.length - 1)) });
};

for (const [verdict, mark] of Object.entries(marks)) {
  const count = index.functions.reduce((sum, each) => sum + (each.verdicts[verdict] ?? 0), 0);
  if (count) byId("verdicts").append(make("b", { className: verdict }, ` ${mark} ${grouped(count)} ${verdict} `));
}
const total = (key) => grouped(index.functions.reduce((sum, each) => sum + each[key], 0));
byId("totals").textContent = `${grouped(index.functions.length)} functions, ${total("before")} → ${total("after")} instructions`;
byId("filter").oninput = showList;
onhashchange = follow;
follow();
