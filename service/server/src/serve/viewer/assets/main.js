// Ties the panel, the scene and the server together.

import { parsePoint, readLink, writeLink } from "./link.js";
import * as overlays from "./overlays.js";
import * as panel from "./panel.js";
import { element, input } from "./panel.js";
import { askPath } from "./query.js";
import { Scene } from "./scene.js";
import { Refusal, call, data, hasToken, setToken } from "./server.js";
import { Tiles } from "./tiles.js";

/** @typedef {import("./server.js").Vec3} Vec3 */
/** @typedef {import("./link.js").Link} Link */
/**
 * The map or deck on show. `info` is its `MapInfo` or its inspection, and `home` is the component of the start.
 * @typedef {Link & {info: any, layout: any, home?: number}} Subject
 */

const OVERLAYS = /** @type {const} */ (["curves", "patrols", "places", "plans"]);
/** How long the pointer rests before the floor under it is asked for. */
const HOVER_MS = 120;

const scene = new Scene(/** @type {HTMLCanvasElement} */ (element("scene")));
/** A reply is dropped if this has changed since it was asked for. @type {Subject | undefined} */
let subject;
/** The same, while a subject is loading. @type {Link | undefined} */
let opening;
let hover = 0;

/** @param {unknown} error */
function fail(error) {
  const needsToken = error instanceof Refusal && error.status === 401;
  const message = error instanceof Error ? error.message : String(error);
  panel.showError(needsToken && hasToken() ? "the server refused that token" : message);
  if (needsToken) element("sign-in").hidden = false;
}

/** @param {Link} shown @returns {import("./server.js").Query} */
function naming({ name, isDeck }) {
  return isDeck ? { transport: name } : { map: name, mode: input("mode").value };
}

/**
 * @param {Subject} shown @param {number} left @param {number} top @param {number} ceiling
 * @returns {Promise<import("./panel.js").Floor | null>}
 */
async function floorAt(shown, left, top, ceiling) {
  return (await data("floor", { ...naming(shown), left, top, ceiling })).json();
}

async function listSubjects() {
  const first = await call("ListMaps", {});
  const maps = [...first.maps];
  for (let page = first; page.next_page_token; maps.push(...page.maps)) {
    page = await call("ListMaps", { page_token: page.next_page_token });
  }
  const [mapNames, models] = [maps, first.transports].map((list) => list.map((/** @type {any} */ item) => item.name));
  panel.offerSubjects(mapNames, models);
  element("sign-in").hidden = true;
  if (mapNames.includes("valley")) panel.chooseSubject({ name: "valley", isDeck: false });
  const link = readLink() ?? panel.chosenSubject();
  if (link) await open(link);
  else panel.showHint("There are no maps in the data folders.");
}

/** @param {Link | undefined} link @param {boolean} [keepMode] */
async function open(link, keepMode = false) {
  if (!link) return;
  [subject, opening] = [undefined, link];
  writeLink(link);
  scene.open({ ...scene.layout, extent: null });
  panel.showLoading(link);
  try {
    const { name, isDeck } = link;
    const info = isDeck ? await call("InspectDeck", { transport: name }) : (await call("GetMap", { map: name })).map;
    if (opening !== link) return;
    if (!keepMode) input("mode").value = "";
    panel.offer("mode", info.modes ?? ["TRAVEL_MODE_GROUND"], "TRAVEL_MODE_");
    const [layout, { problems }] = await Promise.all([
      data("layout", naming(link)).then((response) => response.json()),
      call("ListMaps", { page_size: 1 }),
    ]);
    if (opening !== link) return;

    const example = info.example_start ? [info.example_start, info.example_goal] : [];
    subject = { ...link, info, layout, ends: link.ends.length ? link.ends : example };
    scene.open(layout);
    panel.showSubject(subject, subject.ends.length ? scene.placeOf(subject.ends[0])[2] : undefined);
    panel.showProblems([...(info.warnings ?? []), ...problems.map((/** @type {any} */ each) => `${each.path}: ${each.message}`)]);
  } catch (error) {
    if (opening !== link) return;
    panel.showHint("It could not be loaded.");
    throw error;
  }
  paint();
  await Promise.all([findPath(), ...OVERLAYS.map(overlay)]);
}

function paint() {
  const ceiling = input("ceiling").valueAsNumber;
  element("ceiling-value").textContent = ceiling.toFixed(1);
  if (!subject?.layout.extent) return;
  const { home, info, layout } = subject;
  const slack = info.default_flight_snap?.height ?? 0;
  scene.heights = panel.isFlight() ? [ceiling - slack, ceiling + slack] : [-Infinity, ceiling];
  const query = { ...naming(subject), ceiling, colouring: input("colouring").value, ...(home === undefined ? {} : { home }) };
  /** @param {unknown} [error] */
  const changed = (error) => {
    if (error) fail(error);
    scene.redraw();
  };
  scene.show(new Tiles(query, layout.extent, changed));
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
  input(id).classList.toggle("none", isOn() && marks.every(({ points }) => points.length === 0));
  // The path stays on top.
  mark(scene.marks.get("path") ?? []);
}

