// Drives the viewer in headless Chromium, against the binary that WAYPOST_BINARY names.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-quic"] });
after(() => browser.close());

/** Opens the viewer of a new server. The test fails on a script error, or a request to anywhere else. */
async function open(context, { flags = [], env = {}, hash = "", width = 1130 } = {}) {
  const listen = ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0", "--log-format", "json"];
  const server = spawn(process.env.WAYPOST_BINARY, ["serve", ...listen, ...flags], { env, stdio: ["ignore", "ignore", "pipe"] });
  const log = createInterface(server.stderr);
  const admin = await new Promise((found) => log.on("line", (line) => line.includes('"admin"') && found(JSON.parse(line).admin)));

  const page = await browser.newPage({ viewport: { width, height: 800 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => new URL(request.url()).host === admin || faults.push(request.url()));
  context.after(async () => {
    await page.close();
    server.kill("SIGKILL");
    assert.deepEqual(faults, []);
  });
  await page.goto(`http://${admin}/#${hash}`);
  return page;
}

const GRID = "type octile\nheight 2\nwidth 3\nmap\n...\n...\n";

function folderOf(context, files) {
  const folder = mkdtempSync(join(tmpdir(), "waypost-"));
  context.after(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

async function type(page, id, text) {
  await page.fill(id, text);
  await page.press(id, "Enter");
}

/** Waits until the pixel is green, or is another colour. */
function showsGreen(page, [x, y], wanted) {
  const isGreen = ([x, y, wanted]) => {
    const [red, green, blue, alpha] = document.querySelector("canvas").getContext("2d").getImageData(x, y, 1, 1).data;
    return alpha > 0 && (green > 1.3 * red && green > blue) === wanted;
  };
  return page.waitForFunction(isGreen, [x, y, wanted]);
}

const outcome = (page, text) => page.locator("#outcome", { hasText: text }).waitFor();

/** Waits until over `least` pixels of the finished picture have this colour. */
function shows(page, colour, least) {
  const count = ([wanted, least]) => {
    const canvas = document.querySelector("canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let found = 0;
    for (let at = 0; at < data.length; at += 4) found += wanted.every((part, channel) => data[at + channel] === part);
    return canvas.ariaBusy === "false" && found > least;
  };
  return page.waitForFunction(count, [colour, least], { polling: 100 });
}

/** The valley is 256 wide, has north up and fills the canvas but for a margin. */
const VALLEY_SCALE = 800 / (256 * 1.1);

function clickValley(page, x, z) {
  return page.locator("canvas").click({ position: { x: 400 + x * VALLEY_SCALE, y: 400 - z * VALLEY_SCALE } });
}

test("two clicks give a path, its outcome and a grpcurl line that works", async (context) => {
  const page = await open(context);
  await outcome(page, "Complete");
  await clickValley(page, -100, -90);
  await outcome(page, "Now click the goal");
  await clickValley(page, 60, 50);
  await outcome(page, "Complete");
  await shows(page, [255, 194, 75], 500);

  const length = Number((await page.locator("#facts dd").first().textContent()).split(",")[0]);
  const reply = JSON.parse(execFileSync("sh", ["-c", await page.locator("#command").textContent()]));
  assert.ok(length > 212 && Math.abs(reply.length - length) < 0.06, `${length} and ${reply.length}`);

  await clickValley(page, -100, -90);
  await outcome(page, "Now click the goal");
  await clickValley(page, -30, -25);
  await outcome(page, "Unreachable");
  await page.check("#partial");
  await outcome(page, "Partial");
});

test("a sight line says what it hits", async (context) => {
  const page = await open(context, { hash: "map=valley&start=20,20,40&goal=60,20,52" });
  await outcome(page, "Complete");
  await page.check("#sight");
  await page.locator("#seen", { hasText: /blocked after 1\d\.\d, at 34\.0/ }).waitFor();
  await shows(page, [255, 107, 98], 20);
  await page.fill("#eye", "30");
  await page.press("#eye", "Enter");
  await page.locator("#seen", { hasText: "In sight" }).waitFor();
});

test("typed points give a path, and the link gives it again", async (context) => {
  const page = await open(context, { hash: "map=maze" });
  await outcome(page, "Complete");
  for (const [id, text] of [["#start", "6.5 0 1.5"], ["#goal", "(x: 1.5, y: 0, z: 5.5)"]]) {
    await type(page, id, text);
  }
  const asked = page.locator("#command", { hasText: '"start":{"x":6.5,"y":0,"z":1.5},"goal":{"x":1.5,"y":0,"z":5.5}' });
  await asked.waitFor();
  await page.reload();
  await asked.waitFor();

  await page.fill("#goal", "1, 2");
  await page.press("#goal", "Enter");
  await page.locator("#error", { hasText: "three numbers" }).waitFor();
  await outcome(page, "No answer");
  assert.ok(await page.locator("#command").isHidden());
  await page.goto(page.url().replace(/#.*/, "#map=maze&start=garbage"));
  await page.locator("#error", { hasText: "start in the page's address" }).waitFor();
  await page.goto(page.url().replace(/#.*/, "#map=mase"));
  await page.locator("#error", { hasText: "mase" }).waitFor();
  await outcome(page, "could not be loaded");
  assert.match(await page.locator("#error").textContent(), /did you mean "maze"/);
});

test("the ground that the start is joined to is green, and the pointer names its component", async (context) => {
  const page = await open(context);
  await outcome(page, "Complete");
  const mainland = [400 - 100 * VALLEY_SCALE, 400 + 80 * VALLEY_SCALE];
  await showsGreen(page, mainland, true);
  const component = async () => (await page.locator("#floor", { hasText: "component" }).textContent()).split(" ").at(-1);
  await page.locator("canvas").hover({ position: { x: mainland[0], y: mainland[1] } });
  const first = await component();
  await clickValley(page, -30, -25);
  await showsGreen(page, mainland, false);
  assert.notEqual(await component(), first);
});

test("a late reply for another map changes nothing", async (context) => {
  const page = await open(context, { hash: "map=maze" });
  await outcome(page, "Complete");
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route("**/call/GetMap", (route) => (route.request().postData().includes("asteroids") ? hold(route) : route.continue()));
  await page.selectOption("#subject", "map:asteroids");
  const late = await held;
  await page.selectOption("#subject", "map:valley");
  await outcome(page, "Complete");

  const answered = page.waitForResponse("**/call/GetMap");
  await late.continue();
  await (await answered).finished();
  await clickValley(page, -100, -90);
  await outcome(page, "Now click the goal");
  assert.equal(await page.inputValue("#mode"), "TRAVEL_MODE_GROUND");
});

test("a tile that fails is marked, and asked for again", async (context) => {
  const page = await open(context);
  await outcome(page, "Complete");
  let isBusy = true;
  await page.route(/colouring=surface/, (route) => (isBusy ? route.fulfill({ status: 429, json: { message: "busy" } }) : route.continue()));
  await page.selectOption("#colouring", "surface");
  await page.waitForFunction(() => {
    const { data } = document.querySelector("canvas").getContext("2d").getImageData(300, 300, 1, 1);
    return String(data) === "59,34,38,255";
  });
  isBusy = false;
  await shows(page, [255, 194, 75], 100);
});

test("dragging pans, and the wheel zooms about the pointer", async (context) => {
  const page = await open(context);
  await outcome(page, "Complete");
  const under = async (x, y) => {
    await page.mouse.move(x, y);
    return (await page.locator("#pointer").textContent()).match(/-?[\d.]+/g).map(Number);
  };
  const grabbed = await under(800, 300);
  await page.mouse.down();
  await page.mouse.move(900, 350, { steps: 5 });
  await page.mouse.up();
  const before = await under(1000, 350);
  assert.deepEqual(await under(900, 350), grabbed);
  const finer = page.waitForResponse(/pixel=0\.0625/);
  await page.mouse.wheel(0, -800);
  await finer;
  assert.ok((await under(1000, 350))[0] - grabbed[0] < (before[0] - grabbed[0]) / 4);
  assert.deepEqual(await under(900, 350), grabbed);
});

test("the height slider chooses the floor that is clicked", async (context) => {
  const page = await open(context, { hash: "map=house" });
  await outcome(page, "Complete");
  const heightClicked = async () => {
    await page.locator("canvas").click({ position: { x: 490, y: 330 } });
    await outcome(page, "Now click the goal");
    await page.locator("canvas").click({ position: { x: 450, y: 330 } });
    await outcome(page, "Complete");
    return Math.round(Number((await page.locator("#command").textContent()).match(/"y":([-\d.]+)/)[1]));
  };
  assert.equal(await heightClicked(), 4);
  await page.fill("#ceiling", "2");
  assert.equal(await heightClicked(), 0);
});

test("overlays show curves, patrols, NPCs and deck plans", async (context) => {
  const page = await open(context);
  await outcome(page, "Complete");
  for (const [id, colour] of [["curves", [217, 168, 255]], ["patrols", [255, 107, 98]], ["places", [255, 233, 184]]]) {
    await page.check(`#${id}`);
    await shows(page, colour, 8);
  }
  await page.selectOption("#subject", "transport:Ferry.wmo.vmo");
  await outcome(page, "Click a start");
  await page.check("#plans");
  await shows(page, [143, 216, 255], 200);
});

test("a token is asked for, and a name from a file is shown as text", async (context) => {
  const name = "<img src=x onerror=alert(1)>'s";
  const folder = folderOf(context, { [`${name}.map`]: GRID });
  const page = await open(context, { flags: ["--data", folder], env: { WAYPOST_TOKENS: "sesame" } });
  await page.locator("#error", { hasText: "needs a token" }).waitFor();
  await page.fill("#token", "“sesame”");
  await page.click("#sign-in button");
  await page.locator("#error", { hasText: "curly quotes" }).waitFor();
  await page.reload();
  await page.fill("#token", "barley");
  await page.click("#sign-in button");
  await page.locator("#error", { hasText: "refused that token" }).waitFor();
  await page.fill("#token", "sesame");
  await page.click("#sign-in button");
  await outcome(page, "Complete");
  assert.equal(await page.locator("#subject option").textContent(), name);
  assert.equal(await page.locator("img").count(), 0);

  const command = await page.locator("#command").textContent();
  assert.ok(!command.includes("sesame"));
  assert.match(String(execFileSync("sh", ["-c", command], { env: { ...process.env, TOKEN: "sesame" } })), /COMPLETE/);
});

test("ground that a link leads to is green, and none is for a start off the map", async (context) => {
  // The middle of the view is on top of the tower, which only its lift reaches.
  const page = await open(context, { hash: "map=harbour&start=20,250,2&goal=45,310,20&view=-318,-55,0.2" });
  await outcome(page, "Complete");
  await showsGreen(page, [400, 400], true);
  await shows(page, [255, 138, 216], 40);
  assert.match(await page.locator("#legend").textContent(), /reached from the start.*jump, teleport or lift/);
  await type(page, "#start", "20, 50, 2");
  await outcome(page, "Unreachable");
  // Just under the tower's floor. The view moves to it, so its dot is in the middle.
  await type(page, "#start", "45, 320, 19.89");
  await outcome(page, "Complete");
  await showsGreen(page, [385, 390], true);
  await type(page, "#start", "50, 350, 20");
  await outcome(page, "Start off map");
  await showsGreen(page, [385, 390], false);
});

test("a zone is drawn and applied", async (context) => {
  const page = await open(context, { hash: "map=harbour&start=50,240,2&goal=50,295,2" });
  await page.locator("#facts", { hasText: "55.0, in 2 points" }).waitFor();
  await page.getByLabel("Zone bonfire").check();
  await page.locator("#facts", { hasText: /6\d\.\d, in/ }).waitFor();
  await shows(page, [255, 107, 98], 100);
});

test("a query shows as pending, and one that fails clears the last answer", async (context) => {
  const page = await open(context);
  await outcome(page, "Complete");
  await type(page, "#goal", "2000000,0,0");
  await page.locator("#error", { hasText: "beyond" }).waitFor();
  await outcome(page, "No answer");
  assert.ok(await page.locator("#command").isHidden());

  const held = new Promise((hold) => page.route("**/call/FindPath", hold, { times: 1 }));
  await type(page, "#goal", "60,20,50");
  await outcome(page, "Asking");
  await page.context().setOffline(true);
  await (await held).abort();
  await page.locator("#error", { hasText: "cannot be reached" }).waitFor();
  await page.context().setOffline(false);
  await outcome(page, "Complete");
  assert.ok(await page.locator("#error").isHidden());
});

test("a lost server clears the answer whatever finds it out, and an overlay returns with it", async (context) => {
  const page = await open(context);
  await outcome(page, "Complete");
  await page.context().setOffline(true);
  await page.check("#curves");
  await outcome(page, "No answer");
  await page.context().setOffline(false);
  await outcome(page, "Complete");
  await shows(page, [217, 168, 255], 8);
});

test("a map that outlasts the deadline is asked for again", async (context) => {
  const page = await open(context);
  await outcome(page, "Complete");
  await page.route("**/call/GetMap", (route) => route.fulfill({ status: 504, json: { message: "late" } }), { times: 1 });
  await page.selectOption("#subject", "map:maze");
  await page.locator("#command", { hasText: "maze" }).waitFor();
});

test("a slice stays where it was when its start has moved and the page is reloaded", async (context) => {
  const page = await open(context, { hash: "map=valley&mode=flight&start=-100,30,-90&goal=60,40,50" });
  await outcome(page, "Complete");
  await type(page, "#start", "-100, 45, -90");
  await page.locator("#command", { hasText: '"y":45' }).waitFor();
  await page.reload();
  await outcome(page, "Complete");
  assert.equal(await page.inputValue("#ceiling-value"), "30.0");
});

test("off a deck comes with its reason", async (context) => {
  const page = await open(context, { hash: "transport=9000&start=100,0,0&goal=100,0,0" });
  await page.locator("#reason", { hasText: /no floor under or over the start, which is \d+\.\d beyond/ }).waitFor();
});

test("a link holds the mode, the options, the overlays and the view, and Back returns to it", async (context) => {
  const page = await open(context, { hash: "map=house" });
  await outcome(page, "Complete");
  await page.selectOption("#mode", "TRAVEL_MODE_FLIGHT");
  await page.locator("#command", { hasText: "FLIGHT" }).waitFor();
  await page.selectOption("#shape", "PATH_SHAPE_SMOOTH");
  await page.check("#partial");
  await page.uncheck("#links");
  await type(page, "#ceiling-value", "2.5");
  const whole = new URLSearchParams(page.url()).get("view");
  await page.click("#zoom-in");
  await page.waitForURL((url) => new URLSearchParams(url.hash).get("view") !== whole);
  const state = async () => {
    await page.locator("#command", { hasText: /FLIGHT.*SMOOTH.*"allow_partial":true/ }).waitFor();
    await page.mouse.move(501, 200);
    await page.mouse.move(500, 200);
    const texts = ["#command", "#pointer"].map((id) => page.locator(id).textContent());
    return Promise.all([...texts, page.isChecked("#links"), page.inputValue("#ceiling")]);
  };
  const before = await state();
  assert.deepEqual(before.slice(2), [false, "2.5"]);
  await page.reload();
  assert.deepEqual(await state(), before);
  await page.selectOption("#subject", "map:maze");
  await page.locator("#command", { hasText: "maze" }).waitFor();
  await page.goBack();
  assert.deepEqual(await state(), before);
});

test("the view of the map that Back leaves is not written over the link it returns to", async (context) => {
  const page = await open(context, { hash: "map=house" });
  await outcome(page, "Complete");
  await page.selectOption("#subject", "map:maze");
  await page.locator("#command", { hasText: "maze" }).waitFor();
  await page.evaluate(() => {
    // Stands in for the view's timer, at its worst moment: just after the address has changed.
    addEventListener("popstate", () => document.querySelector("#controls").dispatchEvent(new Event("change")));
  });
  await page.goBack();
  await page.locator("#command", { hasText: "house" }).waitFor();
});

test("a link with no view opens on its path", async (context) => {
  const page = await open(context, { hash: "map=valley&start=-100,0,-90&goal=-90,0,-80" });
  await outcome(page, "Complete");
  await page.mouse.move(730, 400);
  const [x, z] = (await page.locator("#pointer").textContent()).match(/-?[\d.]+/g).map(Number);
  assert.ok(Math.hypot(x + 95, z + 85) < 5, `${x}, ${z}`);
});

test("off the map and unreachable come with their reasons, in view at 1280 by 800", async (context) => {
  const page = await open(context, { hash: "map=harbour&start=50,110,3&goal=50,250,2", width: 1280 });
  await outcome(page, "Start off map");
  assert.match(await page.locator("#reason").textContent(), /at 50\.0, 100\.0, 2\.0: 10\.0 sideways and 1\.0 down\. The snap reaches \d/);
  await type(page, "#start", "50, 50, 2");
  await outcome(page, "Unreachable");
  assert.match(await page.locator("#reason").textContent(), /start is in component (\d) and the goal in component (?!\1)\d/);
  for (const id of ["#outcome", "#copy"]) {
    const { y, height } = await page.locator(id).boundingBox();
    assert.ok(y > 0 && y + height < 800, id);
  }
});

test("each end stays itself, whatever is typed or clicked first", async (context) => {
  const page = await open(context, { hash: "map=valley&goal=60,20,50" });
  await outcome(page, "Now click the start");
  assert.equal(await page.inputValue("#start"), "");
  await type(page, "#start", "−100, 0, −90");
  await page.locator("#command", { hasText: '"start":{"x":-100,"y":0,"z":-90},"goal":{"x":60' }).waitFor();

  await page.click("#fit");
  await page.locator("canvas").dblclick({ position: { x: 150, y: 600 } });
  await outcome(page, "Now click the goal");
  await shows(page, [255, 255, 255], 20);
  assert.equal(await page.inputValue("#goal"), "");

  await page.selectOption("#subject", { label: "9000 · Ferry.wmo.vmo" });
  await outcome(page, "Click a start");
  await type(page, "#goal", "4, 4.5, 2");
  await outcome(page, "Now click the start");
  await page.selectOption("#subject", "map:valley");
  await page.locator("#command", { hasText: "PATH_SHAPE_STRAIGHT" }).waitFor();
});

test("broken patrols are listed with their faults", async (context) => {
  const page = await open(context, { hash: "map=valley&patrols=on" });
  await page.locator("#broken li", { hasText: "waypoint_data/2: from point 1 to 2: unreachable" }).waitFor();
  assert.equal(await page.locator("#broken li").count(), 1);
});

test("the grpcurl line works under mutual TLS", async (context) => {
  const folder = folderOf(context, { "open.map": GRID, "waypost.toml": "[tls]\ncertificate = 'leaf.pem'\nkey = 'leaf.key'\nclient_ca = 'ca.pem'\n" });
  const make = (name, more) => {
    const fresh = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`;
    execFileSync("openssl", `${fresh} ${more}`.trim().split(" "), { cwd: folder, stdio: "ignore" });
  };
  make("ca", "");
  make("leaf", "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE");
  const page = await open(context, { flags: ["--data", folder], env: { WAYPOST_TOKENS: "sesame" } });
  await page.fill("#token", "sesame");
  await page.click("#sign-in button");
  await outcome(page, "Complete");
  const env = { ...process.env, TOKEN: "sesame", CA: "ca.pem", CERT: "leaf.pem", KEY: "leaf.key" };
  assert.match(String(execFileSync("sh", ["-c", await page.locator("#command").textContent()], { env, cwd: folder })), /COMPLETE/);
});
