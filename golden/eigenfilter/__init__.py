"""The streaming eigenfilter in numbers."""
