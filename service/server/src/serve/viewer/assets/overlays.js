// Marks for paths, sight lines, curves, patrols, NPC positions and deck plans.

import { call, data } from "./server.js";

/** @typedef {import("./scene.js").Mark} Mark */
/** @typedef {import("./server.js").Vec3} Vec3 */

const COLOURS = { path: "#ffc24b", start: "#ffffff", bad: "#ff6b62", curve: "#d9a8ff", patrol: "#8fd8ff", place: "#ffe9b8" };
/** A map can have thousands, and each is a call or two. */
const MOST_ROUTES = 300;

/** @param {{samples: {position: Vec3}[]}} reply */
const positions = (reply) => reply.samples.map((sample) => sample.position);

/**
 * The clicked points, with the reply's path and snaps if there is one.
 * @param {Vec3[]} ends
 * @param {any} [reply]
 * @returns {Mark[]}
 */
export function path(ends, reply) {
  /** @type {Vec3[]} */
  const points = reply?.points ?? [];
  /** @type {Mark[]} */
  const marks = [{ points, colour: COLOURS.path, width: 3, fades: true }];
  for (const { segment } of reply?.links ?? []) {
    marks.push({ points: points.slice(segment, segment + 2), colour: COLOURS.curve, width: 3, fades: true });
    marks.push({ points: points.slice(segment, segment + 2), colour: COLOURS.curve, dot: 3.5 });
  }
  if (reply && !reply.outcome.endsWith("_COMPLETE")) {
    marks.push({ points: [points.at(-1) ?? ends[0], ends[1]], colour: COLOURS.bad, width: 2, dashed: true });
  }
  [reply?.start, reply?.goal].forEach((snapped, end) => {
    if (snapped) marks.push({ points: [ends[end], snapped.point], colour: COLOURS.start, dashed: true });
  });
  marks.push({ points: ends.slice(0, 1), colour: COLOURS.start, dot: 5.5, labels: ["start"] });
  marks.push({ points: ends.slice(1), colour: COLOURS.path, dot: 5.5, labels: ["goal"] });
  return marks;
}

/**
 * The line between two eyes, which is red beyond what it hits, and the same in words.
 * @param {string} map
 * @param {Vec3[]} eyes
 * @returns {Promise<{marks: Mark[], text: string}>}
 */
export async function sight(map, [start, goal]) {
  const [{ blocked, point, fraction }] = (await call("CheckSight", { map, lines: [{ start, goal }] })).results;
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

/** @param {any} info The map's `MapInfo`. @returns {Promise<Mark[]>} */
export async function curves(info) {
  /** @param {{object_id: number}} curve */
  const ride = async ({ object_id }) => {
    const request = { map: info.name, object_id, speed: 10, times: { step_ms: 400 } };
    return { points: positions(await call("SampleCurve", request)), colour: COLOURS.curve };
  };
  return Promise.all(info.curves.slice(0, MOST_ROUTES).map(ride));
}

/**
 * Patrols as lines, or as dots if their order is random, and their faults in red.
 * @param {any} info
 * @returns {Promise<Mark[]>}
 */
export async function patrols(info) {
  const names = info.patrols.slice(0, MOST_ROUTES);
  /** @type {Mark[]} */
  const marks = [];
  /** @param {any} report */
  const draw = async ({ patrol, ok, points, legs, error, order }) => {
    if (error) return;
    if (order.includes("RANDOM")) {
      marks.unshift({ points: points.map((/** @type {any} */ point) => point.position), colour: COLOURS.patrol, dot: 1.5 });
    } else {
      const request = { map: info.name, patrol, seed: 1 };
      const { cycle_ms } = await call("SamplePatrol", { ...request, times: { at_ms: [0] } });
      const walk = await call("SamplePatrol", { ...request, times: { step_ms: Math.ceil(cycle_ms / 1000) + 1 } });
      marks.unshift({ points: positions(walk), colour: COLOURS.patrol });
    }
    marks.push({ points: [points[0].position], colour: ok ? COLOURS.patrol : COLOURS.bad, dot: 3, labels: [patrol] });

    const at = new Map(points.map((/** @type {any} */ point) => [point.number, point.position]));
    for (const leg of legs.filter((/** @type {any} */ leg) => !leg.outcome.endsWith("_COMPLETE"))) {
      marks.push({ points: [at.get(leg.from_number), at.get(leg.to_number)], colour: COLOURS.bad, dashed: true });
    }
    const faulty = points.filter((/** @type {any} */ point) => !point.status.endsWith("_FINE"));
    marks.push({ points: faulty.map((/** @type {any} */ point) => point.position), colour: COLOURS.bad, dot: 3 });
  };
  await Promise.all((await call("CheckPatrols", { map: info.name, patrols: names })).reports.map(draw));
  return marks;
}

/** @param {any} info @returns {Promise<Mark[]>} */
export async function places(info) {
  /** @type {[string, number, number, number][]} */
  const rows = await (await data("places", { map: info.name })).json();
  return [{ points: rows.map(([, x, y, z]) => ({ x, y, z })), labels: rows.map(([key]) => key), colour: COLOURS.place, dot: 2.5 }];
}

/** Ten passengers who spread out from one stand. @param {string} transport @param {Vec3} stand @returns {Promise<Mark[]>} */
export async function plans(transport, stand) {
  const walkers = Array.from({ length: 10 }, (_, number) => ({ id: `viewer-${number}`, position: stand }));
  const reply = await call("PlanDeckWalks", { transport, walkers, pause_remaining_ms: 30000, seed: 1 });
  /** @type {{points: Vec3[], target: Vec3}[]} */
  const walks = reply.plans.filter((/** @type {any} */ plan) => plan.target);
  return [
    ...walks.map(({ points }) => ({ points, colour: COLOURS.patrol })),
    { points: walks.map(({ target }) => target), colour: COLOURS.patrol, dot: 4 },
  ];
}
