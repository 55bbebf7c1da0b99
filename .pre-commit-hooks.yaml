# Every file is handed over and rmfence picks the scripts, as it does in a full run.
- id: rmfence
  name: rmfence
  description: Find deletions that can reach beyond the folder their author meant.
  entry: rmfence check --skip-unknown
  language: python
  require_serial: true

- id: rmfence-fix
  name: rmfence --fix
  description: Apply rmfence's safe fixes, and report what remains.
  entry: rmfence check --skip-unknown --fix
  language: python
  # Two batches at once could both create the helper copy.
  require_serial: true
