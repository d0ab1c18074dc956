// Runs on the embedding site. It adds a button that opens the chat page in a frame, and keeps that page's session.
(() => {
  const page = new URL(".", document.currentScript.src);
  const key = `spool:${page}`;

  const host = Object.assign(document.createElement("div"), { id: "spool-chat" });
  const shadow = host.attachShadow({ mode: "open" });
  // A constructed sheet needs nothing of the site's style-src.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    :host { all: initial; }
    button, iframe { position: fixed; z-index: 2147483000; right: 20px; border: 0; box-shadow: 0 4px 24px #0005; }
    button { bottom: 20px; height: 48px; padding: 0 22px; border-radius: 24px; font: 600 16px system-ui, sans-serif; color: #fff; background: #2757d6; cursor: pointer; }
    button:focus-visible { outline: 3px solid #2757d6; outline-offset: 2px; }
    iframe { bottom: 80px; width: 400px; height: min(640px, calc(100dvh - 100px)); border-radius: 14px; color-scheme: light dark; background: Canvas; }
    @media (max-width: 520px), (max-height: 480px) { iframe { inset: 0; width: 100%; height: 100dvh; border-radius: 0; } }`);
  shadow.adoptedStyleSheets = [sheet];
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Chat", ariaExpanded: "false" });
  const frame = Object.assign(document.createElement("iframe"), { title: "Chat", src: `${page}#embed`, hidden: true });
  shadow.append(button);

  const tell = (message) => frame.contentWindow.postMessage(message, page.origin);

  function show(open) {
    frame.hidden = !open;
    button.ariaExpanded = String(open);
    if (!open) return button.focus();
    // The page is loaded when it is first wanted.
    if (frame.isConnected) tell({ spool: "focus" });
    else shadow.append(frame);
    frame.focus();
  }
  button.onclick = () => show(frame.hidden);

  function stored(use) {
    try {
      return use(localStorage);
    } catch {
      return null; // Without storage, the conversation lasts as long as the page.
    }
  }

  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== page.origin) return;
    if (data?.spool === "ready") tell({ spool: "session", session: stored((s) => JSON.parse(s.getItem(key))) });
    if (data?.spool === "save") stored((s) => s.setItem(key, JSON.stringify(data.session)));
    if (data?.spool === "close") show(false);
  });

  if (document.body) document.body.append(host);
  else addEventListener("DOMContentLoaded", () => document.body.append(host));
})();
