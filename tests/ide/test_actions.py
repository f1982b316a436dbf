from irls.ide.actions import carry_out, offered_sites
from irls.ide.document import Snapshot
from irls.settings.options import Settings
from tests.helpers.ir import embedded_llvm


def test_a_whole_file_site_outlives_llvms_verdict():
    early = Snapshot.opened("define i32 @f(i32* %p) {\n  %v = load i32* %p\n  ret i32 %v\n}\n", 1)
    queries = [each.query(Settings(), None) for each in (early, early.settled(embedded_llvm()))]
    (listed,), (moved,) = (offered_sites(each, ["source.upgrade"], True) for each in queries)
    assert listed.place != moved.place
    offset = early.module.source.span_of(listed.place).start
    _, outcome = carry_out("upgrade", offset, listed.title, queries[1], embedded_llvm())
    assert "%v = load i32, ptr %p" in outcome.module.source.text
