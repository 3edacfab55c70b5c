"""Sound in, transcripts out, through local speech-to-text backends."""
