"""The study's codes and texts as the two tables of a frozen reference set."""

from collections import Counter
from collections.abc import Iterator, Mapping

from coders.study.model import Code, Resolution, code_text
from coders.study.store import Study
from instrument.files.csv_output import csv_text

CODES, TURNS = "codes.csv", "turns.csv"
_CODE_COLUMNS = (
    "unit_id", "conversation", "speaker", "segment", "group_id", "coder", "indicator", "code", "occasion",
    "batch", "adjudicated", "note", "inclusion_probability", "sealed", "stratum", "coded_by",
    "codebook_version", "text",
)  # fmt: skip


def sample_codes(study: Study) -> list[Code]:
    """Independent codes and their repeats. Gold was not drawn with the sample, so it has no place here."""
    return [
        code
        for slot, code in sorted(study.codes.items())
        if slot.unit_id in study.sampled_units and slot._replace(occasion=1) in study.codes
    ]


def coded_sources(study: Study) -> set[str]:
    return {study.sampled_units[code.unit_id].id for code in sample_codes(study)}


def reference_files(study: Study, coded_by: Mapping[str, str]) -> dict[str, str]:
    """`coded_by` says of each coder and adjudicator whether they are `people` or a `model`."""
    rows = list(_code_rows(study, coded_by))
    header = [name for name in _CODE_COLUMNS if any(row.get(name) not in (None, "") for row in rows)]
    files = {CODES: csv_text(header, ([row.get(name) for name in header] for row in rows))}
    coded = coded_sources(study)
    parts = [
        (text, part) for text in study.texts if text.id in coded and not text.is_text for part in text.parts
    ]
    if parts:
        width = 5 if any(part.segment for _, part in parts) else 4
        turns = (
            (text.id, text.group_id, *turn, part.segment)[:width]
            for text, part in parts
            for turn in part.turns
        )
        files[TURNS] = csv_text(("conversation_id", "group_id", "speaker", "text", "segment")[:width], turns)
    return files


def _code_rows(study: Study, coded_by: Mapping[str, str]) -> Iterator[dict[str, object]]:
    probability = _probabilities(study)
    codebooks = {item.slot("")[:3]: item.codebook for item in study.items}
    resolutions = [found for _, found in sorted(study.resolved.items())]
    records: list[Code | Resolution] = [*sample_codes(study), *resolutions]
    for record in records:
        own: dict[str, object]
        if isinstance(record, Resolution):
            own = {"coder": record.by, "occasion": 1, "adjudicated": "yes", "note": record.reason}
        else:
            own = {
                "coder": record.coder,
                "occasion": record.occasion,
                "adjudicated": "no",
                "note": record.note,
            }
            own |= {
                "batch": record.batch,
                "codebook_version": codebooks.get(record.slot[:3], study.codebook.version),
            }
        drawn = study.sampled_units[record.unit_id]
        yield (
            own
            | _unit_cells(study, record.unit_id)
            | {
                "indicator": record.indicator,
                "code": code_text(record.code),
                "inclusion_probability": probability[drawn.stratum],
                "sealed": "yes" if drawn.sealed else "no",
                "stratum": drawn.stratum if len(study.design.strata) > 1 else None,
                "coded_by": coded_by[str(own["coder"])],
            }
        )


def _unit_cells(study: Study, unit_id: str) -> dict[str, object]:
    unit, passage = study.units[unit_id], study.passage_of[unit_id]
    cells: dict[str, object] = {"segment": unit.segment, "group_id": unit.group_id}
    if passage.is_text:
        return cells | {"unit_id": passage.source, "text": passage.turns[0][1]}
    named = {"conversation": unit.conversation, "speaker": unit.speaker}
    return cells | named | ({} if unit.speaker else {"unit_id": unit_id})


def _probabilities(study: Study) -> dict[str, float]:
    """Coded over population. Work goes out in random order, so a study cut short is a smaller sample."""
    coded = Counter(study.drawn[source].stratum for source in coded_sources(study))
    return {stratum.name: coded[stratum.name] / stratum.population for stratum in study.design.strata}
