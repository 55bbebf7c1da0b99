"""A linter for file deletion."""

__version__ = "0.1.0"
