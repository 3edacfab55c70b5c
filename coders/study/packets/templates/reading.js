// The passage: drawing it, finding the speaker's turns, and keeping the place.

// Earlier turns are shown until they give this many words, since the one before may be "Mm-hmm".
const CONTEXT_WORDS = 12;
const MOST_CONTEXT_TURNS = 3;
const pane = byId("reading");
const turnElements = () => [...byId("turns").querySelectorAll(".turn")];
// The turn that was last jumped to, which holds only until the pane is scrolled.
const jump = { turn: -1, scrollTop: -1 };

function nearTheSpeaker(turns, speaker) {
  const near = turns.map(([who]) => who === speaker);
  turns.forEach(([who], own) => {
    for (let at = own - 1, words = 0; who === speaker && at >= 0; at -= 1) {
      if (words >= CONTEXT_WORDS || own - at > MOST_CONTEXT_TURNS) break;
      near[at] = true;
      words += turns[at][1].split(/\s+/).length;
    }
  });
  return near;
}

function gapButton(hidden) {
  const button = element("button", { className: "gap quiet", tabIndex: -1 }, `Show ${plural(hidden.length, "other turn")}`);
  button.onclick = () => {
    for (const turn of hidden) turn.classList.remove("far");
    button.remove();
  };
  return button;
}

function drawPassage() {
  const { page, speaker } = currentUnit();
  const near = ofTurns ? page.turns.map(() => true) : nearTheSpeaker(page.turns, speaker);
  const drawn = page.turns.map(([who, text], at) => {
    const kinds = { turn: true, rated: ofTurns ? at === page.turns.length - 1 : who === speaker, alone: page.is_text, far: !near[at] };
    const className = Object.keys(kinds).filter((kind) => kinds[kind]).join(" ");
    return element("div", { className }, element("b", { dir: "auto" }, who), element("p", { dir: "auto" }, text));
  });
  const turns = document.createDocumentFragment();
  drawn.forEach((turn, at) => {
    if (!near[at] && (at === 0 || near[at - 1])) {
      const end = near.indexOf(true, at);
      turns.append(gapButton(drawn.slice(at, end < 0 ? undefined : end)));
    }
    turns.append(turn);
  });
  byId("turns").replaceChildren(turns, ofTurns ? "" : element("p", { className: "end quiet" }, "End of passage"));
  byId("finder").hidden = page.is_text || ofTurns;
  jump.turn = -1;
  drawReading(storage.get("places")[currentUnit().id]);
  // As much of what came before as leaves the turn in view.
  if (ofTurns) pane.scrollTop = Math.min(drawn.at(-1).offsetTop - pane.clientHeight / 4, pane.scrollHeight);
}

// The place is a turn and the share of it that has been passed, which outlasts a change of size or view.
function placeInPassage() {
  const turns = turnElements();
  const at = Math.max(turns.findIndex((turn) => turn.offsetHeight && turn.offsetTop + turn.offsetHeight > pane.scrollTop), 0);
  return pane.scrollTop ? [at, (pane.scrollTop - turns[at].offsetTop) / (turns[at].offsetHeight || 1)] : undefined;
}

function rememberPlace() {
  if (!ofTurns) storage.update("places", { [currentUnit().id]: placeInPassage() });
}

function drawReading([at, share] = []) {
  const { theirsOnly = false, textSize = 16 } = storage.get("view");
  byId("turns").style.setProperty("--text-size", `${textSize}px`);
  byId("turns").classList.toggle("theirs", theirsOnly);
  byId("theirs-only").setAttribute("aria-pressed", theirsOnly);
  const turns = at === undefined ? [] : turnElements();
  const turn = turns.slice(at).find((each) => each.offsetHeight) ?? turns.findLast((each) => each.offsetHeight);
  pane.scrollTop = turn ? turn.offsetTop + (turn === turns[at] ? share * turn.offsetHeight : 0) : 0;
  drawFinder();
}

function changeView(changes) {
  const place = placeInPassage();
  storage.update("view", changes);
  drawReading(place);
}

// A third of the way down, which leaves room for the turn that it answers.
const scrollFor = (turn) => turn.offsetTop - pane.clientHeight / 3;

// Which of the speaker's turns come before and after the place where the coder is reading.
function turnsAround() {
  const own = [...byId("turns").querySelectorAll(".rated")];
  if (jump.turn >= 0 && Math.abs(jump.scrollTop - pane.scrollTop) < 2) return { own, before: jump.turn - 1, after: jump.turn + 1 };
  const passed = own.filter((turn) => scrollFor(turn) < pane.scrollTop + 2).length;
  const isAt = passed > 0 && scrollFor(own[passed - 1]) > pane.scrollTop - 2;
  return pane.scrollTop ? { own, before: passed - 1 - isAt, after: passed } : { own, before: -1, after: 0 };
}

function showTurn(step) {
  const { own, before, after } = turnsAround();
  const turn = step > 0 ? after : before;
  if (!own[turn]) return;
  pane.scrollTop = scrollFor(own[turn]);
  Object.assign(jump, { turn, scrollTop: pane.scrollTop });
  own.forEach((each, at) => each.classList.toggle("current", at === turn));
  rememberPlace();
  drawFinder();
}

function drawFinder() {
  const { own, before, after } = turnsAround();
  byId("previous-turn").disabled = before < 0;
  byId("next-turn").disabled = after >= own.length;
  byId("turn-number").textContent = after ? `Turn ${after} of ${own.length}` : plural(own.length, "turn");
}

function readOn(step) {
  pane.scrollBy(0, step * 0.85 * pane.clientHeight);
}
