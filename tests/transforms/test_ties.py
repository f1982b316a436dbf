"""What ties a function down is carried over by each transformation that makes one, or refuses."""

import pytest

from tests.helpers.ir import apply, ir, refusal, sites
from tests.helpers.tools import behaviour, c_object, clang_ir, compile_c, object_file, optimized


def reasons(name, text, **options):
    return [site.refusal and site.refusal.reason for site in sites(name, text, **options)]


def looping(line, header="", above="", prefix=""):
    return ir(f"""
        {above}
        define {prefix} void @f(ptr %p, i32 %n) {header} {{
        entry:
          br label %loop
        loop:
          %i = phi i32 [ 0, %entry ], [ %next, %loop ]
          {line}
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, %n
          br i1 %more, label %loop, label %done
        done:
          store i32 0, ptr %p
          ret void
        }}
        """)


def header_of(name, text):
    return next(line for line in text.splitlines() if "define" in line and f"{name}(" in line)


def calling_back(line, attributes=""):
    return ir(f"""
        define void @each(ptr %visit) {{
          {line}
          call void %visit()
          ret void
        }}
        define void @visitor() {attributes} {{
          ret void
        }}
        define void @user() {{
          <|>call void @each(ptr @visitor)
          ret void
        }}
        """)


@pytest.mark.parametrize("code", ["marker:", ".globl marker; marker: nop", ".comm marker, 8"])
def test_a_symbol_of_assembly_code_is_not_defined_twice(code):
    text = calling_back(f'call void asm sideeffect "{code}", ""()')
    assert "defines marker" in refusal("specialize", text)[0]


@pytest.mark.parametrize("code", ["1: nop", ".Lhere${:uid}: nop", "nop"])
def test_a_local_label_may_be_copied(code):
    result = apply("specialize", calling_back(f'call void asm sideeffect "{code}", ""()'))
    assert result.count(code) == 2


def test_a_direct_call_forces_no_instructions_on_a_caller_that_lacks_them():
    text = calling_back("", 'alwaysinline "target-features"="+avx2"')
    assert refusal("specialize", text)[0].endswith("which lacks +avx2")


def test_an_immediate_that_only_inlining_supplies():
    text = looping('call void asm sideeffect "# $0", "i"(i32 %n)', "alwaysinline")
    assert refusal("extract-loop", text)[0] == "assembly code needs %n to become a constant"


def test_an_intrinsic_is_convergent_without_saying_so():
    barrier = "void @llvm.amdgcn.s.barrier()"
    result = apply("extract-loop", looping(f"call {barrier}", "convergent", f"declare {barrier}"))
    assert "convergent" in header_of("@f.loop", result)


def test_an_attribute_about_the_whole_function_is_not_inherited():
    result = apply("extract-loop", looping("", 'nounwind norecurse allocsize(1) "option"="1"'))
    assert "allocsize" not in header_of("@f.loop", result)
    assert '"option"="1"' in header_of("@f.loop", result)


def test_a_part_of_memcpy_does_not_become_a_call_of_memcpy():
    text = compile_c(
        """
        void *memcpy(void *restrict to, const void *restrict from, unsigned long n) {
          for (unsigned long i = 0; i < n; i++) ((char *)to)[i] = ((const char *)from)[i];
          return to;
        }
        """,
        *("-O1", "-fno-vectorize"),
    )
    assert "llvm.memcpy" not in optimized(apply("extract-loop", text))


@pytest.mark.parametrize("convention", ["tailcc", "swifttailcc"])
def test_a_guaranteed_tail_call_stays_before_its_return(convention):
    text = ir(f"""
        define {convention} i32 @down(i32 %n) {{
        entry:
          br label %again
        <|>again:
          %less = sub i32 %n, 1
          %r = tail call {convention} i32 @down(i32 %less)
          ret i32 %r<|>
        }}
        """)
    assert "tail call" in refusal("extract-region", text)[0]


def test_a_scope_is_left_behind_with_its_declaration():
    text = looping("store i32 %i, ptr %p, !alias.scope !0").replace(
        "entry:", "entry:\n  call void @llvm.experimental.noalias.scope.decl(metadata !0)"
    )
    result = apply(
        "extract-loop", text + "!0 = !{!1}\n!1 = distinct !{!1, !2}\n!2 = distinct !{!2}"
    )
    assert "store i32 %i, ptr %p\n" in result


def test_new_code_goes_when_the_linker_drops_what_it_uses(tmp_path):
    shared = """
        __attribute__((noinline)) inline int total(int n) {
          volatile int sum = 0;
          while (n) sum += n--;
          return sum;
        }
        """
    (tmp_path / "one.cpp").write_text(shared + "int one() { return total(3); }")
    (tmp_path / "two.cpp").write_text(shared + "int one(); int main() { return one() + total(4); }")
    flags = "-O1", "-fsanitize-coverage=inline-8bit-counters"
    result = apply("extract-loop", clang_ir(tmp_path / "two.cpp", *flags))
    assert result.count("comdat($_Z5totali)") > 1
    hook = c_object("void __sanitizer_cov_8bit_counters_init(void) {}")
    assert behaviour(result, object_file(tmp_path / "one.cpp", *flags), hook) == (16, "")


def checking(line, above="declare void @boundscheck(ptr, ptr, ptr)"):
    return looping(f"{line}\n  call void @boundscheck(ptr null, ptr %p, ptr %q)", above=above)


def test_a_check_of_the_programs_own_is_not_the_runtimes():
    own = "define void @boundscheck(ptr %a, ptr %b, ptr %c) {\n ret void\n}"
    line = "%q = getelementptr i8, ptr %p, i32 %i"
    assert reasons("duplicate-loop-checks", checking(line)) == [None]
    assert None not in reasons("duplicate-loop-checks", checking(line, own))


def test_a_segment_belongs_to_its_thread():
    text = checking("%q = load ptr, ptr addrspace(257) null")
    assert "thread" in refusal("duplicate-loop-checks", text)[0]


def test_types_do_not_prove_that_a_late_job_reads_the_same():
    text = checking("%q = load ptr, ptr @cell, !tbaa !3\n  store float 0.0, ptr %p, !tbaa !4")
    text += ir("""
        @cell = global ptr null
        !0 = !{!"root"}
        !1 = !{!"pointer", !0, i64 0}
        !2 = !{!"float", !0, i64 0}
        !3 = !{!1, !1, i64 0}
        !4 = !{!2, !2, i64 0}
        """)
    assert "may" in refusal("duplicate-loop-checks", text)[0]
