from tools.reference import pages


def test_the_generated_pages_are_current():
    assert [path.name for path, page in pages().items() if path.read_text() != page] == []
