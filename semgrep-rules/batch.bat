REM Fixtures for `semgrep --test`. They are scanned, never run.
exit /b 1

REM # ruleid: batch-uncontained-tree
rd /s /q "%~1"
REM # ok: batch-uncontained-tree
rd /s /q build

REM # ruleid: batch-empty-value-widens-target
DEL /Q "%STAGE%\*"
if not defined OUT exit /b 1
REM # ok: batch-empty-value-widens-target
del /q "%OUT%\*"

cd build
REM # ruleid: batch-unchecked-directory-change
del /q *.*
cd /d build || exit /b 1
REM # ok: batch-unchecked-directory-change
del /q *.*

REM # ruleid: batch-protected-target
rmdir /s /q "%USERPROFILE%"
REM # ok: batch-protected-target
rmdir /s /q "%USERPROFILE%\.cache\tool"
