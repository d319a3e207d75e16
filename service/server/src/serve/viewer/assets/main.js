// Ties the panel, the scene and the server together.

import * as overlays from "./overlays.js";
import * as panel from "./panel.js";
import { element, input } from "./panel.js";
import { Scene } from "./scene.js";
import { Refusal, call, data, hasToken, setToken, timedCall } from "./server.js";
import { Tiles } from "./tiles.js";

/** @typedef {import("./server.js").Vec3} Vec3 */
/**
 * The map or deck on show. `info` is its `MapInfo` or its inspection.
 * @typedef {{name: string, isDeck: boolean, info: any, layout: any, ends: Vec3[]}} Subject
 */

const OVERLAYS = /** @type {const} */ (["curves", "patrols", "places", "plans"]);
const GRID_FORMATS = ["movemap-server", "movemap-client", "movingai"];

const scene = new Scene(/** @type {HTMLCanvasElement} */ (element("scene")));
/** A reply is dropped if this has changed since it was asked for. @type {Subject | undefined} */
let subject;

const isFlight = () => input("mode").value === "TRAVEL_MODE_FLIGHT";

/** @param {unknown} error */
function fail(error) {
  panel.showError(error instanceof Error ? error.message : String(error));
  if (error instanceof Refusal && error.status === 401) element("sign-in").hidden = false;
}

/** @param {{name: string, isDeck: boolean}} shown @returns {import("./server.js").Query} */
function naming({ name, isDeck }) {
  return isDeck ? { transport: name } : { map: name, flight: isFlight() };
}

async function listSubjects() {
  const first = await call("ListMaps", {});
  const maps = [...first.maps];
  for (let page = first; page.next_page_token; maps.push(...page.maps)) {
    page = await call("ListMaps", { page_token: page.next_page_token });
  }
  const [mapNames, models] = [maps, first.transports].map((list) => list.map((/** @type {any} */ item) => item.name));
  panel.offerSubjects(mapNames, models);
  const linked = decodeURIComponent(location.hash.slice(1));
  input("subject").value = linked || "map:valley";
  if (!input("subject").value) /** @type {HTMLSelectElement} */ (element("subject")).selectedIndex = 0;
  element("sign-in").hidden = true;
  if (input("subject").value) await open();
  else panel.showHint("There are no maps in the data folders.");
}

/** @param {boolean} [keepMode] */
async function open(keepMode = false) {
  const choice = input("subject").value;
  const [isDeck, name] = [choice.startsWith("transport:"), choice.slice(choice.indexOf(":") + 1)];
  history.replaceState(null, "", `#${encodeURIComponent(choice).replace("%3A", ":")}`);
  subject = undefined;
  scene.open({ ...scene.layout, extent: null });
  panel.showError();
  panel.showHint("Loading…");
  element("about").textContent = "";

  const info = isDeck ? await call("InspectDeck", { transport: name }) : (await call("GetMap", { map: name })).map;
  if (!keepMode) input("mode").value = "";
  panel.offer("mode", info.modes ?? ["TRAVEL_MODE_GROUND"], "TRAVEL_MODE_");
  const [layout, { problems }] = await Promise.all([
    data("layout", naming({ name, isDeck })).then((response) => response.json()),
    call("ListMaps", { page_size: 1 }),
  ]);
  if (input("subject").value !== choice) return;

  subject = { name, isDeck, info, layout, ends: info.example_start ? [info.example_start, info.example_goal] : [] };
  scene.open(layout);
  fillPanel(subject);
  panel.showProblems([...(info.warnings ?? []), ...problems.map((/** @type {any} */ each) => `${each.path}: ${each.message}`)]);
  paint();
  await Promise.all([findPath(), ...OVERLAYS.map(overlay)]);
}

/** @param {Subject} shown */
function fillPanel({ isDeck, info, layout }) {
  const about = isDeck
    ? [`${info.polygon_count} polygons`, `${info.island_count} islands`, `area ${info.area.toFixed(0)}`]
    : [info.format, `${info.up_axis.at(-1)} up`, `${(info.memory_bytes / 2 ** 20).toFixed(1)} MiB`];
  element("about").textContent = [...about, ...(info.relative_heights ? ["heights above terrain"] : [])].join(" · ");

  const shapes = ["STRAIGHT", "SMOOTH", ...(isFlight() ? [] : ["SURFACE"]), ...(GRID_FORMATS.includes(info.format) ? ["GRID"] : [])];
  panel.offer("shape", (isDeck ? ["SURFACE"] : shapes).map((shape) => `PATH_SHAPE_${shape}`), "PATH_SHAPE_");
  const [low, high] = layout.heights;
  Object.assign(input("ceiling"), { min: low, max: high + 1, disabled: low === high });
  input("ceiling").valueAsNumber = isFlight() ? (low + high) / 2 : high + 1;
  element("ceiling-label").textContent = isFlight() ? "Slice at height" : "Floors up to";

  const isWalked = !isDeck && info.modes.length > 0;
  const offered = { curves: info.curves?.length, patrols: isWalked, places: !isDeck, plans: isDeck, partial: isWalked };
  for (const [id, isOffered] of Object.entries(offered)) input(id).disabled = !isOffered;
}

