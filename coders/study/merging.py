"""Which answers stand, when files differ from each other or from the study's record.

The page's downloads merge answer by answer, as `answers.js` does in the page. Clocks cannot say which answer
is newer, since two computers may both have changed one. So a revision counts an answer's edits in each
sitting. An answer follows from another when it has all of that one's edits. When neither follows from the
other, they were given apart. Workbooks and other tables have no revisions, and are old or new as a whole.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from coders.study.arguments import refuse
from coders.study.model import Answer, Slot, grouped
from coders.study.returned import Returned
from coders.study.store import Study
from instrument.prose import counted, listed

Revision = Mapping[str, int]
_APART = "Each was given without the other in view. Ask the coder to load both files in the page and choose,"
_WHICH = "Import the older file first, alone. If they are two coders', import each with its own --coder NAME."


class Merge:
    """`force` goes back to older answers. `latest` says that the files are newer than the record."""

    def __init__(self, study: Study, files: Sequence[Returned], *, force: bool, latest: bool) -> None:
        self.study, self.force, self.latest = study, force, latest
        #: What now stands in each slot that the files speak of.
        self.merged: dict[Slot, Answer] = {}
        self.warnings: list[str] = []
        self._conflicts: list[str] = []
        #: By file, the codes on record that it leaves blank, with no sign that the coder withdrew them.
        self._lacking: dict[str, list[Slot]] = defaultdict(list)
        self._downloads([file for file in files if file.has_revisions])
        self._tables([file for file in files if not file.has_revisions])
        refuse(self._conflicts)
        self.warnings += [
            f"{file} lacks some codes that are on record ({len(slots):,}), and they still count: "
            f"{listed(sorted({slot.unit_id for slot in slots}))}. If the coder withdrew them, import it with "
            "--latest. If it is an unfinished earlier copy, import the finished one again with --force."
            for file, slots in self._lacking.items()
        ]

    def _downloads(self, files: Sequence[Returned]) -> None:
        recorded, passed_over = grouped(self.study.history, lambda answer: answer.slot), Counter[str]()
        offered = grouped((answer for file in files for answer in file.answers.values()), lambda a: a.slot)
        for slot, offers in offered.items():
            known = self.study.answers.get(slot)
            given = [offer for offer in offers if offer.revision or not offer.blank]
            outdated = [o for o in given if known and not self.force and _is_outdated(o, recorded[slot])]
            passed_over.update(offer.file for offer in outdated if known and offer.said != known.said)
            newest = self._newest_code([offer for offer in given if offer not in outdated], known)
            answer = newest or offers[0].with_code_of(known or offers[0])
            self.merged[slot] = _with_newest_note(answer, offers, known)
        for file, count in passed_over.items():
            which = f"as the coder changed them later: {counted(count, 'code')}"
            self.warnings.append(f"{file}: passed over, {which}. --force goes back.")

    def _newest_code(self, offers: Sequence[Answer], known: Answer | None) -> Answer | None:
        """None if the record stands."""
        if not offers:
            return None
        revisions = [offer.revision for offer in offers]
        answer, *others = (offer for offer in offers if not _is_superseded(offer.revision, revisions))
        if rival := next((other for other in others if other.said != answer.said), None):
            remedy = f"{_APART} or import one, and then the one that is right with --latest."
            self._conflict(answer, rival, remedy)
        elif known and known.said != answer.said and not (self.force or self.latest):
            if not _covers(_joined(revisions), known.revision):
                remedy = f"{_APART} or, if {answer.file} is right, import it with --latest."
                self._conflict(answer, known, remedy)
            elif answer.blank and not known.revision:
                # The code came from a table, perhaps after the page was cleared.
                self._lacking[answer.file].append(answer.slot)
                return None
        return replace(answer, revision=_joined([*revisions, known.revision if known else {}]))

    def _tables(self, files: Sequence[Returned]) -> None:
        """After the downloads. Files that bring nothing new give way, and two that both do must agree."""
        record = self.study.answers
        seen = {(old.slot, old.said, note) for old in self.study.history for note in (old.note, "")}
        changes = {s: new for s, new in self.merged.items() if not new.blank and _is_news(new, record.get(s))}
        spoken_for, current = {slot for slot, answer in self.merged.items() if answer.revision}, []
        for file in files:
            is_news = any(_is_news(_upon(a, record.get(s)), record.get(s)) for s, a in file.answers.items())
            is_known = all((slot, new.said, new.note) in seen for slot, new in file.answers.items())
            if is_news and is_known and not (self.force or self.latest):
                self.warnings.append(
                    f"{file.name} was passed over: its codes were corrected since. If the coder went back to "
                    "them, import it with --latest."
                )
                continue
            current.append(file)
            spoken_for |= file.coded
            for slot, answer in file.answers.items() if is_news else ():
                if not answer.blank and changes.setdefault(slot, answer).said != answer.said:
                    self._conflict(changes[slot], answer, _WHICH)
                self.merged[slot] = _upon(answer, self.merged.get(slot) or record.get(slot))
        unmet = {slot for slot, answer in record.items() if not answer.blank} - spoken_for
        for file in current:
            for slot in unmet.intersection(file.asked):
                if self.latest:
                    known = replace(record[slot], imported=self.study.imports + 1, file=file.name)
                    self.merged[slot] = replace(_upon(known, self.merged.get(slot)), code=None, blank=True)
                else:
                    self._lacking[file.name].append(slot)

    def _conflict(self, one: Answer, other: Answer, remedy: str) -> None:
        self._conflicts.append(
            f"{one.place} and {other.place or f'{other.file} (on record)'}: {one.coder} gives "
            f"{one.indicator} of {one.unit_id} two codes, {one.said} and {other.said}. {remedy}"
        )


def _is_outdated(answer: Answer, recorded: Sequence[Answer]) -> bool:
    """At the record's own revision, a code that was never recorded is someone's edit of the file."""
    if answer.revision == recorded[-1].revision:
        return any((known.said, known.revision) == (answer.said, answer.revision) for known in recorded)
    return _covers(recorded[-1].revision, answer.revision)


def _with_newest_note(answer: Answer, offers: Sequence[Answer], known: Answer | None) -> Answer:
    """Notes that were written apart are all kept."""
    if known:
        offers = [known, *(one for one in offers if not _covers(known.note_revision, one.note_revision))]
    revisions = [one.note_revision for one in offers]
    texts = dict.fromkeys(one.note for one in offers if not _is_superseded(one.note_revision, revisions))
    whole = (text for text in texts if not any(text != other and text in other for other in texts))
    return replace(answer, note="\n".join(whole), note_revision=_joined(revisions))


def _covers(later: Revision, earlier: Revision) -> bool:
    return all(later.get(sitting, 0) >= edits for sitting, edits in earlier.items())


def _is_superseded(revision: Revision, others: Sequence[Revision]) -> bool:
    return any(other != revision and _covers(other, revision) for other in others)


def _joined(revisions: Sequence[Revision]) -> Revision:
    sittings = sorted({sitting for revision in revisions for sitting in revision})
    return {sitting: max(revision.get(sitting, 0) for revision in revisions) for sitting in sittings}


def _upon(answer: Answer, known: Answer | None) -> Answer:
    """A table's answer in the place of a known one. Its blanks erase nothing."""
    if known is None:
        return answer
    noted = replace(answer, note=answer.note or known.note, note_revision=known.note_revision)
    return noted.with_code_of(known) if answer.blank else replace(noted, revision=known.revision)


def _is_news(answer: Answer, known: Answer | None) -> bool:
    return known is None or (answer.said, answer.note) != (known.said, known.note)
