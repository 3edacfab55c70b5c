// The coder's answers, and the file that carries them in and out.
//
// An answer is a value and its revision, which counts its edits in each sitting, as merging.py explains.
// Its `rival` is another computer's value that was given apart from it, until the coder chooses.

const entries = packet.codebook.entries;
const CANNOT_RATE = { code: packet.cannotRate, label: "Cannot rate", anchor: "The text does not let me judge.", key: "x" };
const choices = packet.choices.map((own) => [...own, CANNOT_RATE]);
const choiceOf = (indicator, code) => choices[indicator].find((choice) => choice.code === code);
const ofTurns = packet.pages[0].is_turn;
const units = packet.pages.flatMap((page, pageNumber) =>
  page.units.map(([id, speaker]) => ({ id, speaker, page, pageNumber })),
);
const sitting = crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
const NOTE = "note";
const BLANK = { value: null, revision: {} };

const fieldOf = (indicator) => `code ${entries[indicator].name}`;
const answerOf = (unit, field) => storage.get(unit.id)[field] ?? BLANK;
const codeOf = (unit, indicator) => answerOf(unit, fieldOf(indicator)).value;
const rivalOf = (unit, indicator) => answerOf(unit, fieldOf(indicator)).rival;
const noteOf = (unit) => answerOf(unit, NOTE).value ?? "";
const lastDownload = () => storage.get("download");

const covers = (later, earlier) => Object.keys(earlier).every((key) => later[key] >= earlier[key]);

function joined(first, second = {}) {
  const keys = Object.keys({ ...first, ...second });
  return Object.fromEntries(keys.map((key) => [key, Math.max(first[key] ?? 0, second[key] ?? 0)]));
}

const edited = (revision) => ({ ...revision, [sitting]: (revision[sitting] ?? 0) + 1 });

function keep(unit, field, answer) {
  storage.update(unit.id, { [field]: answer });
  storage.update("download", { outdated: true });
}

function record(unit, field, value) {
  storage.reread(unit.id);
  const old = answerOf(unit, field);
  if (old.value === value && !old.rival) return;
  keep(unit, field, { value, revision: edited(joined(old.revision, old.rival?.revision)) });
}

function firstGap(unit) {
  return entries.findIndex((_, indicator) => codeOf(unit, indicator) === null || rivalOf(unit, indicator));
}

const isFinished = (unit) => firstGap(unit) < 0;

function answersFile() {
  for (const unit of units) storage.reread(unit.id);
  const rows = units.flatMap((unit) =>
    entries.map((entry, indicator) => ({
      unit_id: unit.id,
      coder: packet.coder,
      indicator: entry.name,
      code: codeOf(unit, indicator),
      notes: noteOf(unit),
      packet_format: packet.format,
      packet_id: packet.id,
      revision: answerOf(unit, fieldOf(indicator)).revision,
      notes_revision: answerOf(unit, NOTE).revision,
    })),
  );
  return `[\n${rows.map((row) => JSON.stringify(row)).join(",\n")}\n]\n`;
}

// Format 1 has no revisions. One made from the value is newer than a blank, and apart from any other value.
function loadedAnswer(value, revision) {
  if (revision) return { value, revision };
  const hash = [...String(value)].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) >>> 0, 0);
  return value === null || value === "" ? BLANK : { value, revision: { [`-${hash.toString(36)}`]: 1 } };
}

// Returns what became of the file's answer, where it differs from this browser's.
function merge(unit, field, theirs) {
  const ours = answerOf(unit, field);
  const differs = (ours.value ?? "") !== (theirs.value ?? "");
  if (covers(ours.revision, theirs.revision)) return differs && Object.keys(theirs.revision).length ? "older" : "";
  const revision = joined(ours.revision, theirs.revision);
  if (covers(theirs.revision, ours.revision) || !differs) {
    const rival = ours.rival && !covers(revision, ours.rival.revision) ? ours.rival : undefined;
    keep(unit, field, { value: theirs.value, revision, rival });
    return differs ? "taken" : "";
  }
  if (field === NOTE) {
    const texts = [ours.value, theirs.value];
    const value = texts.find((text) => texts.every((other) => text.includes(other))) ?? texts.join("\n");
    keep(unit, field, { value, revision: edited(revision) });
    return "joined";
  }
  if (!ours.rival || !covers(ours.rival.revision, theirs.revision)) keep(unit, field, { ...ours, rival: theirs });
  return "";
}

// Throws, having changed nothing, unless all of the file is this packet's.
function loadAnswers(text) {
  const byId = new Map(units.map((unit) => [unit.id, unit]));
  const rows = JSON.parse(text).map((row) => ({ ...row, at: entries.findIndex((e) => e.name === row.indicator) }));
  const isOurs = (row) =>
    byId.has(row.unit_id) && row.at >= 0 && (row.code === null || choiceOf(row.at, row.code)) && (row.packet_id ?? packet.id) === packet.id;
  if (rows.length !== units.length * entries.length || !rows.every(isOurs)) throw new RangeError();
  const codes = [];
  const notes = [];
  for (const row of rows) {
    const unit = byId.get(row.unit_id);
    storage.reread(unit.id);
    codes.push(merge(unit, fieldOf(row.at), loadedAnswer(row.code, row.revision)));
    if (row.at === 0) notes.push(merge(unit, NOTE, loadedAnswer(String(row.notes ?? ""), row.notes_revision)));
  }
  const count = (outcomes, outcome) => outcomes.filter((each) => each === outcome).length;
  return {
    codes: count(codes, "taken"),
    notes: count(notes, "taken"),
    older: count([...codes, ...notes], "older"),
    joined: count(notes, "joined"),
  };
}
