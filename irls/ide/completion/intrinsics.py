"""The overloads of common intrinsics that fit the types of a call."""

import re
from collections.abc import Iterator

from irls.ir.intrinsics import Intrinsic, common_intrinsics

_SCALAR = r"i[0-9]+|half|bfloat|float|double|fp128|x86_fp80|ppc_fp128"
_TYPE = re.compile(rf"<(?P<scalable>vscale x )?(?P<lanes>[0-9]+) x (?:{_SCALAR})>|{_SCALAR}")
_FLOATS = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64", "fp128": "f128"}
_FLOATS |= {"x86_fp80": "f80", "ppc_fp128": "ppcf128"}
_ONLY_SCALAR = ("@llvm.expect", "@llvm.vscale")
_REDUCTIONS = {
    "i32": "add mul and or xor smax smin umax umin",
    "float": "fmax fmin fmaximum fminimum",
}


def intrinsics_for(result: str, arguments: str) -> dict[str, Intrinsic]:
    """The common ones, and the overloads for this result. `arguments` is what follows the name."""
    found = [*_with_result(result), *_from_operand(result, arguments)]
    return common_intrinsics() | {each.name: each for each in found}


def _with_result(result: str) -> Iterator[Intrinsic]:
    if (match := _TYPE.search(result)) is None:
        return
    type_, lane = match[0], _lane(match)
    model, ending = ("float", ".f32") if lane in _FLOATS else ("i32", ".i32")
    for name, each in common_intrinsics().items():
        family = name.removesuffix(ending)
        if family == name or (match["lanes"] and family in _ONLY_SCALAR):
            continue
        if family == "@llvm.bswap" and int(lane[1:]) % 16:
            continue
        if result == each.result.replace("i1", type_.replace(lane, "i1")).replace(model, type_):
            parameters = tuple(parameter.replace(model, type_) for parameter in each.parameters)
            yield Intrinsic(f"{family}.{_mangled(match)}", result, parameters)


def _from_operand(result: str, arguments: str) -> Iterator[Intrinsic]:
    """Those whose name has a type that only the first argument tells."""
    operand = _TYPE.match(arguments.partition("(")[2].lstrip())
    if operand is None or (own := _TYPE.fullmatch(result)) is None:
        return
    is_float = _lane(operand) in _FLOATS
    if operand["lanes"] and _lane(operand) == result:
        for family in _REDUCTIONS["float" if is_float else "i32"].split():
            name = f"@llvm.vector.reduce.{family}.{_mangled(operand)}"
            yield Intrinsic(name, result, (f"{operand[0]} %vector",))
    is_same_shape = own.group("scalable", "lanes") == operand.group("scalable", "lanes")
    if is_same_shape and _lane(own) not in (*_FLOATS, "i1"):
        for family in ("fptosi.sat", "fptoui.sat") if is_float else ("scmp", "ucmp"):
            parameters = (f"{operand[0]} %a", f"{operand[0]} %b")[: 1 if is_float else 2]
            yield Intrinsic(
                f"@llvm.{family}.{_mangled(own)}.{_mangled(operand)}", result, parameters
            )


def _lane(type_: re.Match[str]) -> str:
    return type_[0].rstrip(">").rpartition(" ")[2]


def _mangled(type_: re.Match[str]) -> str:
    lane = _FLOATS.get(_lane(type_), _lane(type_))
    return f"{'nx' if type_['scalable'] else ''}v{type_['lanes']}{lane}" if type_["lanes"] else lane
