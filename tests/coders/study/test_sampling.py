from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import calibrant
from calibrant import InputError
from coders.study.probabilities import allocate, draw_sample


def test_allocation_is_proportional_and_reaches_every_stratum():
    sizes = {"a": 60, "b": 30, "c": 10}
    assert allocate(20, sizes, sizes, seed=0) == {"a": 12, "b": 6, "c": 2}
    assert allocate(4, {"a": 1000, "b": 1}, {"a": 1000, "b": 1}, seed=0) == {"a": 3, "b": 1}
    assert allocate(10, {"a": 90, "b": 3}, {"a": 90, "b": 900}, seed=0) == {"a": 7, "b": 3}


def test_probabilities_are_the_real_chances_and_weights_remove_the_bias():
    ids = [f"c{number}" for number in range(60)]
    strata = {name: "north" if number < 45 else "south" for number, name in enumerate(ids)}
    likely = set(ids[::6])
    value = {
        name: 4.0 * (name in likely) + (strata[name] == "south") + at % 4 / 4 for at, name in enumerate(ids)
    }
    runs, drawn, sealed, stated = 1000, Counter(), Counter(), {}
    weighted, unsealed, plain = [], [], []
    for seed in range(runs):
        groups = dict(zip(ids, ids, strict=True))
        sample, _ = draw_sample(groups, 16, seed=seed, seal=0.25, strata=strata, likely=likely, oversample=4)
        drawn.update(found.id for found in sample)
        sealed.update(found.id for found in sample if found.sealed)
        stated |= {found.id: found.probability for found in sample}
        weighted.append(sum(value[found.id] / found.probability for found in sample) / 60)
        unsealed.append(sum(value[f.id] / (0.75 * f.probability) for f in sample if not f.sealed) / 60)
        plain.append(np.mean([value[found.id] for found in sample]))
    truth = np.mean(list(value.values()))
    for name in ids:
        for count, chance in ((drawn[name], stated[name]), (sealed[name], stated[name] / 4)):
            assert abs(count / runs - chance) <= 4 * np.sqrt(chance * (1 - chance) / runs)
    for estimates in (weighted, unsealed):
        assert abs(np.mean(estimates) - truth) < 3 * np.std(estimates) / np.sqrt(runs)
    assert np.mean(plain) > truth + 0.8


def test_the_draw_depends_on_the_seed_and_not_on_the_order():
    groups = {f"c{number}": f"g{number // 3}" for number in range(30)}
    first = draw_sample(groups, 12, seed=1, seal=0.3)
    assert draw_sample(dict(reversed(groups.items())), 12, seed=1, seal=0.3) == first
    assert draw_sample(groups, 12, seed=2, seal=0.3) != first


def test_groups_are_sealed_whole():
    sample, _ = draw_sample({f"c{n}": f"g{n // 3}" for n in range(30)}, 30, seed=0, seal=0.3)
    sealed = {found.group_id for found in sample if found.sealed}
    assert len(sealed) == 3
    assert all(found.sealed == (found.group_id in sealed) for found in sample)


def test_enrichment_favours_what_the_instrument_flags(world):
    result = world.start(40, conversations=10, enrich="scorn", oversample=3, seal=0)
    scornful = {unit.split("/")[0] for (unit, name), code in world.truth.items() if name == "scorn" and code}
    likely, other = result.strata
    assert (likely.population, other.population) == (len(scornful), 40 - len(scornful))
    assert likely.probability > 2 * other.probability
    assert all((found.id in scornful) == (found.stratum == "likely") for found in result.conversations)


def test_strata_come_from_a_table_however_it_is_typed(world):
    rows = [f"talk{n:02}.txt;{['North', 'ｎorth. ', 'South'][n % 3]};{n}" for n in range(12)]
    table = world.write("sites.csv", "Sessions", "File;Site;Week", *rows)
    result = world.start(conversations=6, strata=table, by="site")
    assert [(s.name, s.population, s.drawn, s.probability) for s in result.strata] == [
        ("north", 8, 4, 0.5),
        ("south", 4, 2, 0.5),
    ]


def test_bad_requests_are_refused_together_and_write_nothing(world):
    with pytest.raises(InputError) as refused:
        world.start(seal=2, segments=2, enrich="scron", by="site")
    assert len(refused.value.problems) == 4
    assert "Did you mean 'scorn'" in str(refused.value)
    with pytest.raises(InputError, match="13 conversations were asked for, but 12"):
        world.start(conversations=13)
    with pytest.raises(InputError, match="no row for 'talk01'"):
        world.start(strata=world.write("sites.csv", "conversation,site", "talk00,north"))
    assert not world.study.exists()


def test_a_sample_reads_texts_as_score_does_but_keeps_the_names_that_packets_mask(world, cli):
    table = world.write("t.csv", "conversation,col_a,col_b", "c,Ida,Thanks a lot.", "c,Mo,Well then.")
    with pytest.raises(InputError, match="takes no pseudonyms"):
        world.start_with(table, pseudonyms=True)
    done = cli("study", "sample", world.study, table, "--column", "speaker=col_a", "--column", "text=col_b")
    assert done.status == 0, done.err
    assert list(world.open().sampled_units) == ["c/Ida", "c/Mo"]


def test_a_study_is_never_replaced(world):
    world.start()
    with pytest.raises(InputError, match="already a study"):
        world.start(seed=1)


def test_thirds_are_the_scorers_units(world):
    world.start(3, segments=3)
    scored = calibrant.score(world.folder / "talk", rubric=world.rubric, segments=3)
    assert set(world.open().sampled_units) == {unit.unit_id for unit in scored.units}
    assert "talk00/Ida_control/closing" in world.open().sampled_units


@pytest.mark.parametrize(
    ("zeros", "cuts"), [(None, [-1.1, -0.3, 0.5, 1.3]), (0.85, [1.036, 1.476, 1.881, 2.326])]
)
def test_a_planned_sample_gives_the_wanted_width(zeros, cuts):
    """Against the spread of QWK over repeated studies of the planned size, by brute force."""
    random, correlation = np.random.default_rng(1), 0.7

    def rated(conversations):
        shape = (conversations, 4)
        trait, own = (
            0.3**0.5 * random.normal(size=(conversations, 1)) + 0.7**0.5 * random.normal(size=shape)
            for _ in "ab"
        )
        noises = (own, random.normal(size=shape))
        return [
            np.digitize(correlation**0.5 * trait + (1 - correlation) ** 0.5 * n, cuts).ravel() for n in noises
        ]

    def qwk(a, b):
        return 2 * np.cov(a, b, bias=True)[0, 1] / (a.var() + b.var() + (a.mean() - b.mean()) ** 2)

    agreement = cohen_kappa_score(*rated(20_000), weights="quadratic")
    plan = calibrant.plan_study(0.15, agreement=agreement, zeros=zeros, seal=0)
    low, high = np.percentile([qwk(*rated(plan.needed.conversations)) for _ in range(1500)], [2.5, 97.5])
    assert high - low == pytest.approx(0.15, rel=0.08)


def test_the_seal_comes_on_top_of_the_plan():
    open_, sealed = (calibrant.plan_study(0.2, seal=share).needed for share in (0, 0.25))
    assert sealed.conversations - sealed.sealed_conversations == open_.conversations
    assert sealed.sealed_conversations == round(sealed.conversations / 4)
    with pytest.raises(InputError, match="--width is 0"):
        calibrant.plan_study(0)
