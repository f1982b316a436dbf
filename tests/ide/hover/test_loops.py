from irls.ide.hover import loops
from irls.ide.hover.sections import hover
from tests.helpers.ir import ir, query

NEST = ir("""
    declare void @poolcheck(ptr, ptr)
    declare void @log(i32)
    define i32 @f(ptr %p, i32 %n) {
    entry:
      br label %outer
    outer:
      %i = phi i32 [ 0, %entry ], [ %next, %latch ]
      %skip = icmp eq i32 %i, 7
      br i1 %skip, label %exit, label %inner
    inner:
      %j = phi i32 [ %i, %outer ], [ %next, %inner ]
      %next = add i32 %j, 1
      call void @poolcheck(ptr null, ptr %p)
      call void @log(i32 %j)
      %more = icmp slt i32 %next, %n
      br i1 %more, label %inner, label %latch
    latch:
      br label %outer
    exit:
      ret i32 %i
    }
""")


def at(text, word):
    return query(text.replace(word, f"<|>{word}", 1))


def described(asked):
    return [section.markdown for section in loops.sections(asked)]


def test_what_a_loop_is():
    assert described(at(NEST, "inner:")) == [
        ir("""
            **Loop** `%inner` at depth 2, inside `%outer`

            - Blocks: `%inner`
            - Preheader: none; entered from `%outer`
            - Latches: `%inner`
            - Exits: `%latch`
            - Values in: `%i`, `%p`, `%n`
            - Values out: `%next`""")
    ]
    (outer,) = described(at(NEST, "outer:"))
    assert "- Preheader: `%entry`\n" in outer
    assert outer.endswith("- Inner loops: `%inner`\n- Values in: `%p`, `%n`\n- Values out: `%i`")


def test_what_applies_and_what_prevents_the_rest():
    markdown = hover(at(NEST, "inner:")).markdown
    assert "**Loop** `%inner`" in markdown
    assert "**extract-loop** applies" in markdown
    assert "**break-self-loop** applies" in markdown
    reason = "the call of `@log` is not known to return (line 14)"
    assert f"**duplicate-loop-checks** does not apply: {reason}" in markdown


def test_only_a_header_has_it():
    assert described(at(NEST, "latch:")) == described(at(NEST, "add i32")) == []


def test_a_header_without_a_label():
    text = "define void @f() {\n  br label %1\n  br label %1 ; again\n}"
    assert described(at(text, "%1 ;"))[0].startswith("**Loop** `%1` at depth 1\n")


def test_an_irreducible_cycle_is_named_as_such():
    text = ir("""
        define void @f(i1 %c) {
          br i1 %c, label %a, label %b
        a:
          br label %b
        b:
          br label %a
        }
    """)
    (markdown,) = described(at(text, "b:"))
    assert markdown.startswith("**Irreducible cycle** through `%a`, `%b`")


def test_half_typed_code():
    for end in range(NEST.index("inner:") + 6, len(NEST), 3):
        asked = at(NEST[:end], "inner:")
        assert bool(described(asked)) == (end >= NEST.index("label %latch") + len("label %l"))
        hover(asked)
