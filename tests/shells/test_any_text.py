"""No text makes a front end fail. Everything here is text to scan, and is never run."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shell_samples import check_any_text, samples

SAMPLES = samples()
AWKWARD = [*"\0\r\n\t\\\"'`$%!^&|;<>(){}[]#:=é\udcff\U000f0000", "<<E\n", "$(", "${", "\r\n"]

# What fuzzing has found.
CRASHES = [
    ("script.sh", "0|a|=${-s -"),
    ("script.ps1", "(rm g -R "),
]


@pytest.mark.parametrize(("name", "text"), CRASHES)
def test_an_input_that_crashed(name, text):
    check_any_text(name, text)


@st.composite
def damaged(draw, texts):
    """A fixture with a few of its words and signs cut out, moved or replaced."""
    pieces = re.findall(r"(?s)\w+|.", draw(st.sampled_from(texts))[:600])
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(pieces)))
        end = start + draw(st.sampled_from([0, 1, 3, len(pieces)]))
        pieces[start:end] = draw(st.lists(st.sampled_from([*AWKWARD, *pieces]), max_size=3))
    return "".join(pieces)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=40, deadline=None, derandomize=True)
@given(data=st.data())
def test_a_damaged_fixture(name, data):
    check_any_text(name, data.draw(damaged(SAMPLES[name])))
