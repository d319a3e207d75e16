// Ties the panel, the scene and the server together.

import * as answer from "./answer.js";
import { parsePoint, readLink, writeLink } from "./link.js";
import * as overlays from "./overlays.js";
import * as panel from "./panel.js";
import { element, input } from "./panel.js";
import { askPath, componentAt, floorAt, reason, snapped, usualTop } from "./query.js";
import { Scene } from "./scene.js";
import { NO_SERVER, Refusal, TOO_SLOW, call, data, hasToken, setToken } from "./server.js";
import { Tiles } from "./tiles.js";

/** @typedef {import("./server.js").Vec3} Vec3 */
/** @typedef {import("./link.js").Link} Link */
/**
 * The map or deck on show. `info` is its `MapInfo` or its inspection, `naming` is what requests say of it, and `home` is
 * the component of the start.
 * @typedef {Link & {info: any, layout: any, naming: Record<string, string>, home?: number}} Subject
 */

const OVERLAYS = /** @type {const} */ (["links", "curves", "patrols", "places", "plans"]);
/** How long the pointer rests before the floor under it is asked for, and the view before it is written down. */
const REST_MS = 120;
const RETRY_MS = 2000;
/** A map that is taller than this may owe it to a few stray polygons. */
const TALL = 3000;
/** A component that no map has, for a start that is off the map. */
const NOWHERE = 2 ** 32 - 1;

const scene = new Scene(/** @type {HTMLCanvasElement} */ (element("scene")));
/** A reply is dropped if this has changed since it was asked for. @type {Subject | undefined} */
let subject;
/** The same, while a subject is loading. @type {Link | undefined} */
let opening;
/** The same for paths, which are numbered. */
let question = 0;
let isCutOff = false;
const timers = { hover: 0, view: 0 };

/** @param {unknown} error */
function fail(error) {
  const status = error instanceof Refusal ? error.status : undefined;
  const message = error instanceof Error ? error.message : String(error);
  answer.showError(status === 401 && hasToken() ? "the server refused that token" : message);
  // Asking for the path again clears the last answer, and goes on until the server is back.
  if (status === NO_SERVER && !isCutOff) findPath().catch(fail);
  isCutOff = status === NO_SERVER;
  if (status === 401) element("sign-in").hidden = false;
}

/**
 * Tries `again` in a while, if the server was not there or was too slow.
 * @param {unknown} error @param {() => unknown} again @param {number[]} [statuses]
 */
function retryAfter(error, again, statuses = [NO_SERVER]) {
  if (error instanceof Refusal && statuses.includes(error.status)) setTimeout(() => Promise.resolve(again()).catch(fail), RETRY_MS);
}

/** Takes away all that was shown of the last answer. */
function forgetAnswer() {
  answer.showHint("No answer.");
  if (!subject) return;
  mark("path", overlays.path(subject.ends));
  mark("sight", []);
}

function remember() {
  if (subject) writeLink({ ...subject, options: panel.readOptions(), zones: panel.chosenZones(), view: scene.view });
}

async function listSubjects() {
  const first = await call("ListMaps", {});
  const maps = [...first.maps];
  for (let page = first; page.next_page_token; maps.push(...page.maps)) {
    page = await call("ListMaps", { page_token: page.next_page_token });
  }
  const names = maps.map((map) => map.name);
  panel.offerSubjects(names, first.transports);
  element("sign-in").hidden = true;
  if (names.includes("valley")) panel.chooseSubject({ name: "valley", isDeck: false });
  const link = readLink() ?? panel.chosenSubject();
  if (link) await open(link);
  else answer.showHint("There are no maps in the data folders.");
}

