"""Deleters composed from independent parts, judged by rmfence and then really run in the lab."""

from .scripts import Deleter, compose
from .trial import Trial, try_out

__all__ = ["Deleter", "Trial", "compose", "try_out"]
