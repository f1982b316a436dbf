import pytest

from tests.helpers.ir import apply, ir, refusal, sites


def module(header="define void @callee(ptr %f)", body="call void %f()", call="<|>call void"):
    return (
        "$callee = comdat any\ndeclare void @a()\ndeclare void @b() noduplicate\n"
        f"{header} {{\n{body}\nret void\n}}\n"
        f"define void @caller() {{\n{call} @callee(ptr @a)\nret void\n}}\n"
    )


def test_calls_with_the_same_functions_share_a_clone():
    before = ir("""
        declare void @a()
        declare void @b()
        define void @swap(ptr %0, ptr %1, ...) {
          call void %0()
          call void (ptr, ptr, ...) @swap(ptr %1, ptr %0)
          call void (ptr, ptr, ...) @swap(ptr %0, ptr %1, ptr @swap)
          ret void
        }
        define void @caller(ptr %p) {
          call void (ptr, ptr, ...) @swap(ptr @a, ptr @b)
          call void (ptr, ptr, ...) @swap(ptr @a, ptr %p)
          call void (ptr, ptr, ...) @swap(ptr @a, ptr @b, i8 1)
          ret void
        }
    """)
    result = apply("specialize", before)
    assert result.startswith(before[: before.index("define void @caller")])
    assert result[result.index("define internal") :] == ir("""
        define internal void @swap_SPEC(ptr %0, ptr %1, ...) {
          call void @a()
          call void (ptr, ptr, ...) @swap(ptr @b, ptr @a)
          call void (ptr, ptr, ...) @swap_SPEC(ptr @a, ptr @b, ptr @swap)
          ret void
        }

        define internal void @swap_SPEC.1(ptr %0, ptr %1, ...) {
          call void @a()
          call void (ptr, ptr, ...) @swap(ptr %1, ptr @a)
          call void (ptr, ptr, ...) @swap_SPEC.1(ptr @a, ptr %1, ptr @swap)
          ret void
        }
        define void @caller(ptr %p) {
          call void (ptr, ptr, ...) @swap_SPEC(ptr @a, ptr @b)
          call void (ptr, ptr, ...) @swap_SPEC.1(ptr @a, ptr %p)
          call void (ptr, ptr, ...) @swap_SPEC(ptr @a, ptr @b, i8 1)
          ret void
        }
    """)


def test_the_clone_is_internal():
    header = 'define weak_odr dso_local protected dllexport void @callee(ptr %f) section "s" comdat'
    clone = 'define internal void @callee_SPEC(ptr %f) section "s" {\ncall void @a()'
    assert clone in apply("specialize", module(header))


def test_a_second_run_finds_nothing_left_to_do():
    once = apply("specialize", module())
    assert [site.refusal.reason for site in sites("specialize", once)] == [
        "@callee_SPEC does not use %f"
    ] * 2


def test_the_callee_lists_what_it_receives():
    text = module("<|>define void @callee(ptr %f)", call="call void @callee(ptr @b)\ncall void")
    (site,) = sites("specialize", text)
    assert list(site.details()) == ["%f receives @b, @a"]
    assert apply("specialize", text).count("define internal") == 2


@pytest.mark.parametrize(
    ("parts", "reason", "place"),
    [
        ({"header": "define weak void @callee(ptr %f)"}, "@callee is weak", "define weak"),
        ({"header": "define available_externally void @callee(ptr %f)"}, "linker", "define"),
        ({"header": "define void @callee(ptr %f) naked", "body": ""}, "naked", "define"),
        ({"header": "define void @callee(ptr %f) presplitcoroutine"}, "coroutine", "define"),
        ({"header": "define void @callee(ptr byval(i8) %f)"}, "%f is passed byval", "ptr byval"),
        ({"header": "define fastcc void @callee(ptr %f)"}, "convention is ccc", "call void"),
        ({"call": "<|>call aarch64_vector_pcs void"}, "is aarch64_vector_pcs", "call aarch64"),
        ({"call": "<|>call i8"}, "the call has type i8 (ptr)", "call i8"),
        ({"body": "call void @b()"}, "the call of @b is noduplicate", "call void @b"),
        ({"body": "call void (...) @llvm.localescape()"}, "frame of @callee", "call"),
        ({"body": 'call void %f() [ "ptrauth"(i32 0, i64 0) ]'}, "ptrauth", "call void %f"),
        (
            {"body": "store ptr blockaddress(@callee, %l), ptr %f\nbr label %l\nl:"},
            "the address of %l in @callee is taken",
            "%l",
        ),
    ],
)
def test_refusals(parts, reason, place):
    why, where = refusal("specialize", module(**parts))
    assert reason in why
    assert where.startswith(place)


def test_a_declaration_has_nothing_to_clone():
    text = "declare void @f(ptr)\ndefine void @g() {\ncall void @f(ptr @g)\nret void\n}"
    assert refusal("specialize", text)[0] == (
        "@f is not defined in this module: if another module of the program has it,"
        " join them with llvm-link first"
    )


def test_a_recursive_call_that_binds_more_is_not_redirected():
    text = ir("""
        declare void @a()
        define void @walk(ptr %f, ptr %g) {
          call void %g()
          call void @walk(ptr %f, ptr @a)
          ret void
        }
        define void @caller(ptr %p) {
          <|>call void @walk(ptr @a, ptr %p)
          ret void
        }
    """)
    assert "call void @walk(ptr @a, ptr @a)" in apply("specialize", text)


def test_another_name_for_a_type_is_the_same_type():
    text = "%Code = type ptr\n" + module().replace("(ptr @a)", "(%Code @a)")
    assert "call void @callee_SPEC(%Code @a)" in apply("specialize", text)


@pytest.mark.parametrize(
    ("body", "group"), [("%byte = load i8, ptr %f", "#1"), ("call void %f()", "#0")]
)
def test_reading_the_function_is_no_longer_reading_an_argument(body, group):
    text = module("define void @callee(ptr %f) #0", body, "call void").replace("@a)", "@a) #0")
    result = apply("specialize", text + "attributes #0 = { nounwind memory(argmem: read) }\n")
    assert "define void @callee(ptr %f) #0" in result
    assert f"define internal void @callee_SPEC(ptr %f) {group}" in result
    assert f"call void @callee_SPEC(ptr @a) {group}" in result
    assert ("attributes #1 = { nounwind }" in result) == (group == "#1")


@pytest.mark.parametrize(
    ("target", "body", "reason"),
    [
        ("@a(ptr swifterror %e)", "", "does not pass %e of @a as swifterror"),
        ("@a(ptr preallocated(i8) %e)", "", "does not pass %e of @a as preallocated"),
        (
            "@a(ptr) convergent",
            "call token @llvm.experimental.convergence.anchor()",
            "has no convergence token, which @a would need",
        ),
    ],
)
def test_a_call_that_would_be_invalid_once_it_is_direct(target, body, reason):
    text = module(body=f"{body}\ncall void %f(ptr null)").replace("@a()", target)
    assert refusal("specialize", text) == (f"the call of %f {reason}", "call void %f(ptr null)")
