from pathlib import Path

import pytest

from marked import cases, check_marks


@pytest.mark.parametrize("text", cases(Path(__file__).parent / "cases"))
def test_reports_the_marked_lines_and_no_others(text):
    check_marks(text)