/** @param {Vec3[]} feet The ends, on the ground if they could be snapped. */
async function look(feet) {
  const shown = subject;
  if (!shown) return;
  const { ends } = shown;
  const eyes = feet.map((foot) => {
    const [left, top, height] = scene.placeOf(foot);
    return scene.point(left, top, height + (input("eye").valueAsNumber || 0));
  });
  const isOn = () => input("sight").checked && !input("sight").disabled && eyes.length === 2;
  const seen = isOn() ? await overlays.sight(shown.name, eyes) : undefined;
  if (subject !== shown || shown.ends !== ends) return;
  scene.marks.set("sight", (isOn() && seen?.marks) || []);
  element("seen").textContent = (isOn() && seen?.text) || "";
  scene.redraw();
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
  const floor = await floorAt(shown, left, top, ceiling);
  // Beside the ground, keep the last point's height, so that the snap can still find a floor.
  const last = shown.ends.at(-1) ?? shown.info.default_stand;
  const guess = last && !panel.isFlight() ? scene.placeOf(last)[2] : ceiling;
  shown.ends = [...(shown.ends.length === 1 ? shown.ends : []), scene.point(left, top, floor?.height ?? guess)];
  await Promise.all([findPath(), overlay("plans")]);
}

/** @param {"start" | "goal"} id */
async function typed(id) {
  const point = parsePoint(input(id).value);
  if (!point) throw new Error(`write the ${id} as three numbers, such as -100, 0, 25.5`);
  if (!subject) return;
  const [start, ...goal] = subject.ends;
  subject.ends = id === "start" ? [point, ...goal] : [start ?? point, point];
  scene.centre(point);
  await Promise.all([findPath(), overlay("plans")]);
}

async function findPath() {
  const shown = subject;
  if (!shown) return;
  const { ends } = shown;
  const isCurrent = () => subject === shown && shown.ends === ends;
  writeLink(shown);
  panel.showEnds(ends);
  mark(overlays.path(ends));
  let [start, goal] = ends;
  if (ends.length < 2 || shown.info.modes?.length === 0) {
    const hints = ["Click a start, then a goal.", "Now click the goal.", "This map has nothing to travel on."];
    panel.showHint(hints[ends.length]);
  } else {
    const options = { mode: input("mode").value, shape: input("shape").value, allow_partial: input("partial").checked };
    const { reply, micros, command } = await askPath(shown, options);
    if (!isCurrent()) return;
    panel.showError();
    panel.showPath(reply, micros, command);
    mark(overlays.path(ends, reply));
    [start, goal] = [reply.start?.point ?? start, reply.goal?.point ?? goal];
  }
  await look([start, goal].filter(Boolean));

  if (!start || !shown.layout.extent) return;
  const [left, top, height] = scene.placeOf(start);
  // A little higher, since heights are rounded.
  const home = (await floorAt(shown, left, top, height + 0.02))?.component ?? shown.home;
  if (!isCurrent() || home === shown.home) return;
  shown.home = home;
  paint();
}

/** @param {string} id @param {string} event @param {() => unknown} act */
function on(id, event, act) {
  element(id).addEventListener(event, (happened) => {
    if (event === "submit") happened.preventDefault();
    Promise.resolve(act()).catch(fail);
  });
}

on("subject", "change", () => open(panel.chosenSubject()));
on("mode", "change", () => open(readLink(), true));
on("colouring", "change", paint);
on("ceiling", "input", paint);
on("start", "change", () => typed("start"));
on("goal", "change", () => typed("goal"));
on("shape", "change", findPath);
on("partial", "change", findPath);
on("sight", "change", findPath);
on("eye", "change", findPath);
on("copy", "click", panel.copyCommand);
on("fit", "click", () => scene.fit());
on("sign-in", "submit", () => {
  setToken(input("token").value.trim());
  return listSubjects();
});
for (const id of OVERLAYS) on(id, "change", () => overlay(id));
addEventListener("hashchange", () => open(readLink()).catch(fail));

/** @param {number} left @param {number} top */
scene.onClick = (left, top) => void click(left, top).catch(fail);
/** @param {number} left @param {number} top */
scene.onHover = (left, top) => {
  const shown = subject;
  clearTimeout(hover);
  if (!shown?.layout.extent) return;
  panel.showPointer(scene.point(left, top, 0), scene.layout.up[1] ? "z" : "y");
  const asked = (hover = setTimeout(async () => {
    const floor = await floorAt(shown, left, top, input("ceiling").valueAsNumber).catch(() => null);
    if (floor && hover === asked && subject === shown) panel.showFloor(floor);
  }, HOVER_MS));
};
listSubjects().catch(fail);
