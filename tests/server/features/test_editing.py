"""Each editing feature over the protocol: on valid text, and on the same text half typed."""

import re

import pytest

from tests.helpers.client import (
    FULL_CAPABILITIES,
    URI,
    Client,
    ResponseError,
    edited,
    find,
    span,
)
from tests.helpers.ir import diagnostics, ir

VALID = ir("""
    ; RUN: opt -S %s | FileCheck %s
    ; CHECK-NEXT: [[V:%.*]] = add {{.*}}
    %pair = type { i32, i32 }
    $_Z5twicei = comdat any
    @count = global i32 0

    declare i32 @printf(ptr noundef, ...)
    declare void @exit(i32)

    define i32 @_Z5twicei(i32 %n) #0 comdat {
      %d = shl nsw i32 %n, 1
      ret i32 %d
    }

    define i32 @main(i1 %flag, ptr %p, i64 %i) !dbg !4 {
    entry:
      %first = add i32 1, 2
      br i1 %flag, label %left, label %right
    left:
      %a = mul i32 %first, 3
      br label %join
    right:
      %b = mul i32 %first, 4
      br label %join
    join: ; preds = %right, %left
      %merged = phi i32 [ %a, %left ], [ %b, %right ]
      %field = getelementptr %pair, ptr %p, i64 %i, i32 1
      %less = icmp slt i32 %merged, 9
      %result = call i32 @_Z5twicei(i32 %merged), !dbg !5
      %printed = call i32 (ptr, ...) @printf(ptr %p, i32 %result, i32 7)
      store i32 %result, ptr @count
      ret i32 %result
    }

    attributes #0 = { nounwind }

    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2}
    !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
    !1 = !DIFile(filename: "src/a.c", directory: "/no/such/build")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !3 = !DISubroutineType(types: null)
    !4 = distinct !DISubprogram(name: "main", file: !1, line: 2, type: !3, unit: !0)
    !5 = !DILocation(line: 3, column: 10, scope: !4)
""")
# Neither function is closed, and each has an error. Every line keeps its number.
HALF_TYPED = (
    VALID.replace("\n}\n", "\n\n")
    .replace("ret i32 %d", "ret i32 %d,")
    .replace("add i32 1, 2", "add i32 1,")
)


@pytest.fixture(scope="module")
def client():
    nested = {
        "documentSymbol": {
            "hierarchicalDocumentSymbolSupport": True,
            "symbolKind": {"valueSet": list(range(1, 27))},
        }
    }
    capabilities = {**FULL_CAPABILITIES, "textDocument": FULL_CAPABILITIES["textDocument"] | nested}
    with Client(capabilities) as client:
        yield client


@pytest.fixture(params=[VALID, HALF_TYPED], ids=["valid", "half-typed"])
def text(request, client):
    client.open(request.param)
    return request.param


def at(text, marked):
    """The position of `|` in a piece of the text."""
    line, column = find(text, marked.replace("|", ""))
    return line, column + marked.index("|")


def start(where):
    return where["start"]["line"], where["start"]["character"]


def covered(text, where):
    line = text.split("\n")[where["start"]["line"]]
    return line[where["start"]["character"] : where["end"]["character"]]


def everything(text):
    return span((0, 0), (text.count("\n"), 0))


def typed(client, text, line, instead_of="  store i32 %result, ptr @count"):
    """Replaces a line by one that has the cursor at its `|`."""
    row, column = find(text, instead_of)
    client.change((row, column), (row, column + len(instead_of)), line.replace("|", ""))
    return row, column + line.index("|")


def completions(client, cursor):
    items = client.ask("completion", cursor)["items"]
    return [item["label"] for item in sorted(items, key=lambda item: item["sortText"])]


def test_the_texts_are_what_they_claim():
    assert diagnostics(VALID) == []
    faulty = {each.place.entity.name for each in diagnostics(HALF_TYPED) if each.is_error}
    assert faulty == {"@_Z5twicei", "@main"}
    assert "}" not in HALF_TYPED.split("\n")


