import pytest

from scanning import scan


def test_an_empty_batch_block_keeps_its_closing_bracket():
    script = 'if exist a (rem.) else rd /s /q "%OUT%\\"\r\n'
    assert [each.code for each in scan(script, "a.bat")] == ["RMF201"]


def test_make_expands_every_word_of_a_long_foreach():
    words = " ".join(f"part{number}" for number in range(80))
    makefile = f"clean:\n\trm -rf $(foreach each,{words} /usr,$(each))\n"
    assert [each.code for each in scan(makefile, "Makefile")] == ["RMF203"]


@pytest.mark.parametrize("key", ["logs", '"old logs"'])
@pytest.mark.parametrize(
    ("value", "codes"), [('"$ROOT"', ["RMF201"]), ("/usr", ["RMF203"]), ("build", [])]
)
def test_a_keyed_array_holds_its_values(key, value, codes):
    script = f'declare -A where=([{key}]={value})\nrm -rf "${{where[{key}]}}"/*\n'
    assert [each.code for each in scan(script, "a.sh")] == codes
