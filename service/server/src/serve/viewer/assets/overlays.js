// Marks for paths, sight lines, links, zones, curves, patrols, NPC positions and deck plans.

import { words } from "./panel.js";
import { call, data } from "./server.js";

/** @typedef {import("./scene.js").Mark} Mark */
/** @typedef {import("./server.js").Vec3} Vec3 */
/** @typedef {import("./main.js").Subject} Subject */
/** @typedef {{name: string, fault: string, isOwn: boolean, place?: Vec3}} Broken */

const COLOURS = { path: "#ffc24b", start: "#ffffff", bad: "#ff6b62", curve: "#d9a8ff", patrol: "#8fd8ff", place: "#ffe9b8", link: "#ff8ad8", way: "#b9f27c", zone: "#ff9a3c" };
/** @type {[keyof typeof COLOURS, string][]} */
const MEANINGS = [["link", "jump, teleport or lift"], ["way", "link for journeys"], ["curve", "curve"], ["patrol", "patrol or sight"], ["zone", "costly zone"], ["bad", "blocked or broken"]];
/** A map can have thousands, and each is a call or two. */
const MOST_ROUTES = 300;

/** @param {{samples: {position: Vec3}[]}} reply */
const positions = (reply) => reply.samples.map((sample) => sample.position);

/** @param {{status: string}} point */
const isFaulty = ({ status }) => !/_(FINE|BESIDE_MAP)$/.test(status);

/** @param {number[]} numbers @returns {Vec3} */
const vec3 = ([x, y, z]) => ({ x, y, z });

/** The colours that are on show, with their meanings. @param {Map<string, Mark[]>} marks @returns {[string, string][]} */
export function legend(marks) {
  const used = new Set([...marks.values()].flat().filter(({ points }) => points.length > 0).map(({ colour }) => colour));
  return MEANINGS.filter(([key]) => used.has(COLOURS[key])).map(([key, meaning]) => [COLOURS[key], meaning]);
}

/**
 * The clicked points, with the reply's path and snaps if there is one.
 * @param {import("./link.js").Ends} ends
 * @param {any} [reply]
 * @returns {Mark[]}
 */
export function path(ends, reply) {
  /** @type {Vec3[]} */
  const points = reply?.points ?? [];
  /** @type {Mark[]} */
  const marks = [{ points, colour: COLOURS.path, width: 3, fades: true }];
  for (const { segment } of reply?.links ?? []) {
    marks.push({ points: points.slice(segment, segment + 2), colour: COLOURS.link, width: 3, fades: true });
    marks.push({ points: points.slice(segment, segment + 2), colour: COLOURS.link, dot: 3.5 });
  }
  const [start, goal] = ends.map((end) => (end ? [end] : []));
  if (reply && !reply.outcome.endsWith("_COMPLETE")) {
    marks.push({ points: [points.at(-1) ?? start[0], ...goal], colour: COLOURS.bad, width: 2, dashed: true });
  }
  [reply?.start, reply?.goal].forEach((snapped, end) => {
    if (snapped) marks.push({ points: [ends[end], snapped.point], colour: COLOURS.start, dashed: true });
  });
  marks.push({ points: start, colour: COLOURS.start, dot: 5.5, labels: ["start"] });
  marks.push({ points: goal, colour: COLOURS.path, dot: 5.5, labels: ["goal"] });
  return marks;
}

/**
 * The line between two eyes, which is red beyond what it hits, and the same in words.
 * @param {string} map
 * @param {Vec3[]} eyes
 * @param {string[]} zones
 * @returns {Promise<{marks: Mark[], text: string}>}
 */
