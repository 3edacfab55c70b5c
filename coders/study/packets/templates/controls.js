// What keys and buttons do.

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const redraw = () => drawCodes(giveCode);
const focusReading = () => byId("reading").focus({ preventScroll: true });

function goTo(at) {
  Object.assign(view, { at: clamp(at, 0, units.length - 1), turn: -1, message: "" });
  change(() => (state.at = view.at));
  view.active = isFinished(currentUnit()) ? entries.length : firstGap(currentUnit());
  drawPassage();
  redraw();
  focusReading();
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

function giveCode(choice, indicator = view.active) {
  if (indicator >= entries.length) return;
  const unit = currentUnit();
  record(unit, (answer) => (answer.codes[indicator] = choice));
  view.active = indicator + 1 === entries.length && !isFinished(unit) ? firstGap(unit) : indicator + 1;
  redraw();
}

function cannotRateTheRest() {
  while (!isFinished(currentUnit())) giveCode(packet.cannotRate, firstGap(currentUnit()));
}

// Clears the active indicator, or steps back to the one that was just coded.
function clearCode() {
  const indicator = codeOf(currentUnit(), view.active) === null ? Math.max(view.active - 1, 0) : view.active;
  record(currentUnit(), (answer) => (answer.codes[indicator] = null));
  pick(indicator);
}

function showTurn(step) {
  const turns = byId("turns").querySelectorAll(".rated");
  view.turn = clamp(view.turn + step, 0, turns.length - 1);
  // A third of the way down, which leaves room for the turn that it answers.
  byId("reading").scrollTop = turns[view.turn].offsetTop - byId("reading").clientHeight / 3;
}

function readOn(step) {
  byId("reading").scrollBy(0, step * 0.85 * byId("reading").clientHeight);
}

function resize(step) {
  change(() => (state.textSize = clamp(state.textSize + step, 12, 30)));
  drawStatus();
}

function download() {
  change(() => (state.undownloaded = false));
  const href = URL.createObjectURL(new Blob([answersFile()], { type: "application/json" }));
  element("a", { href, download: `${packet.name}.json` }).click();
  drawStatus();
}

async function restore(input) {
  const [file] = input.files;
  if (!file) return;
  let message;
  try {
    const { added, kept } = restoreAnswers(await file.text());
    message = `Loaded ${added} codes from ${file.name}.${kept ? ` Where the two differ (${kept}), this browser's were kept.` : ""}`;
  } catch {
    message = `${file.name} is not a download from this packet, so nothing was loaded. Look for ${packet.name}.json.`;
  }
  input.value = "";
  byId("help").close();
  goTo(Math.max(units.findIndex((unit) => !isFinished(unit)), 0));
  view.message = message;
  drawStatus();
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
  x: (event) => (event.shiftKey ? cannotRateTheRest() : giveCode(packet.cannotRate)),
  backspace: clearCode,
  delete: clearCode,
  enter: goOn,
  arrowright: goOn,
  arrowleft: () => goTo(view.at - 1),
  u: goToUnfinished,
  n: () => byId("notes").focus(),
  o: openOverview,
  d: download,
  "?": openHelp,
};

function actionFor(event) {
  const key = event.key.toLowerCase();
  // French keyboards give digits only with Shift, so the key's place counts too.
  const digit = /^\d$/.exec(key) ?? (event.shiftKey ? null : /(?<=^Digit)\d$/.exec(event.code));
  if (digit && choices.includes(Number(digit[0]))) return () => giveCode(Number(digit[0]));
  return MOVES[key] ?? ACTIONS[key];
}

function onKey(event) {
  if (event.target === byId("notes")) {
    if (event.key === "Escape") focusReading();
    return;
  }
  const pressesButton = event.target.tagName === "BUTTON" && [" ", "Enter"].includes(event.key);
  if (event.ctrlKey || event.metaKey || event.altKey || pressesButton || document.querySelector("dialog[open]")) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || Object.values(MOVES).includes(action)) action(event);
}

function connect() {
  const clicks = { previous: ACTIONS.arrowleft, next: goOn, download, "open-help": openHelp, "open-overview": openOverview };
  for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
  // The event comes a frame late. Taking the focus from the notes then would turn typed digits into codes.
  const afterDialog = () => document.activeElement === byId("notes") || focusReading();
  for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", afterDialog);
  document.addEventListener("keydown", onKey);
  // After a click, Enter must still mean "next", and not that button again.
  document.addEventListener("mousedown", (event) => {
    if (!event.target.closest("button") || event.target.closest("dialog")) return;
    event.preventDefault();
    focusReading();
  });
  byId("restore").addEventListener("change", (event) => restore(event.target));
  byId("notes").addEventListener("input", (event) => {
    record(currentUnit(), (answer) => (answer.note = event.target.value));
    drawStatus();
  });
  window.addEventListener("storage", (event) => {
    if (event.key !== storage.key) return;
    state = storage.read() ?? state;
    byId("notes").value = answerOf(currentUnit()).note;
    redraw();
  });
  window.addEventListener("beforeunload", (event) => {
    if (!storage.works && state.undownloaded) event.preventDefault();
  });
}

buildIndicators(giveCode, pick);
connect();
goTo(state.at);
if (!state.welcomed) {
  change(() => (state.welcomed = true));
  openHelp();
}
