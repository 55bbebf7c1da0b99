"""Decides on a command line that an agent is about to run."""

import os
import re
from contextlib import suppress

from rmfence.agents import answers, passes
from rmfence.agents.calls import Call, Json, PayloadError

_MAX_REASONS, _MAX_ADVICE = 5, 3
_WORD = r"""'[^']*'|"[^"]*"|[^\s;&|()'"]+"""
_TAKES_CODE = r"(?i)-[a-z]*c|-command|/c|eval"


def judge(call: Call, deadline: float) -> Json:
    command, folder = call.command(), call.folder()
    if not command.strip():
        return {}
    if _starts(command, "allow-once"):
        refusal = "rmfence: only a person may run `rmfence hook allow-once`, in their own terminal."
        return answers.decision(call, "deny", [refusal])
    if passes.spend(call):
        return {}

    from rmfence.review.records import Request
    from rmfence.review.verdict import review

    result = review(Request(command, folder, dict(os.environ), call.shell(), deadline))
    if result.verdict == "clear":
        if _starts(command, "uninstall"):
            return stop(call, "ask", ["rmfence: this would turn off the check on deletions."])
        return {}
    lines = [f"rmfence: {result.headline}"]
    reasons = [reason for reason in result.reasons if reason != result.headline]
    lines += [f"- {reason}" for reason in reasons[:_MAX_REASONS]]
    if len(reasons) > _MAX_REASONS:
        lines.append(f"- and {len(reasons) - _MAX_REASONS} more; `rmfence review` shows them all")
    lines += result.advice[:_MAX_ADVICE]
    return stop(call, "deny" if result.verdict == "block" else "ask", lines)


def stop(call: Call, wanted: answers.Decision, lines: list[str]) -> Json:
    if wanted == "ask" and call.can_ask:
        return answers.decision(call, "ask", lines)
    place = ""
    with suppress(PayloadError, OSError, ValueError):
        place = f" in {call.folder()}"
    way_out = (
        "Correct the cause; do not delete the same files another way. If this is intended, "
        f"ask the user to run `rmfence hook allow-once COMMAND`{place}."
    )
    return answers.decision(call, "deny", [*lines, way_out])


def _starts(command: str, action: str) -> bool:
    """Whether the line runs `rmfence hook ACTION`. A quoted mention of it does not count."""
    if action not in command:
        return False
    words = [word[1:-1] if word[0] in "'\"" else word for word in re.findall(_WORD, command)]
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if (word, after) == ("hook", action) and "rmfence" in before and "`" not in before:
            return True
        if re.fullmatch(_TAKES_CODE, before) and _starts(word, action):
            return True
    return False
