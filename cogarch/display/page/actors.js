// The actor graph with each actor's rates and health, and the run's log.

import { $, counted, make, makeSvg, reconcile, setOn, setText } from "./dom.js";

const TRACE = 40; // reports in an actor's little chart
const LOG_LINES = 100;
const WARNING = 30;

const matches = (pattern, key) => (pattern.endsWith("*") ? key.startsWith(pattern.slice(0, -1)) : key === pattern);
const overlap = (a, b) => matches(a, b.replace("*", "")) || matches(b, a.replace("*", ""));
const total = (replicas, valueOf) => replicas.reduce((sum, replica) => sum + valueOf(replica), 0);

export function showActors(board) {
  let graph = {};
  let edges = [];
  let cards = new Map();
  let chosen = null;
  let before = new Map(); // each process's last report, by node and pid

  function choose(name) {
    chosen = name;
    cards.forEach((card, other) => setOn(card, other === name));
    setText($("actor-name"), `${name} · ${graph[name].use}`);
    for (const use of ["reads", "writes"]) reconcile($(use), graph[name][use], String, (key) => make("li", {}, key));
    drawEdges(edges, cards, chosen);
  }

  board.follow("graph", (outline) => {
    graph = outline;
    edges = edgesOf(graph);
    cards = new Map(Object.keys(graph).map((name) => [name, createCard(name, () => choose(name))]));
    const rows = layers(graph, edges).map((names) => make("div", {}, ...names.map((name) => cards.get(name))));
    $("layers").replaceChildren(...rows);
    const links = (name) => edges.filter((edge) => edge.includes(name)).length;
    choose(cards.has(chosen) ? chosen : [...cards.keys()].reduce((a, b) => (links(b) > links(a) ? b : a)));
  });
  new ResizeObserver(() => drawEdges(edges, cards, chosen)).observe($("layers"));

  board.follow("actors", (actors) => {
    const process = (replica) => `${replica.node} ${replica.pid}`;
    const rated = (now) => {
      const then = before.get(process(now)) ?? { ...now, rates: { handled: 0, written: 0, cpu: 0 } };
      const seconds = now.uptime - then.uptime;
      const rate = (key) => [key, (now[key] - then[key]) / seconds];
      return seconds > 0 ? { ...now, rates: Object.fromEntries(["handled", "written", "cpu"].map(rate)) } : { ...now, rates: then.rates };
    };
    const reports = Object.entries(actors).map(([name, replicas]) => [name, replicas.map(rated)]);
    before = new Map(reports.flatMap(([, replicas]) => replicas.map((replica) => [process(replica), replica])));
    for (const [name, replicas] of reports) if (cards.has(name)) updateCard(cards.get(name), replicas);
    const troubled = reports.filter(([, replicas]) => replicas.some((replica) => replica.state !== "running"));
    $("show-actors").classList.toggle("troubled", troubled.length > 0);
    const health = troubled.length ? `${troubled.map(([name]) => name).join(", ")} not running` : "all running";
    setText($("health"), `${counted(reports.length, "actor")}, ${health}`);
    const chosenReplicas = reports.find(([name]) => name === chosen)?.[1] ?? [];
    reconcile($("replicas"), chosenReplicas, (r) => r.replica, () => make("li"), (line, r) => setText(line, describe(r)));
  });

  let lines = [];
  const log = (...entries) => {
    lines = [...new Map([...lines, ...entries].map((entry) => [entry.id, entry])).values()];
    lines = lines.sort((a, b) => b.time - a.time).slice(0, LOG_LINES);
    reconcile($("log"), lines, (entry) => entry.id, ({ value, time }) => {
      const text = String(value?.text).replaceAll(board.token, "…").split("\n")[0];
      const clock = make("time", {}, new Date(1000 * time).toLocaleTimeString());
      return make(value?.level >= WARNING ? "li.trouble" : "li", {}, clock, text);
    });
  };
  board.watch("log", (_, entry) => log(entry));
  board.history("log").then((entries) => log(...entries));
}

