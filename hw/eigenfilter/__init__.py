"""The streaming eigenfilter as a circuit."""
