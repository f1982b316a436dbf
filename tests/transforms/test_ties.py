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


def test_a_job_has_another_threads_treatment_of_denormals():
    text = checking("%x = fptosi float 1.0 to i64\n  %q = getelementptr i8, ptr %p, i64 %x")
    assert reasons("duplicate-loop-checks", text) == [None]
    flushing = text.replace("i32 %n) ", 'i32 %n) "denormal-fp-math"="dynamic"')
    assert "denormal" in refusal("duplicate-loop-checks", flushing)[0]


def test_a_pure_function_may_return_a_thread_local_address():
    text = checking("%q = call ptr @slot(i32 %i)")
    text += "declare ptr @slot(i32) willreturn nounwind memory(none)"
    assert refusal("duplicate-loop-checks", text)[0].endswith("another result in the job")


def test_a_naked_function_has_no_room_for_a_jobs_arguments():
    text = ir("""
        declare void @poolcheck(ptr, ptr)
        define void @f() naked {
          br label %loop
        loop:
          call void @poolcheck(ptr null, ptr @f)
          br i1 false, label %loop, label %done
        done:
          unreachable
        }
        """)
    assert "naked" in refusal("duplicate-loop-checks", text)[0]


def test_code_that_is_not_emitted_may_use_what_nothing_defines():
    def using(above):
        return looping("store i8 0, ptr @g", above=above, prefix="available_externally")

    assert reasons("extract-loop", using("@g = global i8 0")) == [None]
    assert "nothing may define @g" in refusal("extract-loop", using("@g = external global i8"))[0]


@pytest.mark.parametrize(
    ("visitor", "user", "reason"),
    [
        ("declare void @visitor()", "available_externally void @user()", "nothing may define"),
        (
            "define internal void @visitor() comdat($user) {\n  ret void\n}\n$user = comdat any",
            "linkonce_odr void @user() comdat",
            "private to the comdat $user",
        ),
    ],
)
def test_a_clone_names_nothing_that_goes_with_its_caller(visitor, user, reason):
    text = calling_back("").replace("define void @visitor()  {\n  ret void\n}", visitor)
    assert reason in refusal("specialize", text.replace("void @user()", user))[0]


@pytest.mark.parametrize(
    "line",
    [
        "store i8 0, ptr @alias",
        'call void asm sideeffect "incb member(%rip)", ""()',
        'call void asm sideeffect ".globl marker; marker: nop", ""()',
    ],
)
def test_a_part_joins_the_comdat_that_it_is_tied_to_indirectly(line):
    above = """$f = comdat any
        @member = internal global i8 0, comdat($f)
        @alias = internal alias i8, ptr @member"""
    result = apply("extract-loop", looping(line, "comdat", above, "linkonce_odr"))
    assert "comdat($f)" in header_of("@f.loop", result)


def test_a_part_stays_in_its_functions_section():
    result = apply("extract-loop", looping("", 'nounwind section ".ramfunc"'))
    assert 'section ".ramfunc"' in header_of("@f.loop", result)


@pytest.mark.parametrize(
    "line",
    [
        'call void asm sideeffect ".long ${0:c}", "X"(i32 %n)',
        'call i32 asm sideeffect ".long ${1:c}", "=r,ri"(i32 %n)',
        "call i1 @llvm.is.constant.i32(i32 %n)",
    ],
)
def test_other_needs_for_a_constant(line):
    text = looping(line, "alwaysinline", "declare i1 @llvm.is.constant.i32(i32)")
    assert refusal("extract-loop", text)[0].endswith(("become a constant", "optimized away"))


def test_an_argument_that_becomes_an_immediate_stays_a_constant():
    text = ir("""
        @table = global [4 x i8] zeroinitializer
        define void @note(ptr %p) alwaysinline {
          call void asm sideeffect "# $0", "i"(ptr %p)
          ret void
        }
        define void @user() {
          call void @note(ptr getelementptr (i8, ptr @table, i64 1))
          ret void
        }
        """)
    assert "@note is always inlined" in refusal("expand-constexpr", text)[0]


@pytest.mark.parametrize(
    ("host", "reason"),
    [
        ('"target-features"="-sse2"', "lacks +sse2"),
        ('"use-soft-float"="true"', "passes floats in another way"),
        ('"target-features"="+avx2"', "may pass vectors in another way"),
    ],
)
def test_forced_inlining_changes_nothing_in_how_code_is_compiled(host, reason):
    text = calling_back("", "alwaysinline").replace("(ptr %visit)", f"(ptr %visit) {host}")
    call = "call void @wide(<4 x i64> zeroinitializer)"
    text = text.replace("alwaysinline {", f"alwaysinline {{\n  {call}")
    assert refusal("specialize", text + "declare void @wide(<4 x i64>)")[0].endswith(reason)


def test_no_slot_needs_more_alignment_than_the_stack_gets():
    text = looping("%wide = load <4 x i64>, ptr %p", '"no-realign-stack"')
    assert "does not realign" in refusal("extract-loop", text)[0]


def test_assembly_code_that_reads_the_frame_stays_in_it():
    line = 'call i64 asm sideeffect "mov 8(%rbp), $0", "=r{}"()'
    assert refusal("extract-loop", looping(line.format("")))[0].endswith("frame of @f by rbp")
    assert reasons("extract-loop", looping(line.format(",~{rbp}"))) == [None]


def test_an_inlined_callee_asks_about_its_hosts_frame():
    above = """declare ptr @llvm.returnaddress(i32)
        define ptr @caller() alwaysinline {
          %address = call ptr @llvm.returnaddress(i32 0)
          ret ptr %address
        }"""
    text = looping("call ptr @caller()", above=above)
    assert refusal("extract-loop", text)[0].endswith("depends on the frame of @f")
