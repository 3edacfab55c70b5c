"""Reading a folder of transcripts for each backend."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from instrument.conversation import Conversation
from instrument.files.decoding import EmptyFileError
from instrument.files.errors import InputError
from instrument.files.folders import folder_notices, list_files
from instrument.names import bare, name_lookup
from instrument.prose import listed_in_quotes
from instrument.results import Progress
from instrument.texts import ReadingLog, ReadingOptions
from instrument.texts.options import composed
from instrument.texts.reading import conversations_in
from instrument.transcripts.reading import read_content
from instrument.transcripts.transcript import Transcript, without_excerpts
from instrument.units import unit_id_of

RESULT_FILE = "retest.json"
LAYOUT = "Give each backend a folder of transcripts, as in DIR/whisper/session1.txt."


def backend_folders(
    folder: Path, baseline: str | None, *, simulate: bool = False
) -> tuple[dict[str, Path], str | None]:
    """The folders to read, by name, and the baseline's name as its folder spells it."""
    if simulate and baseline is None:
        return {"original": folder}, "original"
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. {LAYOUT}")
    folders = {
        composed(path.name): path
        for path in sorted(folder.iterdir(), key=lambda path: composed(path.name))
        # An earlier report may have been written among the backends.
        if path.is_dir() and not path.name.startswith((".", "__")) and not (path / RESULT_FILE).exists()
    }
    if simulate and not folders:
        raise InputError(
            f"{folder} holds no folders. To simulate errors in its own files, leave out --baseline."
        )
    if baseline is not None and folders:
        if not (name := name_lookup(folders).only(Path(baseline).name)):
            raise InputError(
                f'{folder} has no folder "{baseline}". Choose the baseline from: {", ".join(folders)}.'
            )
        if simulate:
            return {name: folders[name]}, name
        baseline = name
    if len(folders) < 2:
        raise InputError(
            f"{folder} needs at least two folders to compare. {LAYOUT} With one set, use --simulate."
        )
    return folders, baseline


def read_backends(
    folders: dict[str, Path], baseline: str | None, options: ReadingOptions, progress: Progress
) -> tuple[dict[str, dict[str, Conversation]], list[str]]:
    """Each backend's transcripts by recording, and the warnings."""
    transcripts, log = {}, ReadingLog()
    for done, (name, folder) in enumerate(folders.items()):
        progress("Reading backends", done, len(folders))
        try:
            transcripts[name] = _read_folder(folder, options, log, all_warnings=name == baseline)
        except InputError as error:
            log.problems += error.problems
    if log.problems:
        raise InputError(log.problems)
    transcripts = _under_common_names(transcripts, baseline)
    log.ids = [("", sorted({transcript.id for own in transcripts.values() for transcript in own.values()}))]
    log.finish(options)
    return transcripts, log.warnings


def _under_common_names(
    transcripts: dict[str, dict[str, Conversation]], baseline: str | None
) -> dict[str, dict[str, Conversation]]:
    """`Talk.txt` and `talk.wav.json` are one recording, named as in the baseline, or else most briefly."""
    keys = {name: bare(name) for own in transcripts.values() for name in own}
    in_each = (Counter(keys[name] for name in own) for own in transcripts.values())
    ambiguous = {key for counts in in_each for key, count in counts.items() if count > 1}
    common: dict[str, tuple[str, Conversation]] = {}
    versions = [(backend, *entry) for backend, own in transcripts.items() for entry in own.items()]
    for _, name, transcript in sorted(versions, key=lambda v: (v[0] != baseline, len(v[1]), v[1])):
        common.setdefault(keys[name], (name, transcript))
    renamed: dict[str, dict[str, Conversation]] = {backend: {} for backend in transcripts}
    for backend, own_name, transcript in versions:
        name, like = common[keys[own_name]]
        if name == own_name or keys[own_name] in ambiguous:
            renamed[backend][own_name] = transcript
        else:
            renamed[backend][name] = replace(transcript, id=like.id, group_id=like.group_id)
    return renamed


def _read_folder(
    folder: Path, options: ReadingOptions, log: ReadingLog, *, all_warnings: bool
) -> dict[str, Conversation]:
    by_recording: dict[str, Conversation] = {}
    origins: dict[str, Path] = {}
    for path in list_files(folder):
        try:
            conversations = {_name(c): c for c in _read_file(path, options, log, all_warnings=all_warnings)}
        except InputError as error:
            log.refuse(str(path), error, skip=options.skip_bad)
            continue
        if repeated := sorted(conversations.keys() & by_recording.keys()):
            log.problems.append(
                f"{origins[repeated[0]]} and {path} both hold {listed_in_quotes(repeated)}. "
                "Keep one transcript of a recording in each backend's folder."
            )
        by_recording |= conversations
        origins |= dict.fromkeys(conversations, path)
    return by_recording


def _read_file(
    path: Path, options: ReadingOptions, log: ReadingLog, *, all_warnings: bool
) -> Iterator[Conversation]:
    try:
        content = read_content(path, options.transcript_format, options.columns)
    except EmptyFileError:
        # A backend that wrote nothing has failed, which is a finding and not bad input.
        name = composed(path.stem)
        yield Conversation(name, options.groups.of(name) or name, (), ())
        return
    own = ReadingLog(notices=folder_notices(path))
    yield from conversations_in(content, path, options, own)
    # That a backend names no speakers, or odd ones, is expected here.
    if not all_warnings:
        own.warnings = list(content.warnings if isinstance(content, Transcript) else ())
    # Every backend has a file of this name, so its folder is named too.
    place = f"{path.resolve().parent.name}/{path.name}"
    own.warnings = [warning.replace(str(path), place) for warning in own.warnings]
    if options.pseudonyms:
        own.warnings = list(map(without_excerpts, own.warnings))
    log.merge(own)


def _name(conversation: Conversation) -> str:
    return unit_id_of(conversation.id, conversation.segment) if conversation.segment else conversation.id
