"""Qualification and drift."""

import random

import pytest

import calibrant
from calibrant import InputError
from calibrant.reports import drift as drift_report


@pytest.fixture
def trainee(world):
    """Of 12 units, dee has warmth right in ten, is one level off in one, and cannot rate the last."""
    world.start()
    world.add_gold(8, training=1)
    calibrant.assign_coders(world.study, "dee", training=True, conversations=4)
    near, last = world.items("dee")[-2:]

    def code(item, name):
        true = world.true_code(item, name)
        return {(near, "warmth"): true + 1 if true < 4 else 3, (last, "warmth"): "cannot rate"}.get(
            (item, name), true
        )

    calibrant.import_codes(world.study, world.returned("dee", code=code))
    return world


def test_a_trainee_is_scored_on_each_indicator(trainee):
    result = calibrant.qualify_coder(
        trainee.study, "Dee", exact=0.8, adjacent=0.95, out=trainee.folder / "dee.html"
    )
    warmth, scorn = result.indicators.values()
    assert (warmth.units, warmth.large_misses, warmth.passed, scorn.passed, result.passed) == (
        12,
        1,
        False,
        True,
        False,
    )
    assert (warmth.exact.estimate, warmth.adjacent.estimate) == pytest.approx((10 / 12, 11 / 12))
    assert abs(warmth.bias.estimate) == pytest.approx(1 / 11)
    assert [miss.item for miss in result.misses] == [item.id for item in trainee.items("dee")[-2:]]
    page = (trainee.folder / "dee.html").read_text(encoding="utf-8")
    assert f"Counted {result.misses[0].gold} &lt;b&gt;of them" in page
    assert page.count("The gold is") == 2
    assert calibrant.qualify_coder(trainee.study, "dee").passed
    assert not calibrant.qualify_coder(trainee.study, "dee", most_large_misses=0).passed


def test_no_attempt_is_recorded_if_its_feedback_would_replace_a_file(trainee):
    with pytest.raises(InputError, match="--force"):
        calibrant.qualify_coder(trainee.study, "dee", out=trainee.write("dee.html", "Mine"))
    assert trainee.open().attempts == ()


def test_copying_the_feedback_does_not_qualify_anyone(trainee):
    calibrant.qualify_coder(trainee.study, "dee", exact=1)
    calibrant.import_codes(trainee.study, trainee.returned("dee"))
    assert not calibrant.qualify_coder(trainee.study, "dee", exact=1).passed
    calibrant.assign_coders(trainee.study, "dee", training=True)
    first, second = ({item.unit_id for item in trainee.items("dee", f"training-{n}")} for n in (1, 2))
    assert len(second) == 12
    assert not first & second
    with pytest.raises(InputError, match="24 codes of dee's packet training-2 have not come back"):
        calibrant.qualify_coder(trainee.study, "dee")
    calibrant.import_codes(trainee.study, trainee.returned("dee", "training-2"))
    assert calibrant.qualify_coder(trainee.study, "dee", exact=1).passed


def test_drift_is_measured_by_batch_and_flagged(world):
    world.start(24)
    world.add_gold(18, training=0)
    calibrant.assign_coders(world.study, ["ana", "ben"], batches=3, repeats=0.2, gold=0.6)
    noise = random.Random(0)

    def drifting(item, name):
        return world.true_code(item, name) + (item.batch - 1) * (name == "scorn")

    def steady(item, name):
        true = world.true_code(item, name)
        return true + noise.choice([-1, 0, 0, 1]) * (name == "warmth" and 0 < true < 4)

    calibrant.import_codes(
        world.study, [world.returned("ana", code=drifting), world.returned("ben", code=steady)]
    )
    result = calibrant.coder_drift(world.study)
    series = {(found.coder, found.against, found.indicator): found for found in result.series}
    for against in ("gold", "others"):
        assert [point.bias.estimate for point in series["ana", against, "scorn"].batches] == [0, 1, 2]
        assert series["ana", against, "scorn"].change.estimate == pytest.approx(2)
    assert [point.exact.estimate for point in series["ana", "gold", None].batches] == [1, 0.5, 0.5]
    assert series["ana", "self", "scorn"].bias.estimate >= 1
    assert {flag.coder for flag in result.flags} == {"ana"}
    assert "rose by 1.00 levels against the gold, from batch 1 to 3" in " ".join(
        f.message for f in result.flags
    )
    assert drift_report.build(result).html.count("<svg") == 2


def test_drift_needs_something_to_compare(assigned):
    calibrant.import_codes(assigned.study, assigned.returned("ana"))
    with pytest.raises(InputError, match="nothing to chart"):
        calibrant.coder_drift(assigned.study)


def test_without_gold_the_partners_of_a_drifting_coder_are_not_blamed(world):
    world.start(36)
    calibrant.assign_coders(world.study, ["ana", "ben", "cy"], batches=3, repeats=0)
    drifting = world.returned("ana", code=lambda item, _: item.batch)
    steady = [world.returned(coder, code=lambda *_: 1) for coder in ("ben", "cy")]
    calibrant.import_codes(world.study, [drifting, *steady])
    flags = calibrant.coder_drift(world.study).flags
    assert [(flag.coder, flag.kind, flag.size.estimate) for flag in flags] == [
        ("ana", "change", pytest.approx(2)),
        ("ana", "bias", pytest.approx(1)),
    ]
