// What a tool's script finds around it. __log, __done and __fail are the host's.
var __call;
function __prepare(input, limit) {
  const { parse, stringify } = JSON;
  const plain = (_, value) =>
    typeof value === "bigint" ? String(value)
    : value instanceof Set ? [...value]
    : value instanceof Map ? Object.fromEntries(value)
    : value;
  const show = (value) => {
    try {
      return typeof value === "string" || value instanceof Error ? String(value) : stringify(value, plain) ?? String(value);
    } catch {
      return Object.prototype.toString.call(value);
    }
  };
  // Text is cut just above the limit, so that no copy of a huge one leaves the engine's heap.
  const cut = (text) => text.slice(0, limit + 1);
  const print = (...values) => { __log(cut(values.map(show).join(" "))); };
  const { args, user, thread } = parse(input);
  Object.assign(globalThis, { args, user, thread, console: { log: print, info: print, warn: print, error: print, debug: print } });

  __call = async (run) => {
    try {
      if (typeof run !== "function") throw new TypeError("the default export is not a function");
      __done(cut(stringify(await run(args, { user, thread }), plain) ?? ""));
    } catch (error) {
      __fail(cut(show(error)), error instanceof Error ? cut(String(error.stack)) : "");
    }
  };
}