/** @param {Link} link @returns {Promise<Subject | undefined>} */
async function load(link) {
  const { name, isDeck } = link;
  const info = isDeck ? await call("InspectDeck", { transport: name }) : (await call("GetMap", { map: name })).map;
  if (opening !== link) return undefined;
  panel.offer("mode", info.modes ?? ["TRAVEL_MODE_GROUND"], "TRAVEL_MODE_");
  panel.applyOptions(link.options);
  const { value: mode } = input("mode");
  /** @type {Record<string, string>} */
  const naming = isDeck ? { transport: name } : { map: name, ...(mode ? { mode } : {}) };
  const [layout, listed] = await Promise.all([data("layout", naming).then((response) => response.json()), call("ListMaps", { page_size: 1 })]);
  if (opening !== link) return undefined;
  const problems = listed.problems.map((/** @type {any} */ each) => `${each.path}: ${each.message}`);
  if (!isDeck && !panel.isFlight() && layout.heights[1] - layout.heights[0] > TALL) layout.usual_top = await usualTop(naming, layout);
  if (opening !== link) return undefined;
  panel.showProblems([...(info.warnings ?? []), ...listed.warnings, ...problems]);
  panel.chooseSubject({ name: info.name ?? name, isDeck });
  return { ...link, info, layout, naming, ends: link.ends.some(Boolean) ? link.ends : [info.example_start, info.example_goal] };
}

/** @param {Link | undefined} link @param {boolean} [isNewPage] */
async function open(link, isNewPage = false) {
  if (!link) return;
  if (link.fault) {
    [subject, opening] = [undefined, undefined];
    answer.showHint("It could not be loaded.");
    throw new Error(link.fault);
  }
  [subject, opening] = [undefined, link];
  writeLink(link, isNewPage);
  scene.open({ ...scene.layout, extent: null });
  panel.showLoading(link);
  answer.showError();
  answer.showHint("Loading…");
  const loaded = await load(link).catch((error) => {
    if (opening !== link) return undefined;
    answer.showHint("It could not be loaded.");
    retryAfter(error, () => opening === link && open(link), [NO_SERVER, TOO_SLOW]);
    throw error;
  });
  if (!loaded) return;
  subject = loaded;
  scene.open(loaded.layout);
  panel.showSubject(loaded, loaded.ends[0] && scene.placeOf(loaded.ends[0])[2]);
  if (link.view) scene.view = link.view;
  else scene.frame(link.ends.flatMap((end) => end ?? []));
  paint();
  await Promise.all([findPath(!link.view && link.ends.every(Boolean)), showZones(), ...OVERLAYS.map(overlay)]);
}

const ceiling = () => input("ceiling-value").valueAsNumber || 0;

function paint() {
  if (!subject?.layout.extent) return;
  const { home, info, layout, naming } = subject;
  const slack = info.default_flight_snap?.height ?? 0;
  scene.heights = panel.isFlight() ? [ceiling() - slack, ceiling() + slack] : [-Infinity, ceiling()];
  const query = { ...naming, ceiling: ceiling(), colouring: input("colouring").value, ...(home === undefined ? {} : { home }) };
  /** @param {unknown} [error] */
  const changed = (error) => {
    if (error) fail(error);
    scene.redraw();
  };
  scene.show(new Tiles(query, layout.extent, changed));
  panel.showLegend(subject, overlays.legend(scene.marks));
}

/** @param {string} id @param {import("./scene.js").Mark[]} marks */
function mark(id, marks) {
  // The path stays on top.
  const path = id === "path" ? marks : (scene.marks.get("path") ?? []);
  scene.marks.set(id, marks).delete("path");
  scene.marks.set("path", path);
  if (subject) panel.showLegend(subject, overlays.legend(scene.marks));
  scene.redraw();
}

/** @param {(typeof OVERLAYS)[number]} id */
async function overlay(id) {
  const shown = subject;
  if (!shown) return;
  const isOn = () => subject === shown && input(id).checked && !input(id).disabled;
  const fetched = async () => (id === "patrols" ? overlays.patrols(shown) : { marks: await overlays[id](shown), broken: [] });
  /** @param {unknown} error */
  const failed = (error) => {
    retryAfter(error, () => isOn() && overlay(id));
    throw error;
  };
  const { marks, broken } = isOn() ? await fetched().catch(failed) : { marks: [], broken: [] };
  if (subject !== shown) return;
  if (id === "patrols") panel.showBroken(isOn() ? broken : [], (place) => scene.frame([place]));
  input(id).classList.toggle("none", isOn() && marks.every(({ points }) => points.length === 0));
  mark(id, isOn() ? marks : []);
}

