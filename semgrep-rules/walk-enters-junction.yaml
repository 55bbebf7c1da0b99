rules:
  - id: walk-enters-junction
    languages: [python]
    severity: ERROR
    message: >-
      RMF101: this traversal enters Windows junctions and bind mounts, so files outside the folder
      it walks can be deleted. Traverse with `safe_delete.walk` or `safe_delete.rglob`, or leave
      out each folder for which `os.path.isjunction` is true.
    metadata:
      rmfence-code: RMF101
      category: correctness
      cwe: "CWE-59: Improper Link Resolution Before File Access ('Link Following')"
    mode: taint
    pattern-sources:
      - patterns:
          - pattern: os.walk(...)
          # Pruning works only in place, top-down, and on every turn of the loop.
          - pattern-not-inside: |
              for $FOLDER, $DIRS, $FILES in os.walk(...):
                  ...
                  $DIRS[:] = [$D for $D in $DIRS if not os.path.isjunction(os.path.join($FOLDER, $D))]
                  ...
      - pattern: os.walk(..., topdown=False, ...)
      - patterns:
          - pattern: $ROOT.rglob(...)
          - metavariable-regex:
              metavariable: $ROOT
              regex: (?!(.*\.)?safe_delete$)
    pattern-sanitizers:
      - patterns:
          - pattern-inside: |
              if $PATH.resolve().is_relative_to($BASE):
                  $BODY
          - focus-metavariable: $BODY
      - patterns:
          - pattern-inside: |
              if not $PATH.resolve().is_relative_to($BASE):
                  continue
              ...
          - pattern: $PATH
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: os.remove($PATH, ...)
              - pattern: os.unlink($PATH, ...)
              - pattern: shutil.rmtree($PATH, ...)
              - pattern: $PATH.unlink(...)
          - focus-metavariable: $PATH
