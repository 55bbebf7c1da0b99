- id: rmfence
  name: rmfence
  description: Find deletions that can reach beyond the folder their author meant.
  entry: rmfence check
  language: python
  types_or: &types [python, shell, powershell, batch, makefile, dockerfile, jupyter, yaml, json]
  # Of YAML and JSON, only CI files and package.json; and no look-alikes such as Makefile.PL.
  files: &files |
    (?x)
      (^|/)(package\.json|action\.ya?ml|[^/]*\.gitlab-ci\.ya?ml)$
    | (^|/)(\.github/workflows/[^/]+|\.gitlab(-ci)?/.+)\.ya?ml$
    | ^(?!.*\.(?i:ya?ml|json\w*|psd1|dockerignore|md|rst|txt|html|js|ts|pl|j2|te?mpl\w*)$)
       (?!(.*/)?(\.(?!bash|z|envrc|profile)[^/.]+|[^/]*\.(lock|cff|map|\w+json|webmanifest))$)
  exclude_types: [csh, tcsh]
  require_serial: true

- id: rmfence-fix
  name: rmfence --fix
  description: Apply rmfence's safe fixes, and report what remains.
  entry: rmfence check --fix
  language: python
  types_or: *types
  files: *files
  exclude_types: [csh, tcsh]
  # Two batches at once could both create the helper copy.
  require_serial: true
