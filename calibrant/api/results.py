"""Types that public functions return, for annotations. No function needs this module, which loads all."""

from calibrant.api.example import Example
from calibration.agreement.budget import Budget
from calibration.agreement.from_table import Agreement
from calibration.agreement.planning import Plan
from calibration.agreement.result import Reliability
from calibration.retest.study import Retest
from coders.study.adjudication import Queue, Resolved
from coders.study.assigning import Assignment, CodebookChange
from coders.study.drift import Drift
from coders.study.freezing import Frozen
from coders.study.gold import GoldAdded
from coders.study.importing import History, Import
from coders.study.packets.writing import Packets
from coders.study.qualification import Qualification
from coders.study.sampling import Sample
from coders.study.status import Status
from instrument.checking import RubricCheck
from instrument.comparison import RubricDiff
from instrument.rubric.summaries import RubricDescription, RubricList, RubricSummary
from instrument.speech.transcribing import Transcription
from instrument.texts.parsed import ParsedTranscript

__all__ = [
    "Agreement", "Assignment", "Budget", "CodebookChange", "Drift", "Example", "Frozen", "GoldAdded",
    "History", "Import", "Packets", "ParsedTranscript", "Plan", "Qualification", "Queue",
    "Reliability", "Resolved", "Retest", "RubricCheck", "RubricDescription", "RubricDiff", "RubricList",
    "RubricSummary", "Sample", "Status", "Transcription",
]  # fmt: skip