function edgesOf(graph) {
  const feeds = (from, to) => graph[from].writes.some((key) => graph[to].reads.some((read) => overlap(key, read)));
  const names = Object.keys(graph);
  return names.flatMap((from) => names.filter((to) => to !== from && feeds(from, to)).map((to) => [from, to]));
}

/** Rows by the fewest steps from an actor that reads from none, such as a camera. */
function layers(graph, edges) {
  const left = new Set(Object.keys(graph));
  const rows = [];
  let row = [...left].filter((name) => !edges.some(([, to]) => to === name));
  while (left.size) {
    if (!row.length) row = [...left].slice(0, 1);
    rows.push(row);
    row.forEach((name) => left.delete(name));
    row = [...new Set(row.flatMap((name) => edges.filter(([a, b]) => a === name && left.has(b)).map(([, b]) => b)))];
  }
  return rows;
}

function createCard(name, onclick) {
  const chart = makeSvg("svg", { viewBox: `0 0 ${TRACE - 1} 1`, preserveAspectRatio: "none", "aria-hidden": true }, makeSvg("path", {}));
  const lines = [make("span.flow"), make("small.load"), make("small.faults")];
  return make("button.actor", { onclick, trace: [] }, make("b", {}, name), ...lines, chart);
}

function updateCard(card, replicas) {
  const [handled, written, cpu] = ["handled", "written", "cpu"].map((key) => total(replicas, (r) => r.rates[key]));
  const [memory, errors, restarts] = ["memory", "errors", "restarts"].map((key) => total(replicas, (r) => r[key]));
  const state = replicas.find((replica) => replica.state !== "running")?.state;
  const faults = [state, errors && counted(errors, "error"), restarts && counted(restarts, "restart")].filter(Boolean);
  const copies = replicas.length > 1 ? ` · ×${replicas.length}` : "";
  card.dataset.health = state ? "down" : faults.length ? "scarred" : "well";
  setText(card.querySelector(".flow"), `${handled.toFixed(0)} in · ${written.toFixed(0)} out /s`);
  setText(card.querySelector(".load"), `${(100 * cpu).toFixed(0)}% CPU · ${(memory / 2 ** 20).toFixed(0)} MB${copies}`);
  setText(card.querySelector(".faults"), faults.join(" · "));
  card.trace = [...card.trace, cpu].slice(-TRACE);
  const first = TRACE - card.trace.length;
  const points = card.trace.map((load, index) => `L${first + index} ${1 - Math.sqrt(Math.min(1, Math.max(0, load)))}`);
  card.querySelector("path").setAttribute("d", `M${first} 1${points.join("")}V1Z`);
}

function describe(replica) {
  const { state, pid, node, delay, waiting, dropped } = replica;
  return `${state}, pid ${pid} on ${node}; ${(1000 * delay).toFixed(1)} ms delay, ${waiting} waiting, ${dropped} skipped`;
}

/** From the bottom of the writer to the top of the reader, or between the sides that face each other. */
function drawEdges(edges, cards, chosen) {
  const paths = edges.map(([from, to]) => {
    const [a, b] = [cards.get(from), cards.get(to)];
    const [rising, level] = [b.offsetTop < a.offsetTop, b.offsetTop === a.offsetTop];
    const shift = rising ? 12 : -12; // keeps the two directions between a pair apart
    const [x0, x1] = [a.offsetLeft + a.offsetWidth / 2 + shift, b.offsetLeft + b.offsetWidth / 2 + shift];
    const y0 = a.offsetTop + (rising ? 0 : a.offsetHeight);
    const y1 = b.offsetTop + (rising || level ? b.offsetHeight : 0);
    const bend = level ? y0 + 30 + Math.abs(x1 - x0) / 25 : (y0 + y1) / 2;
    const kind = from === chosen ? "out" : to === chosen ? "in" : "other";
    return makeSvg("path", { d: `M${x0} ${y0}C${x0} ${bend} ${x1} ${bend} ${x1} ${y1}`, class: kind });
  });
  $("edges").replaceChildren(...paths);
}
