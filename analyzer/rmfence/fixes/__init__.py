"""Carries out the fixes that findings propose. Only `writing` changes the disk."""

from rmfence.fixes.fixing import Fixed, fix_source

__all__ = ["Fixed", "fix_source"]
