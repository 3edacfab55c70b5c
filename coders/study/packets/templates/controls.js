// What keys and buttons do.

// After a key that means nothing here, the coder is probably typing a note in the wrong place.
const STRAY_TYPING_MS = 1200;
const DOUBLE_TAP_MS = 400;
const last = { strayKey: -Infinity, tap: -Infinity, pointer: "" };

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const redraw = () => drawCodes(clickCode);
const focusReading = () => byId("reading").focus({ preventScroll: true });
const gapOrEnd = () => (isFinished(currentUnit()) ? entries.length : firstGap(currentUnit()));

function tell(message) {
  view.message = message;
  drawStatus();
}

function goTo(at) {
  Object.assign(view, { at: clamp(at, 0, units.length - 1), message: "", cameFrom: undefined });
  storage.update("view", { at: view.at });
  storage.reread(currentUnit().id);
  view.active = gapOrEnd();
  drawUnit();
  redraw();
  drawPassage();
  focusReading();
}

// Takes in what another tab did to this unit. True if that answered the indicator under the cursor.
function followOtherTabs() {
  const underCursor = () => view.active < entries.length && codeOf(currentUnit(), view.active);
  const before = underCursor();
  storage.reread(currentUnit().id);
  const overtaken = underCursor() !== before;
  if (overtaken || view.active === entries.length) view.active = gapOrEnd();
  drawNote();
  return overtaken;
}

function goToUnfinished() {
  const later = units.findIndex((unit, at) => at > view.at && !isFinished(unit));
  const at = later < 0 ? units.findIndex((unit) => !isFinished(unit)) : later;
  if (at >= 0) goTo(at);
}

function goOn() {
  if (view.at === units.length - 1) goToUnfinished();
  else goTo(view.at + 1);
}

function pick(indicator) {
  view.active = clamp(indicator, 0, entries.length - 1);
  redraw();
}

function giveCode(choice, indicator) {
  if (indicator >= entries.length) return;
  const unit = currentUnit();
  const filledGap = codeOf(unit, indicator) === null || rivalOf(unit, indicator);
  record(unit, fieldOf(indicator), choice);
  // After a correction the cursor moves down. After a gap, it never rests on a code that was given already.
  const next = indicator + 1;
  const goesOn = next < entries.length && (!filledGap || codeOf(unit, next) === null);
  view.active = goesOn ? next : gapOrEnd();
  view.message = "";
  if (ofTurns && filledGap && isFinished(unit) && !units.every(isFinished)) {
    const from = view.at;
    goToUnfinished();
    view.cameFrom = from;
  }
  redraw();
}

function typeCode(choice) {
  if (!followOtherTabs()) return giveCode(choice, view.active);
  redraw();
  tell("That indicator was just coded in another tab, so your key was not used.");
}

// What lies under the pointer changes with the first click, so the second of two would code something else.
function isSecondPress(click) {
  const secondTap = last.pointer === "touch" && click.timeStamp - last.tap < DOUBLE_TAP_MS;
  if (ofTurns || click.currentTarget.matches(".anchor")) last.tap = click.timeStamp;
  return click.detail > 1 || secondTap;
}

function clickCode(click, choice, indicator) {
  if (!isSecondPress(click)) giveCode(choice, indicator);
}

function codeTheRest(code, isMeant = () => true) {
  followOtherTabs();
  const unit = currentUnit();
  const isOpen = (indicator) => codeOf(unit, indicator) === null || rivalOf(unit, indicator);
  for (const indicator of [...entries.keys()].filter((at) => isOpen(at) && isMeant(entries[at]))) giveCode(code, indicator);
}

const noToTheRest = () => codeTheRest(0, (entry) => entry.kind === "yes/no");

// Clears the active indicator, or steps back to the one that was just coded.
function clearCode() {
  if (followOtherTabs()) return redraw();
  if (ofTurns && view.active === 0 && codeOf(currentUnit(), 0) === null) goTo(view.cameFrom ?? view.at);
  const unit = currentUnit();
  const isOpen = view.active === entries.length || (codeOf(unit, view.active) === null && !rivalOf(unit, view.active));
  const indicator = isOpen ? Math.max(view.active - 1, 0) : view.active;
  record(unit, fieldOf(indicator), null);
  pick(indicator);
}

function resize(step) {
  changeView({ textSize: clamp((storage.get("view").textSize ?? 16) + step, 12, 30) });
}

const toggleTheirs = () => changeView({ theirsOnly: !storage.get("view").theirsOnly });

// The time is in the name, so that the browser need not number it and the page can say which is the newest.
function download() {
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toISOString();
  const name = `${packet.name}-${local.slice(0, 10)}-${local.slice(11, 19).replaceAll(":", "")}.json`;
  const href = URL.createObjectURL(new Blob([answersFile()], { type: "application/json" }));
  element("a", { href, download: name }).click();
  storage.update("download", { name, outdated: false });
  tell(`Downloaded ${name}. It holds all your work so far.`);
}

