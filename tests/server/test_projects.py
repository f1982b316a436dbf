import os

import pytest

from tests.helpers.client import Client, edited

WIDE = "define i8 @f() {\n  ret i8 300\n}\n"


def codes(client, uri):
    return [each["code"] for each in client.diagnostics(uri)]


def test_the_project_applies_until_it_changes_or_the_editor_overrides_it(tmp_path):
    toml, uri = tmp_path / "irls.toml", (tmp_path / "a.ll").as_uri()
    toml.write_text('ignore = ["integer-overflow"]\n')
    with Client() as client:
        client.open(WIDE, uri)
        assert codes(client, uri) == []
        client.notify("workspace/didChangeConfiguration", settings={"irls": {"ignore": ["type"]}})
        assert codes(client, uri) == ["integer-overflow"]
        client.notify("workspace/didChangeConfiguration", settings={"irls": {}})
        assert codes(client, uri) == []
        toml.write_text("\nignoer = []\n")
        client.notify(
            "workspace/didChangeWatchedFiles", changes=[{"uri": toml.as_uri(), "type": 2}]
        )
        assert codes(client, uri) == ["integer-overflow"]
        about = client.wait_for(lambda each: each.get("params", {}).get("uri") == toml.as_uri())
        (mistake,) = about["params"]["diagnostics"]
        assert (mistake["range"]["start"]["line"], "mean ignore?" in mistake["message"]) == (
            1,
            True,
        )


@pytest.mark.parametrize("is_trusted", [False, True])
def test_a_program_needs_the_editors_trust(tmp_path, is_trusted):
    (tmp_path / "irls.toml").write_text('llvm = "./as"\n')
    (tmp_path / "as").write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    (tmp_path / "as").chmod(0o755)
    settings = {"trustedFolders": [str(tmp_path)] if is_trusted else []}
    with Client(settings=settings, env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}) as client:
        notices = []
        for name in "ab":
            client.open(WIDE, uri := (tmp_path / f"{name}.ll").as_uri())
            client.diagnostics(uri)
            notices.append(sum("irls --trust" in str(each) for each in client.unclaimed))
            client.unclaimed.clear()
    assert ((tmp_path / "ran").exists(), notices) == (is_trusted, [int(not is_trusted), 0])


def test_the_fix_that_silences_a_warning():
    with Client() as client:
        client.open(WIDE)
        client.diagnostics()
        (action,) = [each for each in client.actions((1, 10)) if each["title"].startswith("Ignore")]
        text = edited(WIDE, action["edit"])
        assert text == WIDE.replace("  ret", "  ; irls-ignore: integer-overflow\n  ret")
        client.open(text, "file:///other.ll")
        assert codes(client, "file:///other.ll") == []


def test_a_silencing_comment_counts_from_the_keystroke_that_adds_it_to_the_one_that_ends_it():
    with Client() as client:

        def codes_after(start, end, text):
            client.change(start, end, text)
            return [each["code"] for each in client.diagnostics()]

        client.open("@g = global i8 0\n" + WIDE.replace("300", "%x"))
        (error,) = client.diagnostics()
        assert codes_after((0, 0), (0, 0), f"; irls-ignore-file: {error['code']}\n") == []
        assert codes_after((3, 10), (3, 11), "y") == []
        assert codes_after((0, 0), (1, 0), "") == [error["code"]]
