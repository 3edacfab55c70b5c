"""Digests of stored files."""

import hashlib


def content_digest(content: bytes) -> str:
    """SHA-256, the same whether or not git has changed the line endings."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
