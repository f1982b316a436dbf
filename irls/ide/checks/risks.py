"""Why a test may fail after a rename or a copy, even if each check spells the right name."""

import re

from irls.ide.checks.reading import checks_of, lit_test_of, subjects
from irls.ir.function import Function
from irls.ir.module import Module
from irls.syntax.check_subjects import is_about_the_module
from irls.syntax.names import bare_name, is_numbered
from irls.syntax.pass_names import PASSES
from irls.syntax.pipelines import names_in, pipelines

_OTHER_FILES = re.compile(r"%[Sp]\b|%s\.|\bsplit-file\b")
_HASHES_NAMES = re.compile(r"summary|thinlto|pgo-|-profile|instrprof|pseudo-probe|name-anon|rename")
_COLUMN = re.compile(r":[0-9]+: *error")
_NUMBERED = re.compile(r"![0-9]+|@(?!llvm)[\w.]*\.[0-9]+\b|@[0-9]+")
_LEVEL = re.compile(r"\bopt\b[^|\n]*\s-O[1-3sz]\b")

_MATHS = """a?(?:sin|cos|tan)h? atan2 sincos sinpi cospi cabs cbrt ceil copysign erfc?
    exp(?:2|10|m1)? fabs fdim floor fma fm(?:ax|in)(?:imum(?:_num)?)? fmod frexp hypot i?logb ldexp
    [lt]gamma l{0,2}(?:rint|round) log(?:2|10|1p)? modf nan nearbyint next(?:after|toward) pow
    remainder remquo roundeven scalbl?n sqrt trunc"""
_LIBRARY = r"""
    main _[_I]\w+ _Z[nd]\w+ _ZSt9terminatev _(?:setjmp|longjmp|[Ee]xit) \?\?[23_].* objc_\w+
    (?:str|stp|mem|wcs)[a-z]{3,7}(?:_\w+)? \w*(?:printf|scanf) \w*(?:alloc|memalign)(?:f|array)?
    \w*_personality\w* (?:vec_)?free b(?:cmp|copy|zero) l{0,2}abs f[fl]sl{0,2} ato(?:[fi]|ll?)
    is(?:digit|ascii) toascii (?:hton|ntoh)[ls] exec[lv][ePp]{0,2}
    f?(?:get|put)(?:c|s|char)(?:_unlocked)? [fp]?(?:read|write)(?:_unlocked)?
    (?:f|fd|p)?open(?:64|dir)? [fp]close closedir [fl]?stat(?:vfs)?(?:64)?
    f(?:seek|tell)o?(?:64)? f[gs]etpos f(?:try|un)?lockfile f(?:eof|error|flush|ileno|ork) abort
    access atexit l?ch(?:mod|own) clearerr ctermid exit get(?:env|itimer|login_r|pwnam|timeofday)
    mk(?:dir|time) perror qsort readlink realpath remove rename rewind rmdir setitimer setv?buf
    system times tmpfile(?:64)? uname ungetc unlink unsetenv utimes?
    ProcessCLRException setjmp longjmp"""
#: Functions that passes know by name, and a few more that are spelt like them.
_KNOWN_TO_LLVM = re.compile("|".join([f"(?:{'|'.join(_MATHS.split())})[fl]?", *_LIBRARY.split()]))


def risk_of_renaming(old: str, new: str, module: Module, function: Function | None) -> str | None:
    commands = "\n".join(lit_test_of(module).commands)
    patterns = [each.pattern.text for each in checks_of(module)]
    if is_numbered(old):
        return "LLVM will number the rest anew"
    if any(map(_COLUMN.search, patterns)):
        return "a check expects an error in a certain column"
    if re.search(r"\bsed\b", commands):
        return "sed edits the test before it runs"
    if function:
        return None
    for name in (old, new) if module.function(old) else ():
        if _KNOWN_TO_LLVM.fullmatch(bare_name(name)):
            return f"passes may know {name} by its name"
    if _OTHER_FILES.search(commands):
        return f"another input of the test may name {old}"
    if _HASHES_NAMES.search(commands) or any("gv: " in each for each in patterns):
        return "the output may hold a hash of the name"
    if any(re.search(r"@llvm\.(?:compiler\.)?used\b", each) and old in each for each in patterns):
        return "passes sort the list of used globals by name"
    return None


def risk_of_copying(function: Function, module: Module) -> str | None:
    commands = "\n".join(lit_test_of(module).commands)
    own = [check for check, subject in subjects(module).items() if subject is function.entity]
    if re.search(r"\bnot\s", commands):
        return "the test expects an error"
    if "-implicit-check-not" in commands or not any(each.suffix != "NOT" for each in own):
        return "other checks may see the copy"
    if function.spells("!dbg"):
        return "the copy has debug info of its own"
    if _looks_across_functions(commands, module):
        return "its passes look at the whole module"
    numbered = (name for each in own for name in _NUMBERED.findall(each.pattern.text))
    if any(name[0] == "!" or not module.entity(name) for name in numbered):
        return "its checks spell numbers that LLVM gives out across the module"
    inside = (each for each in checks_of(module) if each.keyword.entity is function.entity)
    close = function.body.close or 0
    if any(each.keyword.start < close and is_about_the_module(each) for each in inside):
        return "its checks are also about the rest of the output"
    if any(re.search(rf"@{re.escape(function.name[1:])}\.", each.pattern.text) for each in own):
        return "passes make functions from it, whose order may change"
    return None


def _looks_across_functions(commands: str, module: Module) -> bool:
    names = (each.place.text for found, _ in pipelines(module.source) for each in names_in(found))
    kinds = {PASSES.get(name) for name in names}
    return bool(_LEVEL.search(commands) or kinds & {"module pass", "CGSCC pass"})
