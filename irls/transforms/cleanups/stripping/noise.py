"""Which attributes and metadata are noise. What these tables do not name stays."""

import re
from collections.abc import Sequence

from irls.analysis.library import may_run_program_code
from irls.ir.attributes import Attribute, Attributes
from irls.ir.instructions import CallBase, Ret
from irls.ir.module import Module
from irls.support.caches import cached_property
from irls.syntax.outline import Kind
from irls.syntax.statements import parse_statements
from irls.syntax.tokens import find_in_code
from irls.syntax.tree import Statement
from irls.transforms.cleanups.stripping.sweep import Unwanted
from irls.transforms.cleanups.stripping.walk import DEBUG_INFO

_NOTHING = "(?!)"
_ASSEMBLY = r'\basm\s[\w\s]*+"(?!")'
#: A profiler, a tracer or a collector reads the frame, as `mcount` does for `-pg`.
_IS_INSTRUMENTED = (
    r'"(?:instrument-function-|counting-function|fentry-call|function-instrument|xray-'
    r'|patchable-function|split-stack)|@"?[\w.\\]*(?:mcount|__fentry__|__cyg_profile_)|\bgc\s*"'
)
#: Code that walks the stack by its unwind tables, even through functions that throw nothing.
_WALKS_THE_STACK = (
    r"@(?:backtrace|_Unwind_(?:Backtrace|ForcedUnwind)|unw_|_UL\w+_step|pthread_(?:cancel|exit)"
    r"|Rtl\w*(?:BackTrace|Unwind))"
)
#: Code that can tell whether it has a frame of its own, or was optimized.
_SEES_ITS_FRAME = (
    r"@llvm\.(?:frameaddress|(?:addressof)?returnaddress|localescape|sponentry|is\.constant)"
    r"|@llvm\.(?:read_\w*register|objectsize|stackaddress|eh\.dwarf\.cfa|eh\.sjlj\.)"
    rf"|\bnaked\b|{_ASSEMBLY}|{_IS_INSTRUMENTED}|{_WALKS_THE_STACK}"
)
#: Assembly code may add to a function's table, and a sanitizer prints stack traces.
_NEEDS_UNWIND_TABLES = rf"{_WALKS_THE_STACK}|{_ASSEMBLY}|\bsanitize_\w"
#: There, a function that may unwind needs a personality routine, which the program may not link.
_IS_BARE_METAL_ARM = r'\btriple\s*=\s*"(?:arm|thumb)[^"]*-none-[^"]*eabi'
#: The linker can work out the distance to a symbol only if it is local, or may be a stub.
_NEEDS_LOCAL_SYMBOLS = rf"\bsub\s[\w\s]*+\(|{_ASSEMBLY}|\bjumptable\b"
_PROTECTS_STACK = r"\bssp(?:strong|req)?\b"

#: Each is noise, unless the module has what stands beside it.
_ATTRIBUTES = {
    name: unless
    for names, unless in {
        """mustprogress willreturn noreturn norecurse nosync nofree nocallback
        speculatable nocreateundeforpoison memory readnone readonly writeonly argmemonly
        inaccessiblememonly inaccessiblemem_or_argmemonly inlinehint cold hot optsize minsize
        captures nocapture returned initializes writable dead_on_unwind dead_on_return
        allockind allocptr allocalign "alloc-family" "tune-cpu" "no-trapping-math" """: _NOTHING,
        """optnone "frame-pointer" "no-frame-pointer-elim" "no-frame-pointer-elim-non-leaf"
        """: _SEES_ITS_FRAME,
        "uwtable": _NEEDS_UNWIND_TABLES,
        "nounwind": _IS_BARE_METAL_ARM,
        "dso_local unnamed_addr local_unnamed_addr": _NEEDS_LOCAL_SYMBOLS,
        # MemorySanitizer passes no shadow for such a value.
        "noundef": r"\bsanitize_memory\b",
        "allocsize": r"@llvm\.objectsize",
        '"stack-protector-buffer-size"': _PROTECTS_STACK,
    }.items()
    for name in names.split()
}
#: Older front ends spell out that these are off.
_OFF_BY_DEFAULT = re.compile(
    r'"(?:[-\w]+-fp-math|less-precise-fpmad|disable-tail-calls|no-jump-tables|use-soft-float)"'
)
_ATTACHMENTS = {
    r"!(?:noalias|alias\.scope|srcloc|callees|unpredictable|prof)": _NOTHING,
    r"!tbaa(?:\.struct)?": r"\bsanitize_type\b",
    "!noundef": r"\bsanitize_memory\b",
    "!nosanitize": r"\bsanitize_\w",
}
_PIC_LEVELS = "PI[CE] Level"
_FLAGS = {
    "SDK Version": _NOTHING,
    "uwtable": _NEEDS_UNWIND_TABLES,
    "wchar_size": r'@"?w(?:cs|mem)',  # LLVM folds `wcslen` by it.
    "frame-pointer": _SEES_ITS_FRAME,
    # They decide how the stack guard is reached.
    _PIC_LEVELS: _PROTECTS_STACK,
}
#: The promise of progress, and the marks that passes leave so as not to do their work twice.
_LOOP_HINTS = (
    r"llvm\.loop\.(?:mustprogress|isvectorized|peeled\.count|estimated_trip_count"
    r"|(?:unroll|unroll\.runtime|unswitch\.\w+)\.disable)"
)

