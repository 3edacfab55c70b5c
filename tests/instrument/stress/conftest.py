import pytest

from instrument.conversation import Conversation
from instrument.rubric import load_rubric
from instrument.scoring import score_conversations


@pytest.fixture(scope="session")
def published():
    return load_rubric("stress@0.4.1")


@pytest.fixture(scope="session")
def result(published):
    """The JSON result for one text, with the components at its top level too."""

    def score(text, rubric=published):
        scores = score_conversations([Conversation.of_text("t", text)], load_rubric(rubric), evidence=True)
        found = scores.to_dict()["units"][0]["indicators"]["stress"]
        return found | found["components"]

    return score
