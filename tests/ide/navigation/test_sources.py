"""Which file and line a debug node leads to."""

import hashlib

import pytest

from irls.ide.navigation.sources import destination
from irls.ir.module import Module

SOURCE = b"int main() {}\n"
CHECKSUM = f', checksumkind: CSK_MD5, checksum: "{hashlib.md5(SOURCE).hexdigest()}"'


def leads_to(name, filename="a.c", directory="/gone", more=""):
    module = Module.of(
        "!0 = !DILocation(line: 3, scope: !1)\n"
        '!1 = distinct !DISubprogram(name: "f", file: !2, line: 1)\n'
        f'!2 = !DIFile(filename: "{filename}", directory: "{directory}"{more})\n'
        "!3 = !DILocation(line: 0, scope: !1)\n"
    )
    return destination(module.metadata(name))


def test_line_0_is_no_line():
    assert [str(leads_to(name)) for name in ("!0", "!2", "!3")] == ["a.c:3", "a.c", "None"]


@pytest.mark.parametrize(
    ("filename", "more", "present", "content", "is_found"),
    [
        ("lib/a.c", "", "lib/a.c", SOURCE, True),
        ("lib/a.c", "", "a.c", SOURCE, False),
        ("/gone/lib/a.c", "", "lib/a.c", SOURCE, True),
        ("/gone/lib/a.c", "", "a.c", SOURCE, False),
        ("a.c", "", "a.c", SOURCE, True),
        ("lib/a.c", CHECKSUM, "a.c", SOURCE, True),
        ("a.c", CHECKSUM, "a.c", b"another", False),
    ],
)
def test_a_moved_source_is_found_and_a_namesake_is_not(
    filename, more, present, content, is_found, tmp_path
):
    path = tmp_path / present
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    assert leads_to("!0", filename, more=more).find(tmp_path) == (path if is_found else None)


def test_a_source_that_was_edited_in_its_place_is_found(tmp_path):
    (path := tmp_path / "a.c").write_text("edited")
    assert leads_to("!0", directory=tmp_path, more=CHECKSUM).find(None) == path
    assert leads_to("!0", directory=".", more=CHECKSUM).find(tmp_path) == path


def test_a_source_from_windows_is_found_and_a_missing_one_is_explained(tmp_path):
    line = leads_to("!0", r"C:\5Cwork\5Ca.c", r"C:\5Cbuild", CHECKSUM)
    expected = f"Put it at C:/work/a.c, where it was compiled, or at {tmp_path / 'a.c'}."
    assert line.why_not_found(tmp_path).endswith(expected)
    (tmp_path / "a.c").write_bytes(b"another")
    assert "checksum differs. Compile it again" in line.why_not_found(tmp_path)
    (tmp_path / "a.c").write_bytes(SOURCE)
    assert line.find(tmp_path) == tmp_path / "a.c"