_TARGET = ('"target-cpu"', '"target-features"', '"min-legal-vector-width"')
#: On these, no processor changes how a scalar is passed or rounded.
_UNIFORM_TARGETS = re.compile(r"(?:x86_64|aarch64|arm64)-")
#: What every processor of those targets has.
_BASELINE = re.compile(
    r"x86-64|generic|[0-9]+|-fmv|\+(?:cmov|cx8|fxsr|mmx|sse2?|x87|neon|fp-armv8|v8a|outline-atomics)"
)
#: Features that only add instructions. Others reserve registers, harden code, and so on.
_EXTENSION = re.compile(
    r"[-+](?:(?:avx|amx|sse[34]|bmi|xsave|sha|sm[34]|cl|rd|prefetch|movdir|fma|v[89]\.?[0-9])[-\w.]*"
    r"|ssse3|adx|v?aes|v?pclmul\w*|crc(?:32)?|cx16|f16c|fsgsbase|gfni|invpcid|lzcnt|movbe|mwaitx"
    r"|pku|popcnt|prfchw|sahf|wbnoinvd|xop|dotprod|fp16fml|fullfp16|lse|ras|rcpc|complxnum|jsconv)"
)
#: Code that only some processors can run.
_NEEDS_A_PROCESSOR = r"@llvm\.(?:x86|aarch64|arm)\.|\basm\s|\bvscale\b|\bx86_(?:amx|mmx)\b"
#: Code whose result, or whose need for a library, depends on the extensions.
_USES_EXTENSIONS = (
    r"@llvm\.(?:\w+\.)*(?:fmuladd|fma|floor|ceil|trunc|l*rint|nearbyint|l*round|roundeven|ldexp)\b"
    r"|@llvm\.masked|\b(?:contract|fast|afn|arcp|reassoc|half|bfloat|ifunc)\b"
    r"|\b(?:atomic|atomicrmw|cmpxchg)\b.*\b(?:i128|fp128)\b"
)
_VECTOR = r"<\s*+[0-9]++\s*+x\s"
_LANE_BITS = {"i8": 8, "i16": 16, "i32": 32, "i64": 64, "float": 32, "double": 64, "ptr": 64}

#: An entity without any of this has nothing to cut.
SCREEN = "|".join(["!|#|@llvm|-fp-math|target-", *(name.strip('"') for name in _ATTRIBUTES)])


