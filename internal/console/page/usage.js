// The chart of usage: a column for each day, stacked by agent or channel.

import { compact, cost, count, day, tokens } from "./format.js";
import { el } from "./markdown.js";
import { box, empty, panel, span } from "./ui.js";

/** How many names get a colour of their own. */
const colours = 5;
const measures = { tokens: { of: tokens, brief: compact, exact: count }, cost: { of: (entry) => entry.cost ?? 0, brief: (n) => String(Number(n.toPrecision(3))), exact: cost } };
const sum = (entries, of) => entries.reduce((total, entry) => total + of(entry), 0);

/** Returns the least round number that is no less than a value. */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 3, 4, 6, 8, 10].find((n) => n * unit >= value);
}

/** Returns [name, entries] for each name, the largest first, with the smallest ones taken together. */
function series(entries, of) {
  const all = [...Map.groupBy(entries, (entry) => entry.name)].sort((a, b) => sum(b[1], of) - sum(a[1], of));
  return all.length <= colours + 1 ? all : [...all.slice(0, colours), ["all others", all.slice(colours).flatMap(([, own]) => own)]];
}

function chart(days, entries, measure) {
  const { of, brief, exact } = measures[measure];
  const stacks = series(entries, of);
  const daily = days.map((date) => stacks.map(([, own]) => sum(own.filter((entry) => entry.day === date), of)));
  const totals = daily.map((parts) => sum(parts, Number));
  if (!totals.some(Boolean)) return [empty(`No ${measure} in the last ${days.length} days`, measure === "cost" && "Cost is counted for the models that have a price in the config.")];
  const top = ceiling(Math.max(...totals));

  const columns = daily.map((parts, d) => {
    const title = [`${day(days[d])}: ${exact(totals[d])}`, ...parts.flatMap((value, i) => (value ? `${stacks[i][0]}: ${exact(value)}` : []))].join("\n");
    return el("div", { className: "day", title, role: "img", ariaLabel: title }, parts.map((value, i) => {
      const part = span(`series-${i}`);
      part.style.height = `${(100 * value) / top}%`;
      return value && part;
    }));
  });
  const row = (name, own) => el("tr", {}, el("th", { scope: "row" }, name), el("td", {}, compact(sum(own, tokens))), el("td", {}, cost(sum(own, measures.cost.of))));
  return [
    box("plot",
      box("ticks", [top, top / 2, 0].map((value) => span("", brief(value)))),
      box("days", columns),
      box("dates", [0, Math.floor(days.length / 2), days.length - 1].map((d) => span("", day(days[d])))),
    ),
    el("table", { className: "legend" },
      el("thead", {}, el("tr", {}, [`Last ${days.length} days`, "Tokens", "Cost"].map((name) => el("th", { scope: "col" }, name)))),
      el("tbody", {}, stacks.map(([name, own], i) => row([span(`swatch series-${i}`), name], own))),
      el("tfoot", {}, row("Total", entries)),
    ),
  ];
}

export function usage({ days, zone, usage: entries }) {
  const drawing = el("div", { className: "usage", role: "group", ariaLabel: `Usage by day, in ${zone}` });
  const choice = (ariaLabel, options) => el("select", { ariaLabel, onchange: () => draw() }, Object.entries(options).map(([value, label]) => el("option", { value }, label)));
  const [measure, kind] = [choice("Measure", { tokens: "Tokens", cost: "Cost" }), choice("Grouping", { agent: "By agent", channel: "By channel" })];
  const draw = () => drawing.replaceChildren(...chart(days, (entries ?? []).filter((entry) => entry.kind === kind.value), measure.value));
  draw();
  return panel("Usage", box("actions", measure, kind), drawing);
}
