# Fixtures for `semgrep --test`. They are scanned, never run.
param($name)
exit 1

# ruleid: powershell-uncontained-tree
Remove-Item -Recurse -Force $d
# ruleid: powershell-uncontained-tree
ri $env:OUT -r
# ok: powershell-uncontained-tree
Remove-Item -Recurse -Force $d -WhatIf
# ok: powershell-uncontained-tree
Remove-Item -Force $file
$out = "build"
# ok: powershell-uncontained-tree
Remove-Item -Recurse -Force $out

# ruleid: powershell-empty-value-widens-target
Remove-Item "$stage\*" -Recurse
# ok: powershell-empty-value-widens-target
Remove-Item "$out\*" -Recurse

# ruleid: powershell-protected-target
Remove-Item -Recurse $HOME
# ok: powershell-protected-target
Remove-Item -Recurse $HOME\.cache\tool

# ruleid: powershell-walk-enters-junction
Get-ChildItem data -Recurse | Remove-Item
# ok: powershell-walk-enters-junction
Get-ChildItem data | Remove-Item
# ruleid: powershell-walk-follows-symlink
Get-ChildItem data -Recurse -FollowSymlink | Remove-Item

Set-Location out
# ruleid: powershell-unchecked-directory-change
Remove-Item * -Recurse
Set-Location out -ErrorAction Stop
# ok: powershell-unchecked-directory-change
Remove-Item * -Recurse

# ruleid: powershell-dotnet-uncontained-tree
[IO.Directory]::Delete($env:OUT, $true)
# ok: powershell-dotnet-uncontained-tree
[IO.Directory]::Delete($env:OUT)

# ruleid: powershell-target-splits
cmd /c "rd /s /q \"$PSScriptRoot\out\""

# ruleid: powershell-weak-containment
if ($full.StartsWith('C:\base')) { Remove-Item $full -Recurse }
# ok: powershell-weak-containment
if ($full.StartsWith('C:\base\')) { Remove-Item $full -Recurse }

# ruleid: powershell-uncontained-input
Remove-Item "C:\data\$name" -Recurse
