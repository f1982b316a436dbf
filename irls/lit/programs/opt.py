"""The embedded `opt`, for a machine that has no other. It refuses what it would get wrong."""

import re

from irls.lit.programs import give_up
from irls.llvm.passes import PASSES, names_in
from irls.llvm.programs import command_for, opt
from irls.llvm.programs.common import Program
from irls.support.process import run


def main() -> None:
    program = Program("opt", opt.OPTIONS, opt.SWITCHES)
    given = program.given
    for name in names_in(given.passes or ""):
        if name and name not in PASSES:
            give_up(f"the pass '{name}' needs an opt: the embedded LLVM lacks it")
    if program.others:
        listed = run([*command_for("opt"), "-help-list-hidden"], seconds=60).output.decode()
        known = set(re.findall(r"(?m)^  --?([-\w.]+)", listed))
        for option in program.others:
            if option.lstrip("-").partition("=")[0] not in known:
                give_up(f"the option {option[1:]} needs an opt: the embedded LLVM lacks it")
    if not (given.is_text or given.is_silent):
        give_up("bitcode needs an opt: the embedded LLVM takes -S")
    opt.optimize(program)
