"""Labelled rows: their schema, identity, conditions and edits, and the files that hold them."""