NAMES = [
    ("mul i32 %fi|rst", "|%first =", 3),
    ("br i1 %flag|,", "|%flag, ptr", 2),
    ("[ %a, |%left", "|left:", 3),
    ("ptr @co|unt", "|@count =", 2),
    ("call i32 @_Z5|twicei", "|@_Z5twicei(i32 %n", 2),
    ("getelementptr %p|air", "|%pair =", 2),
    ("!dbg !|5", "|!5 =", 2),
    ("#|0 comdat", "|#0 =", 2),
    ("#0 com|dat", "|$_Z5twicei", 2),
]


@pytest.mark.parametrize(("use", "definition", "count"), NAMES)
def test_definition_references_and_highlight(client, text, use, definition, count):
    cursor, defined = at(text, use), at(text, definition)
    assert start(client.ask("definition", cursor)["range"]) == defined
    found = client.ask("references", cursor, context={"includeDeclaration": True})
    assert len(found) == count
    uses = client.ask("references", defined, context={"includeDeclaration": False})
    assert uses == [each for each in found if start(each["range"]) != defined]
    highlights = client.ask("documentHighlight", cursor)
    assert [each["range"] for each in highlights] == [each["range"] for each in found]
    assert [start(each["range"]) for each in highlights if each["kind"] == 3] == [defined]


@pytest.mark.parametrize(
    ("cursor", "name", "changes"),
    [
        ("mul i32 %fi|rst", "a b", {"%first": '%"a b"'}),
        ("le|ft:", "then", {"%left": "%then", "left:": "then:"}),
        ("@co|unt =", "@total", {"@count": "@total"}),
        ("call i32 @_Z|5", "twice", {"_Z5twicei": "twice"}),
        ("%pa|ir =", "struct.pair", {"%pair": "%struct.pair"}),
        ("!dbg !|5", "50", {"!5": "!50"}),
        ("#|0 comdat", "7", {"#0": "#7"}),
        ("$_Z|5", "c", {"$_Z5twicei": "$c", "#0 comdat": "#0 comdat($c)"}),
    ],
)
def test_rename(client, text, cursor, name, changes):
    expected = text
    for old, new in changes.items():
        expected = expected.replace(old, new)
    assert edited(text, client.ask("rename", at(text, cursor), newName=name)) == expected


def test_rename_is_prepared_and_refuses_a_clash(client, text):
    prepared = client.ask("prepareRename", at(text, "%mer|ged"))
    assert covered(text, prepared["range"]) == prepared["placeholder"] == "merged"
    with pytest.raises(ResponseError, match="%left is already defined, on line 19"):
        client.ask("rename", at(text, "%mer|ged"), newName="left")
    with pytest.raises(ResponseError, match="no name here"):
        client.ask("prepareRename", at(text, "ph|i"))


def test_document_symbols(client, text):
    found = {each["name"]: each for each in client.ask("documentSymbol")}
    assert list(found) == [
        *("%pair", "$_Z5twicei", "@count", "@printf", "@exit", "@_Z5twicei", "@main", "#0"),
        *("!llvm.dbg.cu", "!llvm.module.flags"),
    ]
    assert found["@_Z5twicei"]["detail"] == "twice(int)"
    assert covered(text, found["@main"]["selectionRange"]) == "@main"
    blocks = [each["name"] for each in found["@main"]["children"]]
    assert blocks == ["%entry", "%left", "%right", "%join"]
    client.change((0, 0), (0, 0), "\n")
    (main,) = (each for each in client.ask("documentSymbol") if each["name"] == "@main")
    assert covered(f"\n{text}", main["children"][1]["selectionRange"]) == "left:"


def test_workspace_symbols_match_demangled_names(client, text):
    (found,) = client.request("workspace/symbol", query="twice(int")
    assert covered(text, found["location"]["range"]) == "@_Z5twicei"


