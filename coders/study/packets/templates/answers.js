"use strict";
// The coder's answers: kept in the browser, and carried in and out as a file.

const packet = JSON.parse(document.getElementById("packet").textContent);
const entries = packet.codebook.entries;
const choices = [...packet.codebook.levels.keys(), packet.cannotRate];
const units = packet.pages.flatMap((page, pageNumber) =>
  page.units.map(([id, speaker]) => ({ id, speaker, page, pageNumber })),
);

const storage = {
  // Pages opened from disk share one store, so the key names this packet's own first unit.
  key: `calibrant/${packet.format}/${packet.name}/${units[0].id}`,
  works: true,
  read() {
    try {
      const found = JSON.parse(localStorage.getItem(this.key));
      return found?.answers ? found : null;
    } catch {
      return null;
    }
  },
  write(value) {
    try {
      localStorage.setItem(this.key, JSON.stringify(value));
      this.works = true;
    } catch {
      this.works = false;
    }
  },
};

let state = storage.read() ?? { answers: {}, at: 0, textSize: 16, undownloaded: false, welcomed: false };

// Each change starts from what is stored, so that two open tabs never undo each other's work.
function change(apply) {
  state = (storage.works && storage.read()) || state;
  apply();
  storage.write(state);
}

function answerOf(unit) {
  return state.answers[unit.id] ?? { codes: [], note: "" };
}

function codeOf(unit, indicator) {
  return answerOf(unit).codes[indicator] ?? null;
}

function record(unit, edit) {
  change(() => {
    edit((state.answers[unit.id] = answerOf(unit)));
    state.undownloaded = true;
  });
}

function firstGap(unit) {
  return entries.findIndex((_, indicator) => codeOf(unit, indicator) === null);
}

function isFinished(unit) {
  return firstGap(unit) < 0;
}

function answersFile() {
  const rows = units.flatMap((unit) =>
    entries.map((entry, indicator) => ({
      unit_id: unit.id,
      coder: packet.coder,
      indicator: entry.name,
      code: codeOf(unit, indicator),
      notes: answerOf(unit).note,
      packet_format: packet.format,
    })),
  );
  return `[\n${rows.map((row) => JSON.stringify(row)).join(",\n")}\n]\n`;
}

// Fills only what is still blank here, so that an old file cannot undo newer work.
function restoreAnswers(text) {
  const byId = new Map(units.map((unit) => [unit.id, unit]));
  const rows = JSON.parse(text);
  if (!rows.length || !rows.every((row) => byId.has(row.unit_id))) throw new RangeError();
  const counts = { added: 0, kept: 0 };
  change(() => {
    for (const row of rows) {
      const unit = byId.get(row.unit_id);
      const indicator = entries.findIndex((entry) => entry.name === row.indicator);
      const answer = (state.answers[unit.id] = answerOf(unit));
      answer.note ||= String(row.notes ?? "");
      if (indicator < 0 || !choices.includes(row.code) || codeOf(unit, indicator) === row.code) continue;
      if (codeOf(unit, indicator) === null) {
        answer.codes[indicator] = row.code;
        counts.added += 1;
      } else {
        counts.kept += 1;
      }
    }
  });
  return counts;
}