async function restore(input) {
  const [file] = input.files;
  if (!file) return;
  let message;
  try {
    const { codes, notes, older, joined } = loadAnswers(await file.text());
    message = `Loaded ${plural(codes, "code")} and ${plural(notes, "note")} from ${file.name}.`;
    if (older) message += ` Where this browser has the newer answer (${older}), it was kept.`;
    if (joined) message += ` Where both had changed a note (${joined}), it now holds both.`;
  } catch {
    message = `${file.name} is not a download from this packet, so nothing was loaded. Look for one that begins with ${packet.name}.`;
  }
  input.value = "";
  byId("help").close();
  const disputed = units.findIndex((unit) => entries.some((_, indicator) => rivalOf(unit, indicator)));
  goTo(disputed < 0 ? units.findIndex((unit) => !isFinished(unit)) : disputed);
  tell(message);
}

function openOverview() {
  drawOverview((at) => {
    byId("overview").close();
    goTo(at);
  });
  byId("overview").showModal();
}

const openHelp = () => byId("help").showModal();

// Only these go on while a key is held: a held digit must not code the next indicators too.
const MOVES = {
  " ": (event) => readOn(event.shiftKey ? -1 : 1),
  j: () => showTurn(1),
  k: () => showTurn(-1),
  arrowup: () => pick(view.active - 1),
  arrowdown: () => pick(view.active + 1),
  "+": () => resize(1),
  "=": () => resize(1),
  "-": () => resize(-1),
};
const ACTIONS = {
  x: (event) => (event.shiftKey ? codeTheRest(packet.cannotRate) : typeCode(packet.cannotRate)),
  backspace: clearCode,
  delete: clearCode,
  enter: goOn,
  arrowright: goOn,
  arrowleft: () => goTo(view.at - 1),
  r: noToTheRest,
  u: goToUnfinished,
  n: () => byId("notes").focus(),
  t: toggleTheirs,
  o: openOverview,
  d: download,
  "?": openHelp,
};

function actionFor(event) {
  const key = event.key.toLowerCase();
  // French keyboards give digits only with Shift, so the key's place counts too.
  const digit = /^\d$/.exec(key) ?? (event.shiftKey ? null : /(?<=^Digit)\d$/.exec(event.code));
  const choice = choices[Math.min(view.active, entries.length - 1)].find((each) => each.key === (digit?.[0] ?? key));
  if (choice && choice !== CANNOT_RATE) return () => typeCode(choice.code);
  if (key === "r" && byId("rest-no").hidden) return undefined;
  return MOVES[key] ?? ACTIONS[key];
}

function isStrayTyping(event, action) {
  const typing = event.timeStamp - last.strayKey < STRAY_TYPING_MS && (event.key.length === 1 || event.key === "Backspace");
  const stray = typing || (!action && /^\p{L}$/u.test(event.key));
  last.strayKey = stray ? event.timeStamp : event.key === "Shift" ? last.strayKey : -Infinity;
  return stray;
}

function onKey(event) {
  if (event.target === byId("notes")) {
    if (event.key === "Escape") focusReading();
    return;
  }
  const pressesButton = event.target.tagName === "BUTTON" && [" ", "Enter"].includes(event.key);
  if (event.ctrlKey || event.metaKey || event.altKey || pressesButton || document.querySelector("dialog[open]")) return;
  const action = actionFor(event);
  if (isStrayTyping(event, action)) {
    event.preventDefault();
    return tell("That looked like typing, so it gave no code. To write a note, press N or click the notes.");
  }
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || Object.values(MOVES).includes(action)) action(event);
}

function connect() {
  const clicks = {
    previous: ACTIONS.arrowleft,
    next: goOn,
    download,
    "open-help": openHelp,
    "open-overview": openOverview,
    "previous-turn": MOVES.k,
    "next-turn": MOVES.j,
    "theirs-only": toggleTheirs,
    "rest-no": (click) => isSecondPress(click) || noToTheRest(),
  };
  for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
  const isWriting = () => document.activeElement === byId("notes");
  // The event comes a frame late. Taking the focus from the notes then would turn typed digits into codes.
  for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", () => isWriting() || focusReading());
  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", (event) => (last.pointer = event.pointerType));
  // Buttons take no focus: Enter must still mean "next", and a note that is being written goes on.
  document.addEventListener("mousedown", (event) => {
    if (!event.target.closest("button, .indicator") || event.target.closest("dialog")) return;
    event.preventDefault();
    if (!isWriting()) focusReading();
  });
  byId("restore").addEventListener("change", (event) => restore(event.target));
  byId("notes").addEventListener("input", (event) => {
    record(currentUnit(), NOTE, event.target.value);
    drawStatus();
  });
  pane.addEventListener("scroll", () => {
    rememberPlace();
    drawFinder();
  });
  window.addEventListener("storage", (event) => {
    const key = event.key?.startsWith(storage.prefix) ? event.key.slice(storage.prefix.length) : "";
    if (["", "view", "places"].includes(key)) return;
    followOtherTabs();
    storage.reread(key);
    redraw();
  });
  window.addEventListener("beforeunload", (event) => {
    if (!storage.works && lastDownload().outdated) event.preventDefault();
  });
}

buildIndicators(clickCode, pick);
connect();
goTo(storage.get("view").at ?? 0);
if (!storage.get("view").welcomed) {
  storage.update("view", { welcomed: true });
  openHelp();
}
