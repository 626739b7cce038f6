"""Circuits that look functions up in tables."""