def test_workspace_symbols_follow_files_that_are_not_open(tmp_path):
    path = tmp_path / "lib" / "a.ll"
    path.parent.mkdir()
    path.write_text("declare void @parse_all()\ndeclare void @parse()\n")
    with Client(root=tmp_path.as_uri()) as client:

        def names():
            return [each["name"] for each in client.request("workspace/symbol", query="parse")]

        assert names() == ["@parse", "@parse_all"]
        path.write_text("declare void @reparse()\n")
        assert names() == ["@reparse"]
        client.open("declare void @parser()\n", path.as_uri())
        assert names() == ["@parser"]
        (flat,) = client.ask("documentSymbol", uri=path.as_uri())
        assert flat["location"]["uri"] == path.as_uri()


def test_folding(client, text):
    closed = text == VALID
    found = {(each["startLine"], each["endLine"]) for each in client.ask("foldingRange")}
    comment, declarations, metadata = (0, 1), (6, 7), (36, 43)
    functions = {(9, 11 + closed), (14, 31 + closed)}
    blocks = {(15, 17), (18, 20), (21, 23), (24, 31)}
    assert found == {comment, declarations, metadata, *functions, *blocks}


def test_call_hierarchy(client, text):
    (twice,) = client.ask("prepareCallHierarchy", at(text, "call i32 @_Z|5"))
    (call,) = client.request("callHierarchy/incomingCalls", item=twice)
    assert call["from"]["name"] == "@main"
    assert [start(each) for each in call["fromRanges"]] == [at(text, "call i32 |@_Z5")]
    outgoing = client.request("callHierarchy/outgoingCalls", item=call["from"])
    assert [each["to"]["name"] for each in outgoing] == ["@_Z5twicei", "@printf"]


@pytest.mark.parametrize(
    ("cursor", "expected"),
    [
        ("slt i32 %mer|ged", "`i32 %merged` is defined in `%join`, on line 26"),
        ("%le|ss", "`i1 %less`"),
        ("br i1 %fl|ag", "`i1 %flag` is parameter 1 of `@main`"),
        ("jo|in:", "`%left`, `%right`\n- Successors: none\n- Immediate dominator: `%entry`"),
        ("#|0 comdat", "attributes #0 = { nounwind }"),
        ("!dbg !|5", "scope: !4)\n```\n\nSource: `src/a.c:3:10` in `main`"),
        ("!d|bg !5", "Source: `src/a.c:3:10`"),
        ("call i32 @_Z|5", "twice(int)"),
        ("ic|mp", "(https://llvm.org/docs/LangRef.html#icmp-instruction)"),
        ("sl|t", "Less, as signed numbers"),
        ("noun|wind", "No exception leaves"),
    ],
)
def test_hover(client, text, cursor, expected):
    assert expected in client.ask("hover", at(text, cursor))["contents"]["value"]


def test_a_debug_location_leads_to_the_source(client, text, tmp_path):
    uri, source = (tmp_path / "a.ll").as_uri(), tmp_path / "src" / "a.c"
    client.open(text, uri)
    without_source = client.ask("definition", at(text, "!d|bg !5"), uri=uri)
    assert start(without_source["range"]) == at(text, "|!5 =")
    told = client.wait_for(lambda message: message.get("method") == "window/showMessage")
    assert "Cannot find a.c" in told["params"]["message"]
    assert str(source) in told["params"]["message"]
    source.parent.mkdir()
    source.touch()
    expected = {"uri": source.as_uri(), "range": span((2, 9), (2, 9))}
    assert client.ask("definition", at(text, "!d|bg !5"), uri=uri) == expected
    assert client.ask("definition", at(text, "!DILoc|ation"), uri=uri) == expected
    assert client.ask("declaration", at(text, "%res|ult ="), uri=uri) == expected
    client.notify("textDocument/didClose", textDocument={"uri": uri})


