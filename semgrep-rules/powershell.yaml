# The free engine has no PowerShell parser, so these are regexes.
rules:
  - id: powershell-uncontained-tree
    languages: [regex]
    severity: WARNING
    message: >-
      RMF105: A whole folder is removed or emptied, and nothing limits which folder that is. Help:
      validate the value first, and look for a marker file that shows the folder is yours
    metadata:
      rmfence-code: RMF105
      category: correctness
      cwe: "CWE-73: External Control of File Name or Path"
    paths: &scripts {include: ["*.ps1", "*.psm1"]}
    patterns:
      # The last two lines look back, 256 characters a step, for an assignment or a test of the
      # variable. Semgrep has no other way to tie two regex matches to one name.
      - pattern-regex: |-
          (?im)(?:^|[;{])[ \t]*\K(?:Remove-Item|ri|rm|rmdir|rd|del)(?=(?:[^\n#;]|`\r?\n)*\s-r(?:ec\w*)?\b)(?![^\n]*-WhatIf)(?:[ \t]|`\r?\n)+(?:-\w+(?:[ \t]|`\r?\n)+)*"?\$(?!_|HOME\b)((?:env:)?\w+)"?(?=[\s;}]|$)(?x)
          (?!((?s)(?(?<=.{256}) (?<=(?=.{0,255}?(?3)|(?2)).{256}) | (?<=(?=(?3)|(?2)).) )))
          (?(DEFINE)(\$\1(?:\s*=(?!\s*\$(?:args|env:))|\.StartsWith|[ ]-(?:not)?(?:in|like|match)[ ])|(?:IsNullOr\w+\(|-not[ ]|Validate[^$]*)\$\1\b))
      - &comment
        pattern-not-regex: (?m)<#[\s\S]*?#>|^[ \t]*#.*

  - id: powershell-empty-value-widens-target
    languages: [regex]
    severity: ERROR
    message: >-
      RMF201: A value that can be empty turns the target into a much larger folder. Help: stop
      first: `if (-not $name) { throw 'name is empty' }`
    metadata:
      rmfence-code: RMF201
      category: correctness
      cwe: "CWE-20: Improper Input Validation"
    paths: *scripts
    patterns:
      # The last two lines look back, 256 characters a step, for an assignment or a test of the
      # variable. Semgrep has no other way to tie two regex matches to one name.
      - pattern-regex: |-
          (?im)(?:^|[;{])[ \t]*\K(?:Remove-Item|ri|rm|del)(?![^\n]*-WhatIf)[ \t]+(?:-\w+[ \t]+)*"?\$(?!_|HOME\b|PSScriptRoot\b)((?:env:)?\w+)[\\/]\*"?(?=[\s;}]|$)(?x)
          (?!((?s)(?(?<=.{256}) (?<=(?=.{0,255}?(?3)|(?2)).{256}) | (?<=(?=(?3)|(?2)).) )))
          (?(DEFINE)(\$\1(?:\s*=(?!\s*\$(?:args|env:))|\.StartsWith|[ ]-(?:not)?(?:in|like|match)[ ])|(?:IsNullOr\w+\(|-not[ ]|Validate[^$]*)\$\1\b))
      - *comment

  - id: powershell-protected-target
    languages: [regex]
    severity: ERROR
    message: >-
      RMF203: The target is, or on some path can be, a folder that no script should delete. Help:
      delete a folder that the script made, by its full path
    metadata:
      rmfence-code: RMF203
      category: correctness
      cwe: "CWE-706: Use of Incorrectly-Resolved Name or Reference"
    paths: *scripts
    patterns:
      - pattern-regex: |-
          (?im)(?:^|[;{])[ \t]*\K(?:Remove-Item|ri|rm|rmdir|rd|del)(?=[^\n#;]*\s-r(?:ec\w*)?\b)(?![^\n]*-WhatIf)[ \t]+(?:-\w+[ \t]+)*["']?(?:~|\$HOME|[A-Z]:(?:\\Windows)?)\\?\*?["']?(?=[\s;}]|$)
      - *comment
