"""What was noticed while texts were read, and the checks that need every source."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from instrument.files.errors import InputError
from instrument.prose import Note, code_of, counted, listed_in_quotes, reworded, without_folder
from instrument.texts.options import ReadingOptions
from instrument.transcripts.columns import ROLES
from instrument.transcripts.transcript import without_excerpts

#: Says how the files were read. The command line prints it on standard error.
LOGGER = logging.getLogger("calibrant.reading")


@dataclass
class ReadingLog:
    """Filled as texts are read. `warnings` and `skipped` are complete once `finish` has been called."""

    warnings: list[str] = field(default_factory=list)
    #: The files that `skip_bad` left out. Each has a warning that says why.
    skipped: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    #: What the folders that were read say about their files. `finish` puts it first among the warnings.
    notices: list[str] = field(default_factory=list)
    #: Each source that was read, with the ids of its conversations or texts.
    ids: list[tuple[str, list[str]]] = field(default_factory=list)
    #: The names, of those in the options, that some speaker had.
    matched_names: set[str] = field(default_factory=set)
    #: The headers of `--column`, as given, that some table had. A caller adds those of its other files first.
    matched_columns: set[str] = field(default_factory=set)
    #: The caller shows `notes` itself, so `finish` does not log them.
    quiet: bool = False
    #: The names of the files that were read in each way.
    readings: dict[str, list[str]] = field(default_factory=dict)
    #: The conversation and pseudonym of each facilitator whose label a pseudonym hides.
    disguised_facilitators: set[tuple[str, str]] = field(default_factory=set)
    #: The conversation that a warning concerns, by its position. It holds until the warnings are rearranged.
    _subjects: dict[int, str] = field(default_factory=dict, init=False, repr=False)

    @property
    def notes(self) -> list[str]:
        """How the files were read, with like files in one line."""
        return [
            f"{files[0] if len(files) == 1 else counted(len(files), 'file')} read as {how}."
            for how, files in self.readings.items()
        ]

    def read_as(self, how: str, *files: str) -> None:
        self.readings.setdefault(how, []).extend(files)

    def warn(self, place: str, warnings: Iterable[str], conversation: str) -> None:
        """`conversation` is the id of the one that they concern, or empty if a table gives it none."""
        for warning in warnings:
            self._subjects[len(self.warnings)] = conversation
            self.warnings.append(f"{place}: {warning}")

    def keep_to(self, conversation: str) -> None:
        """Drop the warnings that concern other conversations. Call it once, before `finish`."""
        others = {
            position for position, subject in self._subjects.items() if subject not in (conversation, "")
        }
        self.warnings = [warning for position, warning in enumerate(self.warnings) if position not in others]

    def refuse(self, file: str, error: InputError, *, skip: bool) -> None:
        """A bad file is a problem, unless it is to be skipped."""
        if skip:
            self.skipped.append(file)
            self.warnings.append(Note("skipped", without_folder(f"Skipped: {error.problems[0]}", file)))
        else:
            self.problems += error.problems

    def merge(self, other: "ReadingLog") -> None:
        """Take in a worker's log. Merged in the order of the sources, the result is that of one process."""
        self.warnings += other.warnings
        self.skipped += other.skipped
        self.problems += other.problems
        self.notices += [notice for notice in other.notices if notice not in self.notices]
        self.ids += other.ids
        for how, files in other.readings.items():
            self.read_as(how, *files)
        self.matched_names |= other.matched_names
        self.matched_columns |= other.matched_columns
        self.disguised_facilitators |= other.disguised_facilitators

    def finish(self, options: ReadingOptions) -> None:
        """Raise every problem at once, or add the warnings that concern the whole run."""
        problems = [*self.problems, *self._shared_ids()]
        if self.problems and self.ids:
            problems.append("Mend or remove what is listed, or give --skip-bad to leave such files out.")
        if problems:
            raise InputError(problems)
        if self.skipped and not self.ids:
            raise InputError(["No file could be read.", *self.warnings])
        if unmatched := [pair for pair in options.columns if pair[1] not in self.matched_columns]:
            raise InputError(
                f'--column {role}={header}: no table has a column "{header}". Check its spelling.'
                if role in ROLES
                else f'--column {role}={header}: "{role}" is no role. Choose from: {", ".join(ROLES)}.'
                for role, header in unmatched
            )
        self._join_encoding_notes()
        self._gather_like_warnings()
        for note in () if self.quiet else self.notes:
            LOGGER.info(note)
        self.warnings[:0] = self.notices
        if options.groups:
            self._check_groups(options)
        for name in sorted({*options.aliases, *options.leave_out} - self.matched_names):
            self.warnings.append(
                f'No speaker is called "{name}". `calibrant parse` lists the speakers of a file.'
            )

    def _shared_ids(self) -> list[str]:
        owners: dict[str, int] = {}
        clashes: dict[tuple[int, int], list[str]] = {}
        for index, (_, ids) in enumerate(self.ids if len(self.ids) > 1 else ()):
            for identifier in ids:
                if (owner := owners.setdefault(identifier, index)) != index:
                    clashes.setdefault((owner, index), []).append(identifier)
        return [
            f"{self.ids[first][0]} and {self.ids[second][0]} both hold {listed_in_quotes(ids)}. "
            "Remove one if they are the same, or rename one if they are not."
            for (first, second), ids in clashes.items()
        ]

    def shorten_paths(self, path: str, *, quotations: bool) -> None:
        """Warnings end up in reports, which must not depend on where the files were."""
        self.warnings = [reworded(warning, partial(without_folder, path=path)) for warning in self.warnings]
        if not quotations:
            self.warnings = [reworded(warning, without_excerpts) for warning in self.warnings]

    def _join_encoding_notes(self) -> None:
        """A folder saved on Windows would otherwise warn once for each file."""
        guesses = [w.fields for w in self.warnings if isinstance(w, Note) and w.code == "encoding"]
        if len(guesses) > 1:
            encodings = " or ".join(dict.fromkeys(guess["encoding"] for guess in guesses))
            self.warnings[:] = [
                f"Not UTF-8, and read as {encodings}: "
                f"{listed_in_quotes(guess['file'] for guess in guesses)}. If accented letters look wrong, "
                "save them as UTF-8.",
                *(warning for warning in self.warnings if code_of(warning) != "encoding"),
            ]

    def _gather_like_warnings(self) -> None:
        """Hundreds would bury the rest. They are alike if they begin alike, names and numbers aside."""
        kinds: dict[object, list[str]] = {}
        for warning in self.warnings:
            words = re.findall(r"[^\W\d]+", re.sub(r'"[^"]*"', "", warning.partition(": ")[2]))
            kinds.setdefault(tuple(words[:5]) if words and not code_of(warning) else warning, []).append(
                warning
            )
        self.warnings = []
        for first, *others in kinds.values():
            places = listed_in_quotes(
                re.sub(r"^.*, conversation ", "", one.partition(": ")[0]) for one in others
            )
            self.warnings.append(f"{first} Likewise in {len(others):,} more: {places}." if others else first)

    def _check_groups(self, options: ReadingOptions) -> None:
        listed_as = {name: options.groups.listed_as(name) for _, ids in self.ids for name in ids}
        ungrouped = [name for name, members in listed_as.items() if not members]
        unused = set(options.groups).difference(*listed_as.values())
        if len(unused) == len(options.groups):
            raise InputError(
                f"The groups list {listed_in_quotes(sorted(unused))}, but the texts are "
                f"{listed_in_quotes(ungrouped)}. Name each conversation as its file is named."
            )
        if ungrouped:
            self.warnings.append(
                f"Not listed in the groups, so grouped as without them: {listed_in_quotes(ungrouped)}."
            )
        if unused:
            self.warnings.append(
                f"Listed in the groups, but not among the texts: {listed_in_quotes(sorted(unused))}."
            )
