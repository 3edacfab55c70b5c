"""Merging the page's downloads, answer by answer. `answers.js` does the same in the page.

Clocks cannot say which answer is newer, since two computers may both have changed one. So a revision counts
an answer's edits in each sitting. An answer follows from another when it has all of that one's edits. When
neither follows from the other, they were given apart.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from coders.study.matching import Matched
from coders.study.merging.merge import Merge, Offer
from coders.study.model import Answer
from instrument.prose import counted

Revision = Mapping[str, int]
_APART = (
    "Each was given without the other in view. Ask the coder to load both files in the page and choose, or"
)


def merge_downloads(merge: Merge, files: Sequence[Matched]) -> None:
    offers, recorded, passed_over = defaultdict(list), defaultdict(list), Counter[str]()
    for file in files:
        for slot, answer in file.answers.items():
            offers[slot].append(Offer(answer, file.places[slot]))
    for answer in merge.study.history:
        recorded[answer.slot].append(answer)
    for slot, own in offers.items():
        known, first = merge.known(slot), own[0]
        given = [offer for offer in own if offer.answer.revision or not offer.answer.blank]
        outdated = [] if merge.force else [o for o in given if _is_outdated(o.answer, recorded[slot])]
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
