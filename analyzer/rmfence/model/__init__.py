"""The records that every layer shares. Nothing here imports another part of rmfence.

They are named tuples, not dataclasses, because `dataclasses` is slow to import.
"""
