// The side panel. Names come from data files, so everything is set as text.

/** @typedef {import("./server.js").Vec3} Vec3 */
/** @typedef {{height: number, component: number, surface: string}} Floor */

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const input = (id) => /** @type {HTMLInputElement} */ (element(id));

export const isFlight = () => ["TRAVEL_MODE_FLIGHT", "TRAVEL_MODE_SWIM"].includes(input("mode").value);

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} tag @param {string} text */
function textNode(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

/** The words of an enum value, after its prefix. @param {string} value @param {string} prefix */
export const words = (value, prefix) => value.replace(prefix, "").toLowerCase().replaceAll("_", " ");

/** Fills a menu, and keeps its choice if that is still offered. @param {string} id @param {string[]} values @param {string} prefix */
export function offer(id, values, prefix) {
  const [menu, before] = [input(id), input(id).value];
  menu.replaceChildren(...values.map((value) => new Option(words(value, prefix), value)));
  if (values.includes(before)) menu.value = before;
  menu.disabled = values.length < 2;
}

/** @param {string[]} maps @param {string[]} transports */
export function offerSubjects(maps, transports) {
  /** @param {string} label @param {string} kind @param {string[]} names */
  const group = (label, kind, names) => {
    const options = Object.assign(document.createElement("optgroup"), { label });
    for (const name of names) options.append(new Option(name, `${kind}:${name}`));
    return options;
  };
  element("subject").replaceChildren(group("Maps", "map", maps), group("Decks", "transport", transports));
}

/** @param {{name: string, isDeck: boolean}} subject */
export function chooseSubject({ name, isDeck }) {
  input("subject").value = `${isDeck ? "transport" : "map"}:${name}`;
}

/** @returns {import("./link.js").Link | undefined} */
export function chosenSubject() {
  const { value } = input("subject");
  return value ? { name: value.slice(value.indexOf(":") + 1), isDeck: value.startsWith("transport:"), ends: [] } : undefined;
}

/** @param {import("./link.js").Link} link */
export function showLoading(link) {
  chooseSubject(link);
  showError();
  showHint("Loading…");
  showEnds([]);
  showProblems([]);
  for (const id of ["about", "pointer", "floor", "seen"]) element(id).textContent = "";
}

/** @param {import("./main.js").Subject} subject @param {number} [startHeight] */
export function showSubject({ isDeck, info, layout }, startHeight) {
  const about = isDeck
    ? [counted(info.polygon_count, "polygon"), counted(info.island_count, "island"), `area ${info.area.toFixed(0)}`]
    : [info.format, `${info.up_axis.at(-1)} up`, `${(info.memory_bytes / 2 ** 20).toFixed(1)} MiB`];
  element("about").textContent = [...about, ...(info.relative_heights ? ["heights above terrain"] : [])].join(" · ");

  const shapes = ["STRAIGHT", "SMOOTH", ...(isFlight() ? [] : ["SURFACE"]), ...(info.abilities?.includes("ABILITY_GRID_PATHS") ? ["GRID"] : [])];
  offer("shape", (isDeck ? ["SURFACE"] : shapes).map((shape) => `PATH_SHAPE_${shape}`), "PATH_SHAPE_");
  const [low, high] = layout.heights;
  Object.assign(input("ceiling"), { min: low, max: high + 1, disabled: low === high });
  input("ceiling").valueAsNumber = isFlight() ? (startHeight ?? (low + high) / 2) : high + 1;
  element("ceiling-label").textContent = isFlight() ? "Slice at height" : "Floors up to";

  const isWalked = !isDeck && info.modes.length > 0;
  const sight = info.abilities?.includes("ABILITY_SIGHT");
  const offered = { curves: info.curves?.length, patrols: isWalked, places: !isDeck, plans: isDeck, partial: isWalked, sight, eye: sight };
  for (const [id, isOffered] of Object.entries(offered)) input(id).disabled = !isOffered;
}

/** @param {Vec3} point @param {"y" | "z"} axis The other level one. */
export function showPointer(point, axis) {
  element("pointer").textContent = `x ${point.x.toFixed(1)}   ${axis} ${point[axis].toFixed(1)}`;
  element("floor").textContent = "";
}

/** @param {Floor} floor */
export function showFloor({ height, component, surface }) {
  element("floor").textContent = `height ${height.toFixed(1)} · ${isFlight() ? "" : `${surface} · `}component ${component}`;
}

/** @param {string} [message] */
export function showError(message) {
  Object.assign(element("error"), { textContent: message ?? "", hidden: !message });
}

/** @param {string[]} problems */
export function showProblems(problems) {
  const [summary, list] = element("problems").children;
  summary.textContent = problems.length === 1 ? "1 problem or warning" : `${problems.length} problems and warnings`;
  list.replaceChildren(...problems.map((problem) => textNode("li", problem)));
  element("problems").hidden = problems.length === 0;
}

/** @param {Vec3} point */
const describe = ({ x, y, z }) => [x, y, z].map((part) => part.toFixed(1)).join(", ");

/** @param {Vec3[]} ends */
export function showEnds([start, goal]) {
  const write = (/** @type {Vec3} */ { x, y, z }) => [x, y, z].map((part) => Number(part.toFixed(2))).join(", ");
  input("start").value = start ? write(start) : "";
  input("goal").value = goal ? write(goal) : "";
}

/** @param {string} hint */
export function showHint(hint) {
  Object.assign(element("outcome"), { textContent: hint, className: "" });
  element("facts").replaceChildren();
  element("command").hidden = element("copy").hidden = true;
}

/** @param {any} reply @param {number} micros @param {string} command */
export function showPath(reply, micros, command) {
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