async function showZones() {
  const [shown, names] = [subject, panel.chosenZones()];
  if (!shown) return;
  const marks = await Promise.all(names.map((name) => overlays.zone(shown, name)));
  if (subject === shown && String(names) === String(panel.chosenZones())) mark("zones", marks.flat());
}

/** @param {Subject} shown @param {Vec3[]} feet The ends, on the ground if they could be snapped. */
async function look(shown, feet) {
  const eyes = feet.map((foot) => {
    const [left, top, height] = scene.placeOf(foot);
    return scene.point(left, top, height + (input("eye").valueAsNumber || 0));
  });
  const isOn = input("sight").checked && !input("sight").disabled && eyes.length === 2;
  return isOn ? overlays.sight(shown.name, eyes, panel.chosenZones()) : { marks: [], text: "" };
}

/** @param {number} left @param {number} top */
async function click(left, top) {
  const shown = subject;
  if (!shown?.layout.extent) return;
  const floor = await floorAt(shown, left, top, ceiling());
  const [start, goal] = shown.ends;
  // Beside the ground, keep the last point's height, so that the snap can still find a floor.
  const last = goal ?? start ?? shown.info.default_stand;
  const point = scene.point(left, top, floor?.height ?? (last && !panel.isFlight() ? scene.placeOf(last)[2] : ceiling()));
  shown.ends = start && !goal ? [start, point] : [point, start ? undefined : goal];
  await Promise.all([findPath(), overlay("plans")]);
}

/** @param {"start" | "goal"} id */
async function typed(id) {
  const point = parsePoint(input(id).value);
  if (!point) {
    question += 1;
    forgetAnswer();
    throw new Error(`write the ${id} as three numbers, such as -100, 0, 25.5`);
  }
  if (!subject) return;
  subject.ends = id === "start" ? [point, subject.ends[1]] : [subject.ends[0], point];
  scene.reveal(point);
  await Promise.all([findPath(), overlay("plans")]);
}

/** All that is shown of the ends, which is asked for before any of it is shown. @param {Subject} shown */
async function ask(shown) {
  const { ends, info, isDeck, layout } = shown;
  const canTravel = isDeck || info.modes.length > 0;
  const zones = panel.chosenZones();
  const options = { mode: input("mode").value, shape: input("shape").value, allow_partial: input("partial").checked };
  const path = canTravel && ends.every(Boolean) ? await askPath(shown, { ...options, ...(zones.length ? { filter: { zones } } : {}) }) : undefined;
  const start = path?.reply.start?.point ?? (canTravel && ends[0] ? await snapped(shown, ends[0]) : undefined);
  const [why, seen, home] = await Promise.all([
    path ? reason(shown, scene, path.reply, panel.isFlight() ? info.default_flight_snap : info.default_snap) : "",
    look(shown, [start ?? ends[0], path?.reply.goal?.point ?? ends[1]].filter(Boolean)),
    start && layout.extent ? componentAt(shown, scene, start) : undefined,
  ]);
  const missing = ends[0] ? "Now click the goal." : ends[1] ? "Now click the start." : "Click a start, then a goal.";
  return { path, why, seen, hint: canTravel ? missing : "This map has nothing to travel on.", home: ends[0] && (home ?? NOWHERE) };
}

