// Numbers and times as text.

const number = (value, options) => value.toLocaleString("en", options);

export const count = (n) => number(n ?? 0);
export const compact = (n) => number(n ?? 0, { notation: "compact", maximumFractionDigits: 1 });
export const tokens = (usage) => (usage?.input ?? 0) + (usage?.output ?? 0);
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** A cost has no currency: it is in that of the prices in the config. */
export function cost(value) {
  if (!value) return "–";
  const digits = value < 1 ? 4 : 2;
  return value < 0.0001 ? "<0.0001" : number(value, { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

export function duration(millis) {
  if (millis < 1) return "<1 ms";
  if (millis < 1000) return `${Math.round(millis)} ms`;
  if (millis < 60000) return `${(millis / 1000).toFixed(millis < 10000 ? 2 : 1)} s`;
  const [minutes, seconds] = [Math.floor(millis / 60000), Math.floor(millis / 1000) % 60];
  return minutes < 60 ? `${minutes} min ${seconds} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
export const day = (date) => new Date(`${date}T12:00`).toLocaleDateString(undefined, { month: "short", day: "numeric" });

export function relative(time) {
  const minutes = Math.round((new Date(time) - Date.now()) / 60000);
  const far = Math.abs(minutes);
  if (far >= 24 * 60) return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
  const span = far < 60 ? `${far} min` : `${Math.floor(far / 60)} h`;
  return far === 0 ? "just now" : minutes < 0 ? `${span} ago` : `in ${span}`;
}

/** Indents JSON without parsing it, which would round long numbers. Any other text stays as it is. */
export function indented(text) {
  try {
    if (typeof JSON.parse(text) !== "object") return text;
  } catch {
    return text;
  }
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.min(depth, 16))}`;
  return text.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (part) => {
    if (part === "{" || part === "[") return depth++, part + line();
    if (part === "}" || part === "]") return depth--, line() + part;
    return { ",": `,${line()}`, ":": ": " }[part] ?? part.trim();
  });
}
