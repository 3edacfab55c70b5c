"""Which answers stand, when files differ from each other or from the study's record.

The page's downloads merge answer by answer, as `answers.js` does in the page. Clocks cannot say which answer
is newer, since two computers may both have changed one. So a revision counts an answer's edits in each
sitting. An answer follows from another when it has all of that one's edits. When neither follows from the
other, they were given apart. Workbooks and other tables have no revisions, and are old or new as a whole.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from coders.study.matching import Matched
from coders.study.model import Answer, Slot, grouped
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.prose import counted, listed

Revision = Mapping[str, int]
_APART = (
    "Each was given without the other in view. Ask the coder to load both files in the page and choose, or"
)
_WHICH = "Import the older file first, alone. If they are two coders', import each with its own --coder NAME."


class Offer(NamedTuple):
    answer: Answer
    place: str


@dataclass
class Merge:
    """`force` goes back to older answers. `latest` says that the files are newer than the record."""

    study: Study
    force: bool
    latest: bool
    standing: dict[Slot, Offer] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    #: By file, the codes on record that it leaves blank, with no sign that the coder withdrew them.
    blanks: dict[str, list[Slot]] = field(default_factory=lambda: defaultdict(list))

    def known(self, slot: Slot) -> Answer | None:
        return self.standing[slot].answer if slot in self.standing else self.study.answers.get(slot)

    def conflict(self, one: Offer, other: Offer, remedy: str) -> None:
        slot = one.answer.slot
        self.conflicts.append(
            f"{one.place} and {other.place}: {slot.coder} gives {slot.indicator} of {slot.unit_id} two "
            f"codes, {one.answer.said} and {other.answer.said}. {remedy}"
        )

    def finish(self) -> dict[Slot, Answer]:
        if self.conflicts:
            raise InputError(self.conflicts)
        self.warnings += [
            f"{file} lacks some codes that are on record ({len(slots):,}), and they still count: "
            f"{listed(sorted({slot.unit_id for slot in slots}))}. If the coder withdrew them, import it with "
            "--latest. If it is an unfinished earlier copy, import the finished one again with --force."
            for file, slots in self.blanks.items()
        ]
        return {slot: offer.answer for slot, offer in self.standing.items()}


def merge_downloads(merge: Merge, files: Sequence[Matched]) -> None:
    offers, passed_over = defaultdict(list), Counter[str]()
    for file in files:
        for slot, answer in file.answers.items():
            offers[slot].append(Offer(answer, file.places[slot]))
    recorded = grouped(merge.study.history, lambda answer: answer.slot)
    for slot, own in offers.items():
        known, first = merge.known(slot), own[0]
        given = [offer for offer in own if offer.answer.revision or not offer.answer.blank]
        outdated = [] if merge.force else [o for o in given if _is_outdated(o.answer, recorded.get(slot, []))]
        passed_over.update(o.answer.file for o in outdated if known and o.answer.said != known.said)
        newest = _newest_code(merge, [offer for offer in given if offer not in outdated], known)
        answer, place = newest or Offer(first.answer.with_code_of(known or first.answer), first.place)
        note, note_revision = _newest_note([offer.answer for offer in own], known)
        merge.standing[slot] = Offer(replace(answer, note=note, note_revision=note_revision), place)
    merge.warnings += [
        f"{file}: passed over, as the coder changed them later: {counted(count, 'code')}. --force goes back."
        for file, count in passed_over.items()
    ]


def _is_outdated(answer: Answer, recorded: Sequence[Answer]) -> bool:
    """At the record's own revision, a code that was never recorded is someone's edit of the file."""
    if recorded and answer.revision == recorded[-1].revision:
        return any((known.said, known.revision) == (answer.said, answer.revision) for known in recorded)
    return bool(recorded) and _covers(recorded[-1].revision, answer.revision)


def _newest_code(merge: Merge, offers: Sequence[Offer], known: Answer | None) -> Offer | None:
    """None if the record stands."""
    revisions = [offer.answer.revision for offer in offers]
    newest = [offer for offer in offers if not _is_superseded(offer.answer.revision, revisions)]
    if not newest:
        return None
    (answer, place), revision = newest[0], _joined(revisions)
    if rival := next((other for other in newest if other.answer.said != answer.said), None):
        merge.conflict(
            newest[0], rival, f"{_APART} import one, and then the one that is right with --latest."
        )
    elif known and known.said != answer.said and not (merge.force or merge.latest):
        if not _covers(revision, known.revision):
            remedy = f"{_APART}, if {answer.file} is right, import it with --latest."
            merge.conflict(newest[0], Offer(known, f"{known.file} (on record)"), remedy)
        elif answer.blank and not known.revision:
            # The code came from a table, perhaps after the page was cleared.
            merge.blanks[answer.file].append(answer.slot)
            return None
    return Offer(replace(answer, revision=_joined([revision, known.revision if known else {}])), place)


def _newest_note(answers: Sequence[Answer], known: Answer | None) -> tuple[str, Revision]:
    """Notes that were written apart are all kept."""
    notes = [(answer.note, answer.note_revision) for answer in answers]
    if known:
        later = [(text, revision) for text, revision in notes if not _covers(known.note_revision, revision)]
        notes = [(known.note, known.note_revision), *later]
    revisions = [revision for _, revision in notes]
    texts = dict.fromkeys(text for text, revision in notes if not _is_superseded(revision, revisions))
    whole = (text for text in texts if not any(text != other and text in other for other in texts))
    return "\n".join(whole), _joined(revisions)


def _covers(later: Revision, earlier: Revision) -> bool:
    return all(later.get(sitting, 0) >= edits for sitting, edits in earlier.items())


def _is_superseded(revision: Revision, others: Sequence[Revision]) -> bool:
    return any(other != revision and _covers(other, revision) for other in others)


def _joined(revisions: Sequence[Revision]) -> Revision:
    sittings = sorted({sitting for revision in revisions for sitting in revision})
    return {sitting: max(revision.get(sitting, 0) for revision in revisions) for sitting in sittings}


def merge_tables(merge: Merge, files: Sequence[Matched]) -> None:
    """After the downloads. Files that bring nothing new give way, and two that both do must agree."""
    record = merge.study.answers
    seen = {(answer.slot, answer.said, note) for answer in merge.study.history for note in (answer.note, "")}
    changes = {
        s: o for s, o in merge.standing.items() if not o.answer.blank and _differs(o.answer, record.get(s))
    }
    spoken_for, current = {slot for slot, offer in merge.standing.items() if offer.answer.revision}, []
    for file in files:
        is_news = any(_differs(_upon(new, record.get(s)), record.get(s)) for s, new in file.answers.items())
        is_known = all((slot, new.said, new.note) in seen for slot, new in file.answers.items())
        if is_news and is_known and not (merge.force or merge.latest):
            merge.warnings.append(
                f"{file.name} was passed over: its codes were corrected since. If the coder went back to "
                "them, import it with --latest."
            )
            continue
        current.append(file)
        for slot, answer in file.answers.items() if is_news else ():
            offer = Offer(answer, file.places[slot])
            if not answer.blank and changes.setdefault(slot, offer).answer.said != answer.said:
                merge.conflict(changes[slot], offer, _WHICH)
            merge.standing[slot] = offer._replace(answer=_upon(answer, merge.known(slot)))
    spoken_for |= {slot for file in current for slot in file.codes}
    for file in current:
        for slot in sorted(file.omitted.keys() - spoken_for):
            if merge.latest:
                withdrawn = replace(_upon(file.omitted[slot], merge.known(slot)), code=None, blank=True)
                merge.standing[slot] = Offer(withdrawn, file.name)
            else:
                merge.blanks[file.name].append(slot)


def _upon(answer: Answer, known: Answer | None) -> Answer:
    """A table's answer in the place of a known one. Its blanks erase nothing."""
    if known is None:
        return answer
    noted = replace(answer, note=answer.note or known.note, note_revision=known.note_revision)
    return noted.with_code_of(known) if answer.blank else replace(noted, revision=known.revision)


def _differs(answer: Answer, known: Answer | None) -> bool:
    return known is None or (answer.said, answer.note) != (known.said, known.note)
