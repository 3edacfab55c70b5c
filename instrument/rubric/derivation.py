"""A derived rubric's tables: laid over those that it extends, and worked out from them.

A place is written as in messages and in `rubric diff`: `indicators.contempt.markers[insult].weight`.
"""

from typing import Any

from instrument.files.errors import InputError

#: In a list, this stands for the inherited entries.
INHERITED = "..."

Tables = dict[str, Any]


def completed(inherited: Tables, stated: Tables) -> Tables:
    """Take away the places that `stated` lists under `remove`, then lay the rest of it over what is left."""
    stated = dict(stated)
    places = stated.pop("remove", [])
    if not isinstance(places, list) or not all(isinstance(place, str) for place in places):
        raise InputError('remove: it should be a list of places, such as ["indicators.contempt"]')
    unmet = set(places)
    kept = _without(inherited, unmet, "")
    if unmet:
        raise InputError(
            f"remove: nothing is inherited at {place!r}, or what holds it is removed too; write a place as "
            "indicators.NAME, indicators.NAME.markers[NAME] or TABLE.KEY"
            for place in sorted(unmet)
        )
    return dict(_overlaid(kept, stated, ""))


def differences(inherited: Tables, complete: Tables) -> Tables:
    """What a derived rubric must state. It cannot state a new order of inherited indicators."""
    removed: list[str] = []
    stated: Tables = _changed(inherited, complete, removed, "")
    return ({"remove": removed} if removed else {}) | stated


def _without(value: Any, unmet: set[str], place: str) -> Any:
    """Each place is struck from `unmet` as it is found."""
    if _holds_markers(place):
        value = _by_name(value)
    if not isinstance(value, dict):
        return value
    places = {key: _inner(place, key) for key in value}
    kept = {key: _without(value[key], unmet, inner) for key, inner in places.items() if inner not in unmet}
    unmet.difference_update(places.values())
    return list(kept.values()) if _holds_markers(place) else kept


def _overlaid(old: Any, new: Any, place: str) -> Any:
    if isinstance(new, dict):
        old = old if isinstance(old, dict) else {}
        return old | {key: _overlaid(old.get(key), item, _inner(place, key)) for key, item in new.items()}
    if not isinstance(new, list):
        return new
    if _holds_markers(place) and all(isinstance(marker, dict) for marker in new):
        return _overlaid_markers(_by_name(old or []), new, place)
    if INHERITED not in new:
        return new
    if not isinstance(old, list):
        raise InputError(f"{place}: there is no list to inherit; check the names, or remove {INHERITED!r}")
    return [entry for item in new for entry in (old if item == INHERITED else [item])]


def _overlaid_markers(old: dict[str, Tables], new: list[Tables], place: str) -> list[Tables]:
    """Inherited markers keep their order and new ones follow, unless every marker is named."""
    names = [str(marker.get("name")) for marker in new]
    named = [
        (n, _overlaid(old.get(n), marker, _inner(place, n))) for n, marker in zip(names, new, strict=True)
    ]
    if unnamed := [(name, marker) for name, marker in old.items() if name not in names]:
        rank = {name: number for number, name in enumerate(old)}
        named = sorted(named + unnamed, key=lambda pair: rank.get(pair[0], len(rank)))
    return [marker for _, marker in named]


def _changed(old: Any, new: Any, removed: list[str], place: str) -> Any:
    if _holds_markers(place) and old:
        old, new = _by_name(old), _by_name(new)
    if isinstance(old, list) and isinstance(new, list) and old and new[: len(old)] == old:
        return [INHERITED, *new[len(old) :]]
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    removed += [_inner(place, key) for key in old if key not in new]
    stated = {
        key: _changed(old.get(key), item, removed, _inner(place, key))
        for key, item in new.items()
        if item != old.get(key)
    }
    # A table that only lost keys needs no heading.
    stated = {key: item for key, item in stated.items() if item or item == new[key]}
    if not _holds_markers(place):
        return stated
    in_order = list(new) == [name for name in old | new if name in new]
    return [{"name": name} | stated.get(name, {}) for name in (stated if in_order else new)]


def _holds_markers(place: str) -> bool:
    return place.startswith("indicators.") and place.endswith(".markers") and place != "indicators.markers"


def _inner(place: str, key: str) -> str:
    return f"{place}[{key}]" if _holds_markers(place) else f"{place}.{key}".removeprefix(".")


def _by_name(markers: list[Tables]) -> dict[str, Tables]:
    return {marker["name"]: marker for marker in markers}