function paint() {
  const ceiling = input("ceiling").valueAsNumber;
  element("ceiling-value").textContent = ceiling.toFixed(1);
  if (!subject?.layout.extent) return;
  const query = { ...naming(subject), ceiling, colouring: input("colouring").value };
  /** @param {unknown} [error] */
  const changed = (error) => {
    if (error) fail(error);
    scene.redraw();
  };
  scene.show(new Tiles(query, subject.layout.extent, changed));
}

/** @param {(typeof OVERLAYS)[number]} id */
async function overlay(id) {
  const shown = subject;
  if (!shown) return;
  const isOn = () => input(id).checked && !input(id).disabled;
  const draw = () => (id === "plans" ? overlays.plans(shown.name, shown.ends[0] ?? shown.info.default_stand) : overlays[id](shown.info));
  const marks = isOn() ? await draw() : [];
  if (subject !== shown) return;
  scene.marks.set(id, isOn() ? marks : []);
  // The path stays on top.
  mark(scene.marks.get("path") ?? []);
}

/** @param {import("./scene.js").Mark[]} marks */
function mark(marks) {
  scene.marks.delete("path");
  scene.marks.set("path", marks);
  scene.redraw();
}

/** @param {number} left @param {number} top */
async function click(left, top) {
  const shown = subject;
  if (!shown?.layout.extent) return;
  const ceiling = input("ceiling").valueAsNumber;
  const floor = await (await data("floor", { ...naming(shown), left, top, ceiling })).json();
  // Beside the ground, keep the last point's height, so that the snap can still find a floor.
  const [last, { up }] = [shown.ends.at(-1), scene.layout];
  const guess = last && !isFlight() ? last.x * up[0] + last.y * up[1] + last.z * up[2] : ceiling;
  shown.ends = [...(shown.ends.length === 1 ? shown.ends : []), scene.point(left, top, floor ?? guess)];
  await Promise.all([findPath(), overlay("plans")]);
}

async function findPath() {
  const shown = subject;
  if (!shown) return;
  const { ends } = shown;
  mark(overlays.path(ends));
  if (ends.length < 2) return panel.showHint(ends.length ? "Now click the goal." : "Click a start, then a goal.");

  const [start, goal] = ends;
  const options = { mode: input("mode").value, shape: input("shape").value, allow_partial: input("partial").checked };
  const request = shown.isDeck ? { transport: shown.name, start, goal } : { map: shown.name, start, goal, ...options };
  const [service, method] = shown.isDeck ? ["DeckService", "FindDeckPath"] : ["NavigationService", "FindPath"];
  const { reply, micros } = await timedCall(method, request);
  if (subject !== shown || shown.ends !== ends) return;

  const command = [
    "grpcurl",
    ...(shown.layout.uses_tls ? [] : ["-plaintext"]),
    ...(hasToken() ? ['-H "authorization: Bearer $TOKEN"'] : []),
    `-d '${JSON.stringify(request).replaceAll("'", "\\u0027")}'`,
    `${location.hostname}:${shown.layout.grpc_port} waypost.v1.${service}/${method}`,
  ];
  panel.showError();
  panel.showPath(reply, micros, command.join(" "));
  mark(overlays.path(ends, reply));
}

/** @param {string} id @param {string} event @param {() => unknown} act */
function on(id, event, act) {
  element(id).addEventListener(event, (happened) => {
    if (event === "submit") happened.preventDefault();
    Promise.resolve(act()).catch(fail);
  });
}

on("subject", "change", open);
on("mode", "change", () => open(true));
on("colouring", "change", paint);
on("ceiling", "input", paint);
on("shape", "change", findPath);
on("partial", "change", findPath);
on("copy", "click", panel.copyCommand);
on("sign-in", "submit", () => {
  setToken(input("token").value.trim());
  return listSubjects();
});
for (const id of OVERLAYS) on(id, "change", () => overlay(id));

/** @param {number} left @param {number} top */
scene.onClick = (left, top) => void click(left, top).catch(fail);
/** @param {number} left @param {number} top */
scene.onHover = (left, top) => {
  const point = scene.point(left, top, 0);
  const [axis, value] = scene.layout.up[1] ? ["z", point.z] : ["y", point.y];
  element("pointer").textContent = `x ${point.x.toFixed(1)}   ${axis} ${value.toFixed(1)}`;
};
listSubjects().catch(fail);
