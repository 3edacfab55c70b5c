"""The handled and open cases of fixtures/calibration.json. A change of status either way is a failure."""

import json
import re
from pathlib import Path

import pytest

from instrument.rubric import built_in_versions, load_rubric
from instrument.rubric.catalog import version_key
from instrument.scoring import passage_conversation, score_conversations

LISTED = json.loads((Path(__file__).parents[3] / "fixtures/calibration.json").read_text(encoding="utf-8"))
VERSIONS = built_in_versions("dialogue")
HOLDS = {
    "fires": lambda raw: raw > 0,
    "silent": lambda raw: raw == 0,
    "higher": lambda first, second: first > second,
    "same": lambda first, second: first == second,
}


def name_of(group):
    return f"{group['indicator']}-{group['expect']}-{group.get('since', 'open')}"


def passages_of(group):
    paired = group["expect"] in ("higher", "same")
    return [passage for case in group["cases"] for passage in (case if paired else [case])]


def raw_scores(passages, indicator, version):
    conversations = [passage_conversation(passage, str(n)) for n, passage in enumerate(passages)]
    scores = score_conversations(conversations, load_rubric(f"dialogue@{version}"))
    return scores.raw[:, scores.indicators.index(indicator)]


def cases_that(group, version, *, hold):
    raw = raw_scores(passages_of(group), group["indicator"], version).reshape(len(group["cases"]), -1)
    indicator = load_rubric(f"dialogue@{version}").indicators[group["indicator"]]
    if indicator.scorecard and group["expect"] in ("fires", "silent"):
        # Every text has some points. A case that an earlier version found may stay as faint as it was there.
        is_old = group["expect"] == "fires" and group.get("since", version) != version
        raw = raw * (raw >= indicator.cuts[0] * (0.3 if is_old else 1))
    return [
        case for case, own in zip(group["cases"], raw, strict=True) if HOLDS[group["expect"]](*own) == hold
    ]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("group", LISTED["handled"], ids=name_of)
def test_handled_cases_hold_from_their_version_on(group, version):
    handled = version_key(version) >= version_key(group["since"])
    assert cases_that(group, version, hold=not handled) == []


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("group", LISTED["open"], ids=name_of)
def test_open_cases_still_fail(group, version):
    assert cases_that(group, version, hold=True) == [], "Mended: move the case to `handled`."


def hesitant(text):
    return re.sub(r"^(\S+ )(\S+ )", r"\1um \2[coughs] uh ", text)


def curly(text):
    return re.sub(r"(?<=\w)'(?=\w)", "’", text)


def spaced(text):
    return text.replace(" ", " \u00a0\n")


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("respell", [hesitant, curly, spaced, str.upper])
def test_how_a_case_was_transcribed_does_not_move_its_score(respell, version):
    for group in LISTED["handled"]:
        if group["expect"] in ("fires", "silent"):
            texts = [case for case in group["cases"] if isinstance(case, str)]
            plain, respelled = (
                dict(zip(texts, raw_scores(own, group["indicator"], version), strict=True)) if texts else {}
                for own in (texts, map(respell, texts))
            )
            assert respelled == plain
