import pytest

from rmfence.rules import RULES


@pytest.mark.parametrize(
    "word", ["RMF101", "rmf101", "walk-enters-junction", "Walk-Enters-Junction"]
)
def test_rule_is_found_by_code_or_name(cli, word):
    status, stdout, stderr = cli("explain", word)
    assert (status, stdout.splitlines()[0], stderr) == (0, "# RMF101: walk-enters-junction", "")


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_page_holds_all_that_the_rule_says(cli, rule):
    page = cli("explain", rule.code).stdout.replace("\r\n", "\n")
    examples = [code for example in rule.examples for code in (example.bad, example.good)]
    texts = [rule.summary, rule.severities, rule.explanation, *rule.help.values(), *examples]
    assert [text for text in texts if text.strip() not in page] == []


def test_no_argument_lists_the_rules(cli):
    status, stdout, _ = cli("explain")
    listed = [line.split()[:2] for line in stdout.splitlines()]
    assert (status, listed) == (0, [[rule.code, rule.name] for rule in RULES.values()])


@pytest.mark.parametrize(
    ("word", "hint"),
    [
        ("RFM302", "did you mean `RMF302`"),
        ("walk-enter-junctions", "did you mean `RMF101`"),
        ("zzz", "`rmfence explain` lists the rules"),
        ("", "`rmfence explain` lists the rules"),
    ],
)
def test_unknown_rule_is_a_usage_error(cli, word, hint):
    status, stdout, stderr = cli("explain", word)
    assert (status, stdout) == (2, "")
    assert f"unknown rule `{word}`; {hint}" in stderr
