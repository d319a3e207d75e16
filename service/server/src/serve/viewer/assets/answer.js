// The foot of the panel, which always stays in view: the outcome, or what went wrong.

import { counted, element, textNode, words } from "./panel.js";

/** @typedef {import("./server.js").Vec3} Vec3 */

/** @param {Vec3} point */
const describe = ({ x, y, z }) => [x, y, z].map((part) => part.toFixed(1)).join(", ");

/** @param {string} [message] */
export function showError(message) {
  Object.assign(element("error"), { textContent: message ?? "", hidden: !message });
}

/** Dims the last answer until the next is shown. */
export function showPending() {
  Object.assign(element("outcome"), { textContent: "Asking…", className: "" });
  element("answer").ariaBusy = "true";
}

/** Takes the place of an outcome. @param {string} hint */
export function showHint(hint) {
  Object.assign(element("outcome"), { textContent: hint, className: "" });
  element("answer").ariaBusy = "false";
  for (const id of ["facts", "reason", "seen"]) element(id).replaceChildren();
  element("command").hidden = element("copy").hidden = true;
}

/** @param {any} reply @param {number} micros @param {string} command @param {string} reason */
export function showPath(reply, micros, command, reason) {
  element("answer").ariaBusy = "false";
  element("reason").textContent = reason;
  const outcome = words(reply.outcome, "PATH_OUTCOME_");
  const textContent = outcome[0].toUpperCase() + outcome.slice(1);
  Object.assign(element("outcome"), { textContent, className: outcome === "complete" ? "good" : "bad" });

  /** @param {{point: Vec3, distance: number}} [snapped] */
  const snap = (snapped) =>
    snapped && describe(snapped.point) + (snapped.distance < 0.01 ? "" : ` (moved ${snapped.distance.toFixed(2)})`);
  const facts = {
    Length: reply.points.length > 0 && `${reply.length.toFixed(1)}, in ${counted(reply.points.length, "point")}`,
    Links: reply.links?.map((/** @type {any} */ link) => words(link.surface, "SURFACE_")).join(", "),
    From: snap(reply.start),
    To: snap(reply.goal),
    Walk: reply.duration_ms && `${(reply.duration_ms / 1000).toFixed(1)} s`,
    Server: micros < 1000 ? `${micros} µs` : `${(micros / 1000).toFixed(1)} ms`,
  };
  const known = Object.entries(facts).filter(([, value]) => value);
  element("facts").replaceChildren(...known.flatMap(([name, value]) => [textNode("dt", name), textNode("dd", value)]));
  Object.assign(element("command"), { textContent: command, hidden: false });
  Object.assign(element("copy"), { textContent: "Copy as grpcurl", hidden: false });
}

export async function copyCommand() {
  // Only pages on HTTPS or loopback may write to the clipboard.
  getSelection()?.selectAllChildren(element("command"));
  const copied = await navigator.clipboard?.writeText(element("command").textContent ?? "").then(() => true, () => false);
  element("copy").textContent = copied ? "Copied" : "Selected: press Ctrl+C";
}
