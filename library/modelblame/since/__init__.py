"""Fixes and diagnoses that blame only what has changed since an earlier version."""