/** @param {boolean} [framesIt] Whether the view then moves to the path. */
async function findPath(framesIt = false) {
  const [shown, number] = [subject, ++question];
  if (!shown) return;
  const isCurrent = () => subject === shown && question === number;
  remember();
  panel.showEnds(shown.ends);
  mark("path", overlays.path(shown.ends));
  mark("sight", []);
  answer.showPending();
  const asked = await ask(shown).catch((error) => {
    if (!isCurrent()) return undefined;
    forgetAnswer();
    // The start may have moved, so no ground is known to be reached from it.
    if (error.status !== NO_SERVER) showHome(shown, NOWHERE);
    retryAfter(error, () => isCurrent() && findPath());
    throw error;
  });
  if (!asked || !isCurrent()) return;
  const { path, why, seen, hint, home } = asked;
  answer.showError();
  if (path) answer.showPath(path.reply, path.micros, path.command, why);
  else answer.showHint(hint);
  element("seen").textContent = seen.text;
  mark("sight", seen.marks);
  mark("path", overlays.path(shown.ends, path?.reply));
  if (framesIt && path) scene.frame([...path.reply.points, ...shown.ends]);
  showHome(shown, home);
}

/** @param {Subject} shown @param {number | undefined} home */
function showHome(shown, home) {
  if (home === shown.home) return;
  shown.home = home;
  paint();
}

/** @param {string} id @param {string} event @param {() => unknown} act */
function on(id, event, act) {
  element(id).addEventListener(event, async (happened) => {
    if (event === "submit") happened.preventDefault();
    await Promise.resolve().then(act).catch(fail);
  });
}

/** @param {string} from @param {string} to The two controls of the height. */
function copyHeight(from, to) {
  input(to).valueAsNumber = Number(input(from).valueAsNumber.toFixed(2));
  // The slider's top shows everything, also where it stops short of the highest floor.
  if (from === "ceiling" && input(from).valueAsNumber > Number(input(from).max) - 0.5 && subject?.layout.usual_top) input(to).value = input(to).defaultValue;
  paint();
}

on("subject", "change", () => open(panel.chosenSubject(), true));
on("mode", "change", () => subject && open({ ...subject, options: { ...panel.readOptions(), ceiling: "" }, zones: panel.chosenZones(), view: scene.view }));
on("colouring", "change", paint);
on("ceiling", "input", () => copyHeight("ceiling", "ceiling-value"));
on("ceiling-value", "change", () => copyHeight("ceiling-value", "ceiling"));
on("start", "change", () => typed("start"));
on("goal", "change", () => typed("goal"));
for (const id of ["shape", "partial", "sight", "eye", "zones"]) on(id, "change", () => findPath());
on("zones", "change", showZones);
for (const id of OVERLAYS) on(id, "change", () => overlay(id));
on("controls", "change", remember);
on("copy", "click", answer.copyCommand);
on("fit", "click", () => scene.fit());
on("zoom-in", "click", () => scene.zoom(0.5));
on("zoom-out", "click", () => scene.zoom(2));
on("sign-in", "submit", () => {
  setToken(input("token").value.trim());
  return listSubjects();
});
// Not `hashchange`, which comes a task later: by then `remember` may have written the old subject over the new address.
addEventListener("popstate", () => open(readLink()).catch(fail));
addEventListener("answered", () => {
  if (isCutOff) answer.showError();
  isCutOff = false;
});

scene.onMove = () => {
  clearTimeout(timers.view);
  timers.view = setTimeout(remember, REST_MS);
};
/** @param {number} left @param {number} top */
scene.onClick = (left, top) => void click(left, top).catch(fail);
/** @param {number} left @param {number} top */
scene.onHover = (left, top) => {
  const shown = subject;
  clearTimeout(timers.hover);
  if (!shown?.layout.extent) return;
  panel.showPointer(scene.point(left, top, 0), scene.layout.up[1] ? "z" : "y");
  const asked = (timers.hover = setTimeout(async () => {
    const floor = await floorAt(shown, left, top, ceiling()).catch(() => null);
    if (floor && timers.hover === asked && subject === shown) panel.showFloor(floor);
  }, REST_MS));
};
listSubjects().catch(fail);
