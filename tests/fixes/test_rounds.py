from fixes.stand_in import finding, fix, spans
from rmfence.model.fix import CallHelper, Edit
from rmfence.model.source import Language


def fix_sh(text, find, **options):
    return fix(text, find, language=Language.SH, **options)


def replacing(table, safe=True):
    """Each pattern is a rule of its own, whose fix is the replacement."""

    def find(source):
        found = [
            finding(span, Edit(span, new), code=old, safe=safe)
            for old, new in table.items()
            for span in spans(source, old)
        ]
        return found + [finding(span, code="RMF900") for span in spans(source, "broken")]

    return find


def test_shared_step_is_applied_once():
    def find(source):
        steps = [Edit(span, "!") for span in spans(source, r"walk()\s")]
        return [finding(span, *steps) for span in spans(source, "rm") if steps]

    result = fix_sh("walk\nrm\nrm", find)
    assert (result.text, result.applied) == ("walk!\nrm\nrm", 2)


def test_overlapping_fixes_take_turns():
    assert fix_sh("abc", replacing({"ab": "Xb", "bc": "bY"})).text == "XbY"


def test_fixing_repeats_until_stable():
    assert fix_sh("a", replacing({"a": "b", "b": "c"})).text == "c"


def test_fixes_that_undo_or_feed_each_other_end_with_a_problem():
    assert fix_sh("a", replacing({"a": "b", "b": "a"})).problems
    assert fix_sh("a", replacing({"a": "bx", "b": "ax"})).problems


def test_finding_may_need_one_fix_for_each_operand():
    def find(source):
        steps = [Edit(span, ":?") for span in spans(source, r"\w()}")]
        return [finding(source.span(0, len(source.text)), steps[0])] if steps else []

    result = fix_sh("rm ${a}/x ${b}/x", find)
    assert (result.text, result.applied) == ("rm ${a:?}/x ${b:?}/x", 1)


def test_bad_fixes_do_not_block_good_ones():
    table = {"one": "1\n1", "stays": "stays!", "two": "2", "harm": "broken"}
    result = fix_sh("stays\none\nharm\ntwo", replacing(table))
    assert (result.text, result.applied) == ("stays\n1\n1\nharm\n2", 2)
    assert result.problems == [
        "line 1: stays not fixed: the change would not clear the finding",
        "line 4: harm not fixed: the changed code could not be analysed",
    ]


def test_python_must_still_parse():
    result = fix("a\nb\n", replacing({"a": "(", "b": "c"}))
    assert result.text == "a\nc\n"
    assert "would not parse" in result.problems[0]


def test_unsafe_fix_needs_asking_for():
    find = replacing({"a": "b"}, safe=False)
    assert fix_sh("a", find) == ("a", 0, {}, [])
    assert fix_sh("a", find, unsafe=True).text == "b"


def test_steps_of_one_fix_must_not_overlap():
    def find(source):
        first, second = source.span(0, 2), source.span(1, 3)
        return [finding(first, Edit(first, "x"), Edit(second, "y"))]

    assert fix_sh("abc", find).problems == ["line 1: RMF105 not fixed: its changes overlap"]


def test_rejected_fix_leaves_no_copy_of_the_helper(tmp_path):
    def find(source):
        return [finding(span, CallHelper(span, "walk")) for span in spans(source, r"\S+\(p\)")]

    result = fix("os.walk(p)", find, path=tmp_path / "a.py", helper=None)
    assert (result.text, result.new_files) == ("os.walk(p)", {})


def test_standard_input_needs_a_named_helper():
    assert "`helper`" in fix("rmtree(p)", on_disk=False, helper=None).problems[0]
    assert fix("rmtree(p)", on_disk=False, helper="rmfence.safe_delete").text.startswith(
        "from rmfence import safe_delete\n"
    )
