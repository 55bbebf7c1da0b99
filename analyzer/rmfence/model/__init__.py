"""The records that every layer shares. Nothing here imports another part of rmfence."""
