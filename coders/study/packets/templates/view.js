// Drawing. Participants' words only ever become text nodes.

const byId = (id) => document.getElementById(id);
// `active` equals entries.length once a unit is finished, so that a stray key overwrites nothing.
const view = { at: 0, active: 0, message: "" };
const currentUnit = () => units[view.at];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function titled(name) {
  return name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}

const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const keyFor = (choice) => choice.key.toUpperCase();
const shortName = (indicator, choice) => (entries[indicator].kind === "levels" || choice === CANNOT_RATE ? keyFor(choice) : choice.label);

function buildIndicators(onCode, onPick) {
  const rows = entries.map((entry, indicator) => {
    const name = element("span", { onclick: () => onPick(indicator) }, titled(entry.name));
    const buttons = choices[indicator].map((choice) => {
      const options = { title: choice.label, tabIndex: -1, onclick: (click) => onCode(click, choice.code, indicator) };
      return element("button", options, shortName(indicator, choice));
    });
    const className = `indicator ${entry.kind === "nominal" ? "nominal" : ""}`;
    return element("div", { className, role: "group", ariaLabel: titled(entry.name) }, name, element("em", {}), ...buttons);
  });
  byId("indicators").replaceChildren(...rows);
  byId("rest-no").hidden = entries.filter((entry) => entry.kind === "yes/no").length < 2;
}

function drawUnit() {
  const { page, speaker, pageNumber } = currentUnit();
  byId("whom").textContent = page.is_text ? "Rate this text" : ofTurns ? "Code the marked turn" : `Rate ${speaker}`;
  byId("place").textContent = `${page.is_text || ofTurns ? "" : `passage ${pageNumber + 1} · `}unit ${view.at + 1} of ${units.length}`;
  drawNote();
}

function drawNote() {
  // Setting the same text would move the caret.
  if (byId("notes").value !== noteOf(currentUnit())) byId("notes").value = noteOf(currentUnit());
}

function drawCodes(onCode) {
  [...byId("indicators").children].forEach((row, indicator) => {
    row.classList.toggle("active", indicator === view.active);
    const rival = rivalOf(currentUnit(), indicator);
    const both = [codeOf(currentUnit(), indicator), rival?.value].map((code) => (code == null ? "blank" : shortName(indicator, choiceOf(indicator, code))));
    row.querySelector("em").textContent = rival ? `${both.join(" or ")}?` : "";
    row.querySelectorAll("button").forEach((button, position) => {
      button.setAttribute("aria-pressed", choices[indicator][position].code === codeOf(currentUnit(), indicator));
    });
  });
  const shown = Math.min(view.active, entries.length - 1);
  const entry = entries[shown];
  const anchors = choices[shown].map((choice) => {
    const words = element("span", {}, element("b", {}, `${choice.label}. `), choice.anchor);
    const options = { className: "anchor", tabIndex: -1, onclick: (click) => onCode(click, choice.code, shown) };
    const button = element("button", options, element("kbd", {}, keyFor(choice)), words);
    button.setAttribute("aria-pressed", choice.code === codeOf(currentUnit(), shown));
    return button;
  });
  byId("anchors").replaceChildren(element("h3", {}, titled(entry.name)), ...anchors, element("p", {}, entry.definition));
  byId("anchors").scrollTop = 0;
  drawStatus();
}

function drawStatus() {
  const finished = units.filter(isFinished).length;
  const allDone = finished === units.length;
  Object.assign(byId("bar"), { max: units.length, value: finished });
  byId("done").textContent = `${finished} of ${units.length} finished`;
  byId("saved").textContent = savedText();
  byId("previous").disabled = view.at === 0;
  byId("next").disabled = allDone && view.at === units.length - 1;
  byId("next").classList.toggle("urged", isFinished(currentUnit()) && !allDone);
  byId("download").classList.toggle("urged", allDone && Boolean(lastDownload().outdated));
  byId("hint").textContent = hintText(allDone);
  const unsaved = "This browser is not saving your work. Download your codes before you close the page.";
  const rivals = units.flatMap((unit) => entries.filter((_, indicator) => rivalOf(unit, indicator))).length;
  const open = `Coded differently on two computers: ${plural(rivals, "code")}. Each is marked with “?”, and its unit is unfinished until you choose.`;
  byId("alert").textContent = [storage.works ? "" : unsaved, view.message, rivals ? open : ""].join(" ").trim();
  byId("alert").hidden = !byId("alert").textContent;
}

function savedText() {
  if (!storage.works) return "Not saved";
  const { outdated, name } = lastDownload();
  return outdated ? "Saved in this browser" : name ? "Saved and downloaded" : "";
}

function hintText(allDone) {
  const { outdated, name } = lastDownload();
  if (allDone) return outdated ? "All finished. Press D to download." : `Send back ${name}. Thank you.`;
  if (isFinished(currentUnit())) return "Finished. Press Enter.";
  return ofTurns ? "The last code moves on. Backspace takes it back." : "Space reads on. J finds their next turn.";
}

function drawOverview(onPick) {
  const buttons = units.map((unit, at) => {
    const begun = entries.some((_, indicator) => codeOf(unit, indicator) !== null);
    const [className, status] = isFinished(unit) ? ["urged", "finished"] : begun ? ["begun", "begun"] : ["", "not begun"];
    const title = `Unit ${at + 1}, passage ${unit.pageNumber + 1}, ${unit.speaker}: ${status}`;
    const options = { className, title, ariaCurrent: String(at === view.at), onclick: () => onPick(at) };
    return element("button", options, `${at + 1}${noteOf(unit) ? "*" : ""}`);
  });
  byId("map").replaceChildren(...buttons);
}