class Noise:
    """What is noise in one module."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._found = {_NOTHING: False}

    def has(self, attribute: Attribute, others: Attributes) -> bool:
        """`others` are those of the same function or group."""
        name = attribute.name
        if name == "noinline":  # By itself, it is the author's.
            return "optnone" in others and self.has(others["optnone"], others)
        if name == "dso_local" and self._is_shared_library:
            return False
        if name == "returned" and self._jumps_by_returned:
            return False
        if name in _TARGET:
            return not self._target_matters
        if _OFF_BY_DEFAULT.fullmatch(name):
            return attribute.string == "false"
        return name in _ATTRIBUTES and not self._spells(_ATTRIBUTES[name])

    @property
    def metadata(self) -> Unwanted:
        def chosen(table: dict[str, str]) -> list[str]:
            return [pattern for pattern, unless in table.items() if not self._spells(unless)]

        flags = chosen(_FLAGS)
        if self._is_shared_library and self._spells(r"\bdso_local\b"):
            flags = [each for each in flags if each != _PIC_LEVELS]
        options = self._module.metadata("!llvm.linker.options")
        lists = [r"!llvm\.(?:ident|commandline|errno\.tbaa)"]
        lists += [r"!llvm\.linker\.options"] if options and not options.elements else []
        return Unwanted(
            attachments="|".join([DEBUG_INFO.attachments, *chosen(_ATTACHMENTS)]),
            lists="|".join([DEBUG_INFO.lists, *lists]),
            flags="|".join([DEBUG_INFO.flags, *flags]),
            intrinsics=DEBUG_INFO.intrinsics | {"@llvm.experimental.noalias.scope.decl"},
            loop_hints=_LOOP_HINTS,
            unused_nodes=True,
        )

    def _spells(self, pattern: str) -> bool:
        if pattern not in self._found:
            self._found[pattern] = any(
                re.search(pattern, each.text) and any(find_in_code(pattern, each.text))
                for each in self._module.entities
                if each.kind is not Kind.METADATA
            )
        return self._found[pattern]

    @cached_property
    def _is_shared_library(self) -> bool:
        """There, `dso_local` keeps another library's symbol of the same name from being used."""
        flag = self._module.flag
        return bool(flag("SemanticInterposition") or (flag("PIC Level") and not flag("PIE Level")))

    @cached_property
    def _jumps_by_returned(self) -> bool:
        """Whether some call is a sibling call only because it gives back what is returned next."""
        module = self._module
        blocks = (block for function in module.definitions for block in function.blocks)
        for block in blocks if self._spells(r"\btail\b") else ():
            match [each for each in block.instructions if not each.is_debug][-2:]:
                case [CallBase(is_tail=True) as call, Ret() as ret] if ret.value in call.arguments:
                    index = call.arguments.index(ret.value)
                    is_returned = "returned" in module.argument_attributes(call, index)
                    if is_returned and may_run_program_code(call, module):
                        return True
        return False

    @cached_property
    def _target_matters(self) -> bool:
        """It is all functions or none: a callee must not need more than its caller has."""
        if not _UNIFORM_TARGETS.match(self._module.triple or "") or self._spells(
            _NEEDS_A_PROCESSOR
        ):
            return True
        stated = {
            (key, word)
            for entity in self._module.entities
            for key, words in re.findall(r'"target-(cpu|features)"\s*=\s*"([^"]*)"', entity.text)
            for word in words.split(",")
            if word and not _BASELINE.fullmatch(word)
        }
        if any(key == "features" and not _EXTENSION.fullmatch(word) for key, word in stated):
            return True
        if stated and self._spells(_USES_EXTENSIONS):
            return True
        return self._passes_vectors(even_narrow=bool(stated))

    def _passes_vectors(self, even_narrow: bool) -> bool:
        """A vector in a named type counts, since that may be passed."""
        return any(
            even_narrow or not _fits_any_register(statement.tokens[node.first : node.last + 1])
            for entity in self._module.entities
            if re.search(_VECTOR, entity.text) and not (entity.name or "").startswith("@llvm.")
            for _, statement in parse_statements(entity.text)
            if _may_pass_values(statement)
            for node in statement.tree.descendants("vector_type")
        )


def _may_pass_values(statement: Statement) -> bool:
    if statement.rule != "instruction":
        return statement.rule in ("define", "declare", "type_definition")
    lists = statement.tree.descendants("arguments")
    is_call = bool(lists) and not statement.tokens[lists[0].first - 1].startswith("@llvm.")
    return is_call or "va_arg" in statement.tokens


def _fits_any_register(tokens: Sequence[str]) -> bool:
    _, count, _, lane, *_ = tokens
    return count.isdigit() and lane in _LANE_BITS and int(count) * _LANE_BITS[lane] <= 128
