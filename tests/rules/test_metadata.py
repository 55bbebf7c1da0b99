import re
from importlib import import_module
from pathlib import Path

import pytest

from rmfence import rules
from rmfence.model.source import SCRIPT_LANGUAGES

MODULES = sorted(path.stem for path in Path(rules.__file__).parent.glob("rmf*.py"))

each_rule = pytest.mark.parametrize("rule", rules.RULES.values(), ids=rules.RULES)


@pytest.mark.parametrize("module", MODULES)
def test_file_is_named_after_its_rule(module):
    rule = import_module(f"rmfence.rules.{module}").RULE
    assert module == f"{rule.code.lower()}_{rule.name.replace('-', '_')}"


def test_codes_and_names_are_unique():
    assert len({rule.name for rule in rules.RULES.values()}) == len(rules.RULES) == len(MODULES)


@each_rule
def test_rule_is_described(rule):
    assert re.fullmatch(r"RMF\d{3}", rule.code)
    assert re.fullmatch(r"[a-z]+(-[a-z]+)+", rule.name)
    assert re.fullmatch(r"[A-Z].+\.", rule.summary)
    assert rule.severities.strip()
    assert rule.explanation.strip()


@each_rule
def test_rule_has_help_in_every_language(rule):
    assert {language for language, text in rule.help.items() if text.strip()} == set(
        SCRIPT_LANGUAGES
    )


@each_rule
def test_rule_has_an_example(rule):
    assert rule.examples
