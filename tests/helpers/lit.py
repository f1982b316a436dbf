import os
import re
import sys
from pathlib import Path

from irls.ir.module import Module
from irls.lit.results import run_test
from irls.lit.running import Case
from irls.lit.updating import update_checks
from irls.settings.options import Settings
from irls.syntax.filecheck import directives, read_lit_test
from irls.syntax.text import split_lines
from tests.helpers.tools import corpus, need, read, run

#: A machine with no LLVM.
BARE = {"PATH": os.path.dirname(sys.executable)}


def tools():
    need("FileCheck-22")
    return str(Path(need("opt-22")).resolve().parent)


def result_for(text, path=None, line=None, **settings):
    source = Module.of(text).source
    return run_test(Case(path, text), source, Settings(**{"tools": tools(), **settings}), line)


def updated(text, path=None, function=None, **settings):
    return update_checks(
        Case(path, text), Module.of(text), Settings(tools=tools(), **settings), function
    )


def failures(result, text):
    """The line of each, from 1, with its message."""
    source, found = Module.of(text).source, []
    for failure in result.failures:
        place = failure.diagnostic.place
        entity = next(e for e in source.entities if e.text == place.entity.text)
        line = source.position_of(place._replace(entity=entity)).line
        found.append((line + 1, failure.diagnostic.message))
    return found


def check_lines(text):
    """Each directive by its line, from 0."""
    source = Module.of(text).source
    test = read_lit_test(source)
    found = (each for entity in source.entities for each in directives(entity, test))
    return {source.position_of(each.keyword).line: each for each in found}


def without_checks(text):
    checks, lines = check_lines(text), split_lines(text)
    kept = (
        re.sub(r"\A\s*;.*\n?|[ \t]*;.*", "", line) if i in checks else line
        for i, line in enumerate(lines)
    )
    return "".join(line for line in kept if not re.match(r";\.?$|;; NOTE: These prefixes", line))


def corpus_tests(tool):
    uses = re.compile(rf"RUN:.*\b(?:{tool})\b(?:.|\\\n)*FileCheck")
    return [path for path in corpus("valid", "invalid") if uses.search(read(path))]


def codes_of_plain_lit(folder):
    (folder / "lit.cfg").write_text(
        "import lit.formats\nconfig.name = 'plain'\nconfig.suffixes = ['.ll']\n"
        "config.test_format = lit.formats.ShTest()\n"
        f"config.environment['PATH'] = '{tools()}:/usr/bin:/bin'\n"
    )
    main = "from lit.main import main; main()"
    said = run(sys.executable, "-c", main, "-j2", folder, check=False).stdout
    (folder / "lit.cfg").unlink()
    return {name: code for code, name in re.findall(r"(?m)^(\w+): plain :: (\S+)", said)}
