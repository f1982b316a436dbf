"""The signatures of common intrinsics, for an editor to offer. LLVM knows thousands more.

It can describe an intrinsic that it is shown, but it cannot list them or name their parameters.
"""

from functools import cache
from typing import NamedTuple


class Intrinsic(NamedTuple):
    """One overload, such as `@llvm.smax.i32`."""

    name: str
    result: str
    #: Each with its type and a name, such as `i32 %a`.
    parameters: tuple[str, ...]

    @property
    def declaration(self) -> str:
        """LLVM adds the attributes itself."""
        types = ", ".join(each.rpartition(" ")[0] for each in self.parameters)
        return f"declare {self.result} {self.name}({types})"


# What stands for `T`, by its suffix in the name.
_INTEGERS = {f".i{bits}": f"i{bits}" for bits in (8, 16, 32, 64)}
_WORDS = {".i32": "i32", ".i64": "i64"}
_FLOATS = {".f32": "float", ".f64": "double"}
_POINTER = {".p0": "ptr"}
_FIXED = {"": ""}

# Families, their overloads, their result and their parameters.
_TABLE = (
    ("memcpy memmove", {".p0.p0.i64": "i64"}, "void", "ptr %to, ptr %from, T %size, i1 %volatile"),
    ("memset", {".p0.i64": "i64"}, "void", "ptr %to, i8 %byte, T %size, i1 %volatile"),
    ("lifetime.start lifetime.end", _POINTER, "void", "T %object"),
    ("smax smin umax umin", _INTEGERS, "T", "T %a, T %b"),
    ("sadd.sat uadd.sat ssub.sat usub.sat", _INTEGERS, "T", "T %a, T %b"),
    ("sadd.with.overflow ssub.with.overflow smul.with.overflow", _WORDS, "{ T, i1 }", "T %a, T %b"),
    ("uadd.with.overflow usub.with.overflow umul.with.overflow", _WORDS, "{ T, i1 }", "T %a, T %b"),
    ("abs", _INTEGERS, "T", "T %x, i1 %min_is_poison"),
    ("ctlz cttz", _INTEGERS, "T", "T %x, i1 %zero_is_poison"),
    ("ctpop bitreverse", _INTEGERS, "T", "T %x"),
    ("bswap", {".i16": "i16", **_WORDS}, "T", "T %x"),
    ("fshl fshr", _WORDS, "T", "T %high, T %low, T %shift"),
    ("sqrt fabs floor ceil trunc round roundeven rint", _FLOATS, "T", "T %x"),
    ("sin cos tan exp exp2 log log2 log10", _FLOATS, "T", "T %x"),
    ("pow minnum maxnum minimum maximum", _FLOATS, "T", "T %a, T %b"),
    ("copysign", _FLOATS, "T", "T %magnitude, T %sign"),
    ("fma fmuladd", _FLOATS, "T", "T %a, T %b, T %addend"),
    ("expect", {".i1": "i1", **_WORDS}, "T", "T %value, T %expected"),
    ("assume", _FIXED, "void", "i1 %condition"),
    ("trap debugtrap donothing sideeffect", _FIXED, "void", ""),
    ("ubsantrap", _FIXED, "void", "i8 %kind"),
    ("va_start va_end", _POINTER, "void", "T %list"),
    ("va_copy", _POINTER, "void", "T %to, T %from"),
    ("stacksave", _POINTER, "T", ""),
    ("stackrestore", _POINTER, "void", "T %saved"),
    ("prefetch", _POINTER, "void", "T %address, i32 %is_write, i32 %locality, i32 %is_data"),
    ("threadlocal.address", _POINTER, "T", "T %variable"),
    ("ptrmask", {".p0.i64": "i64"}, "ptr", "ptr %pointer, T %mask"),
    ("readcyclecounter", _FIXED, "i64", ""),
    ("vscale", _WORDS, "T", ""),
)


@cache
def common_intrinsics() -> dict[str, Intrinsic]:
    found = (
        Intrinsic(
            f"@llvm.{family}{suffix}",
            result.replace("T", type_),
            tuple(filter(None, parameters.replace("T", type_).split(", "))),
        )
        for families, overloads, result, parameters in _TABLE
        for family in families.split()
        for suffix, type_ in overloads.items()
    )
    return {each.name: each for each in found}
