// The side panel's controls and lists, and the legend. Names come from data files, so everything is set as text.

/** @typedef {import("./server.js").Vec3} Vec3 */
/** @typedef {import("./link.js").Link} Link */
/** @typedef {import("./main.js").Subject} Subject */
/** @typedef {{height: number, component: number, surface: string}} Floor */

/** The controls that a link holds. A menu has the prefix of its values, and a number its key in the link. */
const BOXES = ["links", "curves", "patrols", "places", "plans", "partial", "sight"];
const MENUS = { mode: "TRAVEL_MODE_", shape: "PATH_SHAPE_", colouring: "" };
const NUMBERS = [["eye", "eye"], ["ceiling", "ceiling-value"]];

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const input = (id) => /** @type {HTMLInputElement} */ (element(id));
/** @param {string} id */
const menu = (id) => /** @type {HTMLSelectElement} */ (element(id));

export const isFlight = () => ["TRAVEL_MODE_FLIGHT", "TRAVEL_MODE_SWIM"].includes(input("mode").value);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} tag @param {string} text */
export function textNode(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

/** The words of an enum value, after its prefix. @param {string} value @param {string} prefix */
export const words = (value, prefix) => value.replace(prefix, "").toLowerCase().replaceAll("_", " ");

/** Fills a menu. @param {string} id @param {string[]} values @param {string} prefix */
export function offer(id, values, prefix) {
  menu(id).replaceChildren(...values.map((value) => new Option(words(value, prefix), value)));
  menu(id).disabled = values.length < 2;
}

/** @param {string[]} maps @param {{name: string, entries: number[]}[]} models */
export function offerSubjects(maps, models) {
  /** @param {string} label @param {HTMLOptionElement[]} options */
  const group = (label, options) => {
    const list = Object.assign(document.createElement("optgroup"), { label, hidden: options.length === 0 });
    for (const option of options) list.append(option);
    return list;
  };
  const entries = models.flatMap(({ name, entries }) => entries.map((entry) => ({ name, entry })));
  entries.sort((a, b) => a.entry - b.entry);
  element("subject").replaceChildren(
    group("Maps", maps.map((name) => new Option(name, `map:${name}`))),
    group("Transports", entries.map(({ name, entry }) => new Option(`${entry} · ${name}`, `transport:${entry}`))),
    group("Models", models.map(({ name }) => new Option(name, `transport:${name}`))),
  );
}

/** @param {{name: string, isDeck: boolean}} subject */
export function chooseSubject({ name, isDeck }) {
  input("subject").value = `${isDeck ? "transport" : "map"}:${name}`;
}

/** It keeps the options that mean the same on any map. @returns {Link | undefined} */
export function chosenSubject() {
  const { value } = input("subject");
  const options = Object.fromEntries(Object.entries(readOptions()).filter(([id]) => !["mode", "ceiling"].includes(id)));
  const [name, isDeck] = [value.slice(value.indexOf(":") + 1), value.startsWith("transport:")];
  return value ? { name, isDeck, ends: [undefined, undefined], options, zones: [] } : undefined;
}

/** The controls that are not at their defaults. @returns {Record<string, string>} */
export function readOptions() {
  const boxes = BOXES.filter((id) => input(id).checked !== input(id).defaultChecked).map((id) => [id, input(id).checked ? "on" : "off"]);
  const menus = Object.entries(MENUS).filter(([id]) => menu(id).selectedIndex > 0).map(([id, prefix]) => [id, words(input(id).value, prefix)]);
  const numbers = NUMBERS.filter(([, id]) => input(id).value !== input(id).defaultValue).map(([key, id]) => [key, input(id).value]);
  return Object.fromEntries([...boxes, ...menus, ...numbers]);
}

/** The reverse of `readOptions`. What is not offered is passed over. @param {Record<string, string>} options */
export function applyOptions(options) {
  for (const id of BOXES) input(id).checked = id in options ? options[id] === "on" : input(id).defaultChecked;
  for (const [id, prefix] of Object.entries(MENUS)) {
    menu(id).selectedIndex = Math.max([...menu(id).options].findIndex(({ value }) => words(value, prefix) === options[id]), 0);
  }
  for (const [key, id] of NUMBERS) input(id).value = Number.isFinite(parseFloat(options[key])) ? options[key] : input(id).defaultValue;
  input("ceiling").value = input("ceiling-value").value;
}

export const chosenZones = () => [...element("zones").querySelectorAll("input")].filter((box) => box.checked).map((box) => box.value);

/** @param {Link} link */
export function showLoading(link) {
  chooseSubject(link);
  showEnds([undefined, undefined]);
  showProblems([]);
  showBroken([], () => {});
  for (const id of ["about", "pointer", "floor", "legend", "zones"]) element(id).replaceChildren();
}

/** @param {Subject} subject @param {number} [startHeight] */
export function showSubject({ isDeck, info, layout, options, zones }, startHeight) {
  const about = isDeck
    ? [counted(info.polygon_count, "polygon"), counted(info.island_count, "island"), `area ${info.area.toFixed(0)}`]
    : [info.format, `${info.up_axis.at(-1)} up`, `${(info.memory_bytes / 2 ** 20).toFixed(1)} MiB`];
  element("about").textContent = [...about, ...(info.relative_heights ? ["heights above terrain"] : [])].join(" · ");

  // A deck has no use for a shape, and leaves it for the next map.
  const hasGrid = isDeck || info.abilities.includes("ABILITY_GRID_PATHS");
  const shapes = ["STRAIGHT", "SMOOTH", ...(isFlight() ? [] : ["SURFACE", ...(hasGrid ? ["GRID"] : [])])];
  offer("shape", shapes.map((shape) => `PATH_SHAPE_${shape}`), "PATH_SHAPE_");
  const [low, high] = layout.heights;
  Object.assign(input("ceiling"), { min: low, max: Math.min(high + 1, layout.usual_top ?? Infinity), disabled: low === high });
  input("ceiling-value").defaultValue = isFlight() ? "" : (high + 1).toFixed(1);
  element("ceiling-label").textContent = isFlight() ? "Slice at height" : "Floors up to";
  // A slice begins at the start's height. That is no default, so that the link holds it.
  applyOptions({ ...options, ceiling: options.ceiling || (isFlight() ? (startHeight ?? (low + high) / 2).toFixed(1) : "") });

  const isWalked = !isDeck && info.modes.length > 0;
  const sight = info.abilities?.includes("ABILITY_SIGHT");
  const overlays = { links: !isDeck, curves: info.curves?.length, patrols: Boolean(info.default_snap), places: !isDeck, plans: isDeck };
  for (const [id, isOffered] of Object.entries({ ...overlays, shape: isWalked, partial: isWalked, sight, eye: sight })) {
    input(id).disabled = !isOffered;
  }
  /** @param {string} value */
  const zone = (value) => {
    const label = textNode("label", `Zone ${value}`);
    label.prepend(Object.assign(document.createElement("input"), { type: "checkbox", value, checked: zones.includes(value) }));
    return label;
  };
  element("zones").replaceChildren(...(info.zones ?? []).map(zone));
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

/** @param {string} id @param {string} title @param {HTMLElement[]} items */
function showList(id, title, items) {
  const [summary, list] = element(id).children;
  summary.textContent = title;
  list.replaceChildren(...items);
  element(id).hidden = items.length === 0;
}

/** @param {string[]} problems */
export function showProblems(problems) {
  const title = problems.length === 1 ? "1 problem or warning" : `${problems.length} problems and warnings`;
  showList("problems", title, problems.map((problem) => textNode("li", problem)));
}

/** @param {import("./overlays.js").Broken[]} broken @param {(place: Vec3) => void} visit */
export function showBroken(broken, visit) {
  /** @param {import("./overlays.js").Broken} patrol */
  const item = ({ name, fault, place }) => {
    const line = textNode("li", `: ${fault}`);
    line.prepend(place ? Object.assign(textNode("button", name), { onclick: () => visit(place) }) : name);
    return line;
  };
  const isSure = broken.every(({ isOwn }) => isOwn);
  showList("broken", isSure ? counted(broken.length, "broken patrol") : `${counted(broken.length, "patrol")} that cannot be walked here`, broken.map(item));
}

/** @param {Subject} subject @param {[string, string][]} marks What each colour of the overlays means. */
export function showLegend({ info, layout }, marks) {
  /** @type {Map<string, number[]>} */
  const colours = new Map(layout.legend);
  const of = (/** @type {string} */ surface) => `rgb(${colours.get(surface)})`;
  const surfaces = (info.surfaces ?? []).map((/** @type {string} */ surface) => surface.replace("SURFACE_", "").toLowerCase());
  const ground =
    input("colouring").value === "surface"
      ? surfaces.map((/** @type {string} */ surface) => [of(surface), surface.replace("_", " ")])
      : [
          [of("ground"), "reached from the start"],
          ["linear-gradient(90deg, #7f94c0, #b883ad, #bd9678)", "cut off from it"],
          ...(info.abilities?.includes("ABILITY_LIQUIDS") ? [[of("water"), "water"]] : []),
        ];
  /** @param {string[]} entry */
  const item = ([colour, meaning]) => {
    const [line, swatch] = [textNode("li", meaning), textNode("i", "")];
    swatch.style.background = colour;
    line.prepend(swatch);
    return line;
  };
  element("legend").replaceChildren(...[...ground, ...marks].map(item));
}

/** @param {import("./link.js").Ends} ends */
export function showEnds([start, goal]) {
  const write = (/** @type {Vec3} */ { x, y, z }) => [x, y, z].map((part) => Number(part.toFixed(2))).join(", ");
  input("start").value = start ? write(start) : "";
  input("goal").value = goal ? write(goal) : "";
}
