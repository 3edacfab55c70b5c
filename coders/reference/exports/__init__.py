"""Exports of survey and annotation tools, each brought into the shape of a plain sheet."""
