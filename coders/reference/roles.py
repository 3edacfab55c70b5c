"""Which columns of a sheet name the unit, the coder and the indicator."""

from collections import Counter
from collections.abc import Mapping, Sequence

from coders.reference.names import ROLES, squashed, usual_role, without_range, words
from coders.reference.options import Settings, who_coded
from coders.reference.sheets import Sheet
from instrument.files.errors import InputError
from instrument.files.numbers import parse_number
from instrument.names import loose

Roles = dict[str, int]
_PERHAPS_A_SPEAKER = ("name", "subject", "subjectid", "target")


def find_roles(
    sheet: Sheet, roles: Mapping[str, Sequence[str]], given: Sequence[tuple[str, str]], free: Sequence[int]
) -> Roles:
    """Each role's column: the one that `--column` names, else the one with its most usual header."""
    positions = {role: at for role, header in given if role in roles for at in sheet.positions_of(header)[:1]}
    for titles in (dict(enumerate(sheet.header)), sheet.captions):
        keys = {at: squashed(titles[at]) for at in free if at in titles}
        for role, headers in roles.items():
            for key in map(squashed, headers):
                matches = [at for at in keys if keys[at] == key and at not in positions.values()]
                if len(matches) > 1 and role not in positions and role != "note":
                    raise InputError(
                        f'{sheet.name}: {len(matches)} columns are headed "{titles[matches[0]]}". '
                        "Rename or delete all but one."
                    )
                if matches:
                    positions.setdefault(role, matches[0])
    return positions


def roles_of(sheet: Sheet, settings: Settings, free: Sequence[int]) -> Roles:
    """Each role's column among the `free` ones."""
    given = {role for role, _ in settings.columns}
    free = [at for at in free if squashed(sheet.header[at]) not in settings.known]
    roles = _by_header(sheet, settings, free)
    if "indicator" not in roles and "code" in roles:
        # Long files call this column many things, "item" and "code" among them. Its values give it away.
        for at in free:
            counts = Counter(sheet.values(at).head(2000))
            known = sum(n for value, n in counts.items() if squashed(without_range(value)) in settings.known)
            if 2 * known > counts.total():
                roles = _by_header(sheet, settings, [other for other in free if other != at]) | {
                    "indicator": at
                }
                break
    if "coded_by" in roles and not all(map(who_coded, set(sheet.values(roles["coded_by"])))):
        roles = {"coder": roles.pop("coded_by"), **roles} if "coder" not in roles else roles
    questions = {
        at: text
        for at, text in sheet.captions.items()
        if at in free and not settings.names_an_indicator(text)
    }
    for role in ("coder", "conversation", "speaker"):
        asked = [at for at, text in questions.items() if role in words(text) and at not in roles.values()]
        if role not in roles and len(asked) == 1 and not any(map(parse_number, sheet.values(asked[0]))):
            roles[role] = asked[0]
    roles = {role: at for role, at in sheet.fallbacks.items() if at not in roles.values()} | roles
    if "coder" in roles and "coder" not in given and sheet.values(roles["coder"]).empty:
        # Coders who have a file each often leave this column empty.
        del roles["coder"]
    return _with_unit_key(sheet, roles, given, [at for at in free if at not in roles.values()])


def _by_header(sheet: Sheet, settings: Settings, free: Sequence[int]) -> Roles:
    """Headers that are a role's own come first, then the only one that has it among other words."""
    roles = find_roles(sheet, ROLES, settings.columns, free)
    for titles in (dict(enumerate(sheet.header)), sheet.captions):
        usual = {at: usual_role(titles.get(at, "")) for at in free if at not in roles.values()}
        counts = Counter(usual.values())
        roles |= {role: at for at, role in usual.items() if role and role not in roles and counts[role] == 1}
    return roles


def _with_unit_key(sheet: Sheet, roles: Roles, given: set[str], spare: Sequence[int]) -> Roles:
    """Settle which columns tell units apart."""
    named_texts = "unit_id" in given or ({"unit_id", "text"} <= roles.keys() and "speaker" not in roles)
    if "turn" in roles and "turn" not in given and ("conversation" not in roles or named_texts):
        del roles["turn"]
    if "turn" in roles:
        roles.pop("unit_id", None)
    elif {"unit_id", "conversation", "speaker"} <= roles.keys():
        if "unit_id" in given:
            del roles["speaker"]
        elif squashed(sheet.header[roles["unit_id"]]) != "unitid":
            # Beside a conversation and a speaker, a mere `id` numbers the rows.
            del roles["unit_id"]
    elif "conversation" in roles and "speaker" not in roles:
        persons = [at for at in spare if squashed(sheet.header[at]) in _PERHAPS_A_SPEAKER]
        if "unit_id" not in given and _recurs(sheet, roles, "unit_id", within="conversation"):
            roles["speaker"] = roles.pop("unit_id")
        elif len(persons) == 1 and "coder" in roles and "unit_id" not in roles:
            roles["speaker"] = persons[0]
    elif not roles.keys() & {"conversation", "unit_id"} and _recurs(
        sheet, roles, "speaker", within="group_id"
    ):
        roles["conversation"] = roles.pop("group_id")
    return roles


def _recurs(sheet: Sheet, roles: Roles, role: str, *, within: str) -> bool:
    """Whether most names in one column begin anew under each name in another, and so are no key alone."""
    if not {role, within} <= roles.keys():
        return False
    written = set(zip(sheet.cells[roles[role]], sheet.cells[roles[within]], strict=True))
    counts = Counter(inner for inner, _ in {(loose(a), loose(b)) for a, b in written if a and b})
    return 2 * sum(count > 1 for count in counts.values()) > len(counts)
