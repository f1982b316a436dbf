"""Start-up is most of the time of a small check, so a check loads only what its file needs."""

import sys

from tests.helpers.tools import run

CHECK = "import sys; from irls.cli.main import main; main(); print(*sys.modules)"
NOT_NEEDED = {
    *(
        "fractions",
        "irls.syntax.tables",
        "irls.execute",
        "irls.analysis.library",
        "irls.verify.checks.entity",
    ),
    "argparse",
    *("irls.verify.locating.inquiry", "irls.verify.lints.lit", "irls.verify.lints.intrinsics"),
}


def test_a_valid_file_loads_nothing_that_locates_faults(tmp_path):
    path = tmp_path / "valid.ll"
    path.write_text("define i32 @f(ptr %p) {\n  %v = load i32, ptr %p\n  ret i32 %v\n}\n")
    loaded = set(run(sys.executable, "-c", CHECK, "--check", path).stdout.split())
    assert "irls.verify.diagnose" in loaded
    assert loaded & NOT_NEEDED == set()
