"""Merging workbooks and other tables, which have no revisions and so are old or new as a whole."""

from collections.abc import Sequence
from dataclasses import replace

from coders.study.matching import Matched
from coders.study.merging.merge import Merge, Offer
from coders.study.model import Answer

_WHICH = "Import the older file first, alone. If they are two coders', import each with its own --coder NAME."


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