export async function sight(map, [start, goal], zones) {
  const [{ blocked, point, fraction }] = (await call("CheckSight", { map, lines: [{ start, goal }], zones })).results;
  const clear = { points: [start, point ?? goal], colour: COLOURS.patrol, width: 1.5 };
  if (!blocked) return { marks: [clear], text: "In sight" };
  const distance = fraction * Math.hypot(goal.x - start.x, goal.y - start.y, goal.z - start.z);
  return {
    marks: [
      clear,
      { points: [point, goal], colour: COLOURS.bad, width: 1.5, dashed: true },
      { points: [point], colour: COLOURS.bad, dot: 4, labels: ["hit"] },
    ],
    text: `Sight is blocked after ${distance.toFixed(1)}, at ${[point.x, point.y, point.z].map((part) => part.toFixed(1)).join(", ")}`,
  };
}

/** @param {Subject} subject @returns {Promise<Mark[]>} */
export async function links({ naming }) {
  /** @type {Record<string, [string, number[] | null, number[] | null][]>} */
  const { walked, ridden } = await (await data("links", naming)).json();
  const lines = (/** @type {typeof walked} */ list) => list.flatMap(([, from, to]) => (from && to ? [vec3(from), vec3(to)] : []));
  // A flight master starts many links, and gets one dot.
  const starts = new Map(ridden.flatMap(([name, from]) => (from ? [[String(from), { name, point: vec3(from) }]] : [])));
  return [
    { points: lines(ridden), colour: `${COLOURS.way}50`, figure: "line", width: 1 },
    { points: [...starts.values()].map(({ point }) => point), labels: [...starts.values()].map(({ name }) => name), colour: COLOURS.way, dot: 3 },
    { points: lines(walked), colour: COLOURS.link, figure: "line", width: 2 },
    { points: lines(walked), colour: COLOURS.link, dot: 2 },
  ];
}

/** @param {Subject} subject @param {string} name @returns {Promise<Mark[]>} */
export async function zone({ naming }, name) {
  /** @type {[number | null, [number[][], boolean][]]} */
  const [cost, shapes] = await (await data("zone", { ...naming, zone: name })).json();
  const corners = (/** @type {boolean} */ round) => shapes.flatMap(([box, isSphere]) => (isSphere === round ? box.map(vec3) : []));
  const colour = cost === null ? COLOURS.bad : COLOURS.zone;
  return [{ points: corners(true), colour, figure: "circle", width: 2 }, { points: corners(false), colour, figure: "box", width: 2 }];
}

/** @param {Subject} subject @returns {Promise<Mark[]>} */
export async function curves({ info }) {
  /** @param {{object_id: number}} curve */
  const ride = async ({ object_id }) => {
    const request = { map: info.name, object_id, speed: 10, times: { step_ms: 400 } };
    return { points: positions(await call("SampleCurve", request)), colour: COLOURS.curve };
  };
  return Promise.all(info.curves.slice(0, MOST_ROUTES).map(ride));
}

/**
 * Patrols as lines, or as dots if their order is random, and their faults in red.
 * @param {Subject} subject
 * @returns {Promise<{marks: Mark[], broken: Broken[]}>}
 */
export async function patrols({ info }) {
  /** @type {Mark[]} */
  const marks = [];
  /** @param {any} report */
  const draw = async ({ patrol, points, legs, order }) => {
    if (order.includes("RANDOM")) {
      marks.unshift({ points: points.map((/** @type {any} */ point) => point.position), colour: COLOURS.patrol, dot: 1.5 });
    } else {
      const request = { map: info.name, patrol, seed: 1 };
      const { cycle_ms } = await call("SamplePatrol", { ...request, times: { at_ms: [0] } });
      const walk = await call("SamplePatrol", { ...request, times: { step_ms: Math.ceil(cycle_ms / 1000) + 1 } });
      marks.unshift({ points: positions(walk), colour: COLOURS.patrol });
    }
    const at = new Map(points.map((/** @type {any} */ point) => [point.number, point.position]));
    for (const leg of legs.filter((/** @type {any} */ leg) => !leg.outcome.endsWith("_COMPLETE"))) {
      marks.push({ points: [at.get(leg.from_number), at.get(leg.to_number)], colour: COLOURS.bad, dashed: true });
    }
    const faulty = points.filter(isFaulty);
    marks.push({ points: faulty.map((/** @type {any} */ point) => point.position), colour: COLOURS.bad, dot: 3 });
  };
  // Broken ones are asked for apart, so that sound ones do not crowd them out.
  const [first, failed] = await Promise.all([reports(info, false), reports(info, true)]);
  const [sound, faulty] = [first.filter(({ ok }) => ok), failed.filter(({ error }) => !error)];
  await Promise.all([...sound, ...faulty].map(draw));
  /** One mark for them all, whose labels are left out while they are too many. @param {any[]} list @param {string} colour */
  const starts = (list, colour) => ({ points: list.map(({ points }) => points[0].position), labels: list.map(({ patrol }) => patrol), colour, dot: 3 });
  return { marks: [...marks, starts(sound, COLOURS.patrol), starts(faulty, COLOURS.bad)], broken: firstFaults(failed) };
}