@pytest.mark.parametrize(
    ("line", "replaced"),
    [
        ("  %new = add i32 %mer|ged, 1", "%merged"),
        ("  %new = ad|d i32 1, 2", "add"),
        ('  %new = add i32 %"a |b", 1', '%"a b"'),
        ('  %new = add i32 %|"a b", 1', '%"a b"'),
        ('  %new = add i32 %"a|, %"b"', '%"a'),
        ("  %new = add |i32 1, 2", ""),
    ],
)
def test_completion_replaces_the_whole_word(client, text, line, replaced):
    item, *_ = client.ask("completion", typed(client, text, line))["items"]
    first, last = (item["textEdit"]["range"][end]["character"] for end in ("start", "end"))
    assert line.replace("|", "")[first:last] == replaced


def test_completion_offers_dominating_values_of_the_right_type_first(client, text):
    found = completions(client, typed(client, text, "  %new = add i32 %merged, %|"))
    assert found[:3] == ["%printed", "%result", "%merged"]
    assert set(found[3:]) == {"%first", "%less", "%field", "%flag", "%p", "%i"}


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("  br label %|", ["%left", "%right", "%join"]),
        ("  %new = phi i32 [ 0, %left ], [ 1, |", ["%right", "%left"]),
        ("  %new = |", ["add", "sub"]),
        ("  %new = alloca %|", ["%pair"]),
        ("  ret |", ["i32"]),
        ("  store i32 0, ptr @|", ["@count"]),
        ("  call void @|", ["@exit"]),
    ],
)
def test_completion_knows_the_place(client, text, line, first):
    assert completions(client, typed(client, text, line))[: len(first)] == first


def test_completing_an_intrinsic_declares_it(client, text):
    line = "  %new = call i32 @llvm.sm|(i32 1, i32 2)"
    items = client.ask("completion", typed(client, text, line))["items"]
    (item,) = (each for each in items if each["label"] == "@llvm.smax.i32")
    before = text.replace("  store i32 %result, ptr @count", line.replace("|", ""))
    edits = [item["textEdit"], *item["additionalTextEdits"]]
    assert edited(before, {"documentChanges": [{"edits": edits}]}) == before.replace(
        "@llvm.sm(", "@llvm.smax.i32("
    ).replace("define i32 @main", "declare i32 @llvm.smax.i32(i32, i32)\n\ndefine i32 @main")


@pytest.mark.parametrize(
    ("line", "label", "active"),
    [
        ("  call i32 @_Z5twicei(|", "i32 @_Z5twicei(i32 %n)", "i32 %n"),
        ("  call i32 (ptr, ...) @printf(ptr %p, i32 1, |)", "i32 @printf(ptr noundef, ...)", "..."),
        ("  call i32 @printf({ i8, i8 } { i8 1, |", "i32 @printf(ptr noundef, ...)", "ptr noundef"),
        ("  call i8 @llvm.smax.i8(i8 1,|", "i8 @llvm.smax.i8(i8 %a, i8 %b)", "i8 %b"),
    ],
)
def test_signature_help(client, text, line, label, active):
    found = client.ask("signatureHelp", typed(client, text, line))
    (signature,) = found["signatures"]
    assert signature["label"] == label
    assert label[slice(*signature["parameters"][found["activeParameter"]]["label"])] == active


def decoded(client, text, data):
    """Each token's line, text and type. Columns count UTF-16 units."""
    types = client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"]
    lines = [line.encode("utf-16-le") for line in text.split("\n")]
    found, line, column = [], 0, 0
    for down, right, length, kind in zip(*(data[i::5] for i in range(4)), strict=True):
        line, column = line + down, right if down else column + right
        word = lines[line][2 * column : 2 * (column + length)].decode("utf-16-le")
        found.append((line, word, types[kind]))
    return found


