// Drives one tab of a headless browser for browser.py, which has the details. Requests and answers are lines of JSON.
//
//   node browser.js PUPPETEER_FOLDER chrome|firefox PROGRAM PROFILE_FOLDER WIDTH HEIGHT SCALE
const { createInterface } = require("node:readline");

const [folder, kind, executablePath, userDataDir, ...size] = process.argv.slice(2);
const puppeteer = require(`${folder}/node_modules/puppeteer-core`);
const [width, height, deviceScaleFactor] = size.map(Number);

// A timer that is set in an animation frame fires once that frame has been painted.
const NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))";

// Whatever a content security policy stops is an error too.
function reportViolations() {
  addEventListener("securitypolicyviolation", (event) => console.error(`refused: ${event.blockedURI}`));
}

async function main() {
  const browser = await puppeteer.launch({
    browser: kind, executablePath, userDataDir, timeout: 300_000, protocolTimeout: 300_000, networkEnabled: false,
    defaultViewport: { width, height, deviceScaleFactor },
    // The sandbox can't start as root, which is what a process is in its own user namespace.
    args: kind === "chrome" ? ["--no-sandbox", "--disable-gpu", "--disable-quic"] : [],
    extraPrefsFirefox: { "dom.ipc.processPrelaunch.enabled": false, "fission.autostart": false, "general.smoothScroll": false },
  });
  const page = await browser.newPage();
  page.setDefaultTimeout(300_000);
  const { mouse, keyboard } = page;
  const errors = [];
  page.on("pageerror", (error) => errors.push(`uncaught: ${error.stack ?? error}`));
  page.on("console", (said) => ["error", "warn"].includes(said.type()) && errors.push(said.text()));
  await page.evaluateOnNewDocument(reportViolations);

  const acting = (action) => async (modifier, ...values) => {
    if (modifier) await keyboard.down(modifier);
    await action(...values);
    if (modifier) await keyboard.up(modifier);
    await page.evaluate(NEXT_FRAME);
  };
  const methods = {
    run: (source) => page.evaluate(source),
    prepare: async (source) => void await page.evaluateOnNewDocument(source),
    errors: () => errors.splice(0),
    screenshot: async (path) => void await page.screenshot({ path }),
    open: acting((url) => page.goto(url)),
    hover: acting((x, y) => mouse.move(x, y)),
    press: acting((key) => keyboard.press(key)),
    type: acting((text) => keyboard.type(text)),
    wheel: acting(async (x, y, deltaX, deltaY) => {
      await mouse.move(x, y);
      await mouse.wheel({ deltaX, deltaY });
    }),
    drag: acting(async (start, end) => {
      await mouse.move(...start);
      await mouse.down();
      if (end) await mouse.move(...end);
      await mouse.up();
    }),
  };
  for await (const line of createInterface({ input: process.stdin })) {
    const [method, ...values] = JSON.parse(line);
    try {
      console.log(JSON.stringify({ result: await methods[method](...values) }));
    } catch (error) {
      console.log(JSON.stringify({ error: String(error.stack ?? error) }));
    }
  }
  await browser.close();
}

main();
