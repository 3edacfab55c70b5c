"""Test-retest across speech-to-text backends: how far transcription error moves a score."""
