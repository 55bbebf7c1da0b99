"""Follows a command as its shell would, into every script of the project that it starts."""

import re

from rmfence.review.records import Request, Trace

# Most command lines neither delete nor start a script, and are passed without being parsed.
_WORDS = (
    r"g?rm|rd|ri|rmdir|del|erase|remove-item|move-item|mv|trash\S*|rimraf|rsync|robocopy|forfiles"
    r"|clean|worktree|python[\d.]*w?|pypy\d?|py|[a-z]{0,2}sh|powershell|cmd|g?make|npm|pnpm|yarn"
    r"|bun|run|source|eval|call|iex|invoke-expression"
)
_MAY_MATTER = re.compile(
    rf"(?i)(?<![\w.-])(?:{_WORDS})(?![\w-])|-delete|delete\s*\(|\.(?:py|\w*sh|ps1|bat|cmd)\b"
    r"|[$`%/\\]|\.[ \t]"
)


def trace(request: Request) -> Trace:
    command = request.command
    if isinstance(command, str) and not _MAY_MATTER.search(re.sub(r"['\"^]", "", command)):
        return Trace([], [], [], {})
    from rmfence.review.follower import Follower

    follower = Follower(request)
    if isinstance(command, str):
        follower.run_line(command, request.shell)
    else:
        follower.run_script(command)
    return follower.trace()
