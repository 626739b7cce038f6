"""Boards: platforms, the top level, the serial link and flashing."""
