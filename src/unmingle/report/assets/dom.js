const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

/** An element. Strings among its children are text, never markup. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else made.setAttribute(name, value);
  }
  made.append(...children.filter(Boolean));
  return made;
}

const button = (text, click, attributes = {}) =>
  element("button", { type: "button", click, ...attributes }, text);

/** Seconds as 1:02.5, or as 1:01:02 with no decimals. */
function clock(seconds, decimals = 0) {
  const [whole, fraction] = seconds.toFixed(decimals).split(".");
  const parts = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  const shown = parts.slice(parts[0] ? 0 : 1).map((part, at) => `${part}`.padStart(at ? 2 : 1, "0"));
  return shown.join(":") + (fraction ? `.${fraction}` : "");
}

const lasting = (seconds) => (seconds < 60 ? `${seconds.toFixed(1)} s` : clock(seconds));

/** The data in a report: its description, and its tiles. */
function readReport(page) {
  const parsed = (script) => JSON.parse(script.textContent);
  const tiles = [...page.querySelectorAll("script.tile")].map(parsed);
  return { ...parsed(page.getElementById("description")), tiles };
}

const isRest = (track) => track.name === "rest";

function summaryOf({ seconds, tracks, overlaps }) {
  const people = counted(tracks.filter((track) => !isRest(track)).length, "person", "people");
  const together = overlaps.reduce((sum, [start, end]) => sum + end - start, 0);
  const overlap = overlaps.length
    ? `${counted(overlaps.length, "overlap")}, ${lasting(together)} in all`
    : "no overlaps";
  return `${lasting(seconds)} · ${people} · ${overlap}`;
}
