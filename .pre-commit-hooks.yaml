- id: rmfence
  name: rmfence
  description: Find deletions that can reach beyond the folder their author meant.
  entry: rmfence check
  language: python
  types_or: [python, shell]
  exclude_types: [csh, tcsh]
  require_serial: true

- id: rmfence-fix
  name: rmfence --fix
  description: Apply rmfence's safe fixes, and report what remains.
  entry: rmfence check --fix
  language: python
  types_or: [python, shell]
  exclude_types: [csh, tcsh]
  # Two batches at once could both create the helper copy.
  require_serial: true