def test_semantic_tokens(client, text):
    found = decoded(client, text, client.ask("semanticTokens/full")["data"])
    assert {(word, kind) for _, word, kind in found} >= {
        *[("RUN:", "keyword"), ("CHECK-NEXT:", "keyword"), (" = add ", "comment")],
        *[("[[V:%.*]]", "macro"), ("{{.*}}", "regexp"), ("%pair", "struct"), ("i32", "type")],
        *[("@printf", "function"), ("@count", "variable"), ("%flag", "parameter")],
        *[("%left", "namespace"), ("left:", "namespace"), ("nsw", "modifier"), ("9", "number")],
        *[("phi", "keyword"), ("#0", "decorator"), ("!5", "macro"), ("line:", "property")],
    }
    assert re.findall(r"\w+", " ".join(word for _, word, _ in found)) == re.findall(r"\w+", text)
    ranged = client.ask("semanticTokens/range", range=span((10, 0), (39, 0)))["data"]
    assert decoded(client, text, ranged) == [each for each in found if 10 <= each[0] < 39]


def test_a_delta_of_semantic_tokens_gives_the_full_answer(client, text):
    old = client.ask("semanticTokens/full")
    typed(client, text, "declare void @count()|", instead_of="@count = global i32 0")
    delta = client.ask("semanticTokens/full/delta", previousResultId=old["resultId"])
    data, (edit,) = old["data"], delta["edits"]
    data[edit["start"] : edit["start"] + edit["deleteCount"]] = edit["data"]
    changed = text.replace("@count = global i32 0", "declare void @count()")
    assert (30, "@count", "function") in decoded(client, changed, data)
    client.open(changed)
    assert data == client.ask("semanticTokens/full")["data"]
    assert client.ask("semanticTokens/full/delta", previousResultId="stale")["data"] == data


def test_semantic_tokens_count_the_clients_units_and_end_with_their_line(client):
    text = '@"😀" = global i8 1 @b = global i8 2 /* é\n */ @c = global i8 3\n'
    client.open(text)
    found = decoded(client, text, client.ask("semanticTokens/full")["data"])
    assert [word for _, word, _ in found] == [
        *('@"😀"', "global", "i8", "1", "@b", "global", "i8", "2", "/* é"),
        *(" */", "@c", "global", "i8", "3"),
    ]


def test_inlay_hints(client, text):
    found = client.ask("inlayHint", range=everything(text))
    assert [(each["label"], tuple(each["position"].values())) for each in found] == [
        ("0:", at(text, "|%d =")),
        ("+4 + 8 * %i bytes", at(text, "%i, i32 1|")),
        (": i1", at(text, "%less|")),
    ]


def test_code_lens(client, text):
    lenses = client.ask("codeLens")
    if text == HALF_TYPED:
        assert lenses == []
        return
    assert [start(each["range"]) for each in lenses] == [(14, 0)]
    main = lenses[0]["command"]
    assert (main["title"], main["command"]) == ("1 foldable phi", "irls.showSites")
    uri, (site,) = main["arguments"]
    assert (uri, start(site["range"])) == (URI, at(text, "|%merged ="))


def test_code_lens_counts_calls_below_a_broken_function(client):
    client.open(
        ir("""
        define void @broken() {
          %x = add i32 1,
        define void @apply(ptr %f) {
          call void %f()
          ret void
        }
        define void @main() {
          call void @apply(ptr @main)
          call void @apply(ptr @apply)
          ret void
        }
        """)
    )
    commands = [client.request("codeLens/resolve", **each) for each in client.ask("codeLens")]
    titles = [each["command"]["title"] for each in commands]
    assert titles == ["2 specializable calls"]


def test_in_a_large_file_an_empty_lens_goes_once_it_is_shown():
    with Client({"workspace": {"codeLens": {"refreshSupport": True}}}) as client:
        client.open(VALID + "; padding\n" * 10_000)
        lenses = [client.request("codeLens/resolve", **each) for each in client.ask("codeLens")]
        assert [each["command"]["title"] for each in lenses] == ["", "1 foldable phi"]
        client.answer("workspace/codeLens/refresh", result=None)
        assert [each["range"] for each in client.ask("codeLens")] == [lenses[1]["range"]]