/** The first of a map's patrols, without those that name no map and only overlie this one. @param {any} info @param {boolean} only_broken */
async function reports({ name: map, default_snap, creature_height_offset }, only_broken) {
  // Another map's route can pass within the snap by chance, but seldom follows the ground closely.
  const close = default_snap.height / 4 + (creature_height_offset ?? 0);
  /** @param {any} report */
  const belongs = ({ map, ok, points }) =>
    map || ok || 2 * points.filter((/** @type {any} */ point) => point.snapped?.distance <= close).length >= points.length;
  const found = [];
  let page_token = "";
  do {
    const page = await call("CheckPatrols", { map, only_broken, page_token });
    found.push(...page.reports.filter(belongs));
    page_token = page.next_page_token;
  } while (page_token && found.length < MOST_ROUTES);
  return found.slice(0, MOST_ROUTES);
}

/** @param {any[]} failed Reports that are not `ok`. @returns {Broken[]} */
function firstFaults(failed) {
  return failed.map(({ patrol, map, error, points, legs, warning }) => {
    const point = points.find(isFaulty);
    const leg = legs.find((/** @type {any} */ leg) => !leg.outcome.endsWith("_COMPLETE"));
    const fault =
      error?.message ??
      (point && `point ${point.number}: ${words(point.status, "POINT_STATUS_")}`) ??
      (leg && `from point ${leg.from_number} to ${leg.to_number}: ${words(leg.outcome, "PATH_OUTCOME_")}`) ??
      warning;
    const place = (point ?? points.find((/** @type {any} */ point) => point.number === leg?.from_number))?.position;
    const isOwn = Boolean(map || error);
    return { name: patrol, fault: isOwn ? fault : `${fault} (it names no map; waypost check says if it fits another)`, isOwn, place };
  });
}

/** @param {Subject} subject @returns {Promise<Mark[]>} */
export async function places({ info }) {
  /** @type {[string, number, number, number][]} */
  const rows = await (await data("places", { map: info.name })).json();
  return [{ points: rows.map(([, x, y, z]) => ({ x, y, z })), labels: rows.map(([key]) => key), colour: COLOURS.place, dot: 2.5 }];
}

/** Ten passengers who spread out from one stand. @param {Subject} subject @returns {Promise<Mark[]>} */
export async function plans({ name: transport, ends, info }) {
  const stand = ends[0] ?? info.default_stand;
  const walkers = Array.from({ length: 10 }, (_, number) => ({ id: `viewer-${number}`, position: stand }));
  const reply = await call("PlanDeckWalks", { transport, walkers, pause_remaining_ms: 30000, seed: 1 });
  /** @type {{points: Vec3[], target: Vec3}[]} */
  const walks = reply.plans.filter((/** @type {any} */ plan) => plan.target);
  return [
    ...walks.map(({ points }) => ({ points, colour: COLOURS.patrol })),
    { points: walks.map(({ target }) => target), colour: COLOURS.patrol, dot: 4 },
  ];
}
