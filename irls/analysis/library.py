"""Whether a call runs a function of the C library or of our runtimes. A name alone does not tell.

Programs have an `unlink` for list nodes, and a `boundscheck` of their own.
"""

import re
from collections.abc import Iterable, Sequence

from irls.analysis.refusal import refuse
from irls.ir.function import Function
from irls.ir.instructions import CallBase, CallBr
from irls.ir.module import Module, per_module
from irls.ir.references import defined_in_assembly
from irls.ir.types import I32, I64, PTR, VOID, FloatType, FunctionType, IntegerType, Type
from irls.syntax.spelling import near_misses

_MATH = {
    "f(f)": """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh
        tanh floor ceil round trunc rint nearbyint fabs""",
    "f(ff)": "pow atan2 hypot fmod fmin fmax copysign",
    "f(fn)": "ldexp",
    "f(fp)": "frexp modf",
}
MATH = frozenset(
    name + width for names in _MATH.values() for name in names.split() for width in ("", "f", "l")
)

_FORMS = {"": "", "St11align_val_t": "n", "RKSt9nothrow_t": "p"}
_FORMS["St11align_val_tRKSt9nothrow_t"] = "np"
_STEMS = {"p(n": ("_Znwm", "_Znam"), "v(p": ("_ZdlPv", "_ZdaPv"), "v(pn": ("_ZdlPvm", "_ZdaPvm")}
#: The forms of `new`, `new[]`, `delete` and `delete[]` that a program may replace.
OPERATORS = {
    stem + form: f"{start}{rest})"
    for start, stems in _STEMS.items()
    for stem in stems
    for form, rest in _FORMS.items()
    if not (stem.endswith("Pvm") and "nothrow" in form)
}
#: What libstdc++ does not inline of `std::map` and `std::set`, and of `std::list`.
TREE_FUNCTIONS = {
    **{
        f"_ZSt18_Rb_tree_{way}crementP{constness}St18_Rb_tree_node_base": "p(p)"
        for way in ("in", "de")
        for constness in ("", "K")
    },
    "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_": "v(nppp)",
    "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_": "p(pp)",
}
LIST_FUNCTIONS = {
    "_ZNSt8__detail15_List_node_base7_M_hookEPS0_": "v(pp)",
    "_ZNSt8__detail15_List_node_base9_M_unhookEv": "v(p)",
    "_ZNSt8__detail15_List_node_base10_M_reverseEv": "v(p)",
    "_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_": "v(ppp)",
    "_ZNSt8__detail15_List_node_base4swapERS0_S1_": "v(pp)",
}
#: They size the table of a `std::unordered_map`.
REHASH_FUNCTIONS = {
    "_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm": "n(pn)",
    "_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm": "?(pnnn)",
}
#: `<<` of a number or of characters on a `std::ostream`. Each returns the stream.
STREAM_FUNCTIONS = {
    **{f"_ZNSolsE{type_}": "p(pn)" for type_ in "bstijlmxy"},
    **{f"_ZNSolsE{type_}": "p(pf)" for type_ in "fde"},
    **{f"_ZNSo9_M_insertI{type_}EERSoT_": "p(pn)" for type_ in "blmxy"},
    **{f"_ZNSo9_M_insertI{type_}EERSoT_": "p(pf)" for type_ in "de"},
    "_ZNSo3putEc": "p(pn)",
    "_ZNSo5flushEv": "p(p)",
    "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_c": "p(pn)",
    "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc": "p(pp)",
    "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l": "p(ppn)",
}
#: Each fills a buffer with numbers about a file or the process.
STATUS_FUNCTIONS = {
    name + width: signature
    for signature, names in {
        "n(pp)": "stat lstat statfs statvfs",
        "n(np)": "fstat fstatfs fstatvfs getrlimit",
        "n(npp)": "__xstat __lxstat",
        "n(nnp)": "__fxstat",
        "n(nppn)": "fstatat",
        "n(nnppn)": "__fxstatat",
    }.items()
    for name in names.split()
    for width in ("", "64")
} | {"statx": "n(npnnp)", "getrusage": "n(np)", "times": "n(p)"}

#: As `result(parameters)`: `p` is a pointer, `v` nothing, and `*` more arguments. `i` is C's `int`,
#: `l` `long`, `z` `size_t`, `q` `long long`, `s` `float` and `d` `double`. `n` is an integer and
#: `f` a floating-point type whose width we do not know.
_SIGNATURES = {
    "v()": "abort __sc_par_wait_for_completion",
    "v(i)": "exit _exit _Exit srand srandom",
    "v(l)": "srand48",
    "v(p)": "free perror rewind pooldestroy clearerr",
    "v(pz)": "bzero explicit_bzero",
    "v(pp)": "poolfree __sc_par_enqueue_code_dup",
    "v(pnn)": "poolinit",
    "v(ppz)": "bcopy",
    "v(pzzp)": "qsort",
    "v(ppip)": "__assert_fail __assert_rtn",
    "i()": "getchar rand getpid",
    "l()": "random clock lrand48 mrand48",
    "i(i)": """putchar close toupper tolower abs isatty isalnum isalpha isdigit islower isprint
        ispunct isspace isupper isxdigit""",
    "l(l)": "labs",
    "q(q)": "llabs imaxabs",
    "i(p)": "puts getc fgetc fflush fclose feof ferror remove unlink atoi fileno _IO_getc",
    "l(p)": "ftell atol",
    "z(p)": "strlen wcslen time",
    "q(p)": "atoll",
    "i(ip)": "putc fputc ungetc clock_gettime _IO_putc",
    "i(pi)": "access",
    "z(pz)": "strnlen",
    "i(pp)": "fputs rename strcmp strcasecmp strcoll gettimeofday vprintf",
    "z(pp)": "strspn strcspn",
    "i(pli)": "fseek",
    "i(ppz)": "strncmp strncasecmp memcmp bcmp",
    "l(ppi)": "strtol strtoul",
    "q(ppi)": "strtoll strtoull",
    "i(ppp)": "vfprintf vsprintf __cxa_atexit",
    "z(ipz)": "read write",
    "z(ipzn)": "pread pwrite",
    "z(pzzp)": "fread fwrite",
    "i(pzpp)": "vsnprintf",
    "i(p*)": "printf scanf",
    "i(pi*)": "open",
    "i(ip*)": "dprintf",
    "i(pp*)": "fprintf sprintf fscanf sscanf",
    "i(pzp*)": "snprintf",
    "d()": "drand48",
    "d(p)": "atof",
    "s(pp)": "strtof",
    "d(pp)": "strtod",
    "f(pp)": "strtold",
    "p()": "__errno_location __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc",
    "p(i)": "strerror",
    "p(z)": "malloc",
    "p(p)": "getenv strdup gets",
    "p(zz)": "calloc aligned_alloc memalign",
    "p(pi)": "strchr strrchr",
    "p(pz)": "realloc strndup",
    "p(pn)": "poolalloc",
    "p(pp)": "fopen strcpy stpcpy strcat strstr strcasestr strpbrk strtok",
    "p(piz)": "memset memchr memrchr",
    "p(pnn)": "poolcalloc",
    "p(pip)": "fgets",
    "p(ppz)": "memcpy mempcpy memmove strncpy stpncpy strncat",
    "p(ppn)": "poolrealloc",
    "p(ppzzp)": "bsearch",
}
_C_TYPES = {name: signature for signature, names in _SIGNATURES.items() for name in names.split()}
_C_TYPES |= {
    name + width: signature.replace("f", letter).replace("n", "i")
    for signature, names in _MATH.items()
    for name in names.split()
    for width, letter in (("", "d"), ("f", "s"), ("l", "f"))
}
#: We can declare these variadic functions, but no analysis knows what they do.
_ONLY_DECLARED = {
    **dict.fromkeys(("wprintf", "wscanf"), "i(p*)"),
    **dict.fromkeys(("asprintf", "fwprintf", "execl", "execle", "execlp"), "i(pp*)"),
    **dict.fromkeys(("syslog", "errx"), "v(ip*)"),
    "swprintf": "i(pzp*)",
    "fcntl": "i(ii*)",
    "ioctl": "i(in*)",
    "openat": "i(ipi*)",
}
_WITHOUT_WIDTHS = str.maketrans("ilzqsd", "nnnnff")
#: A call counts as the library's whatever the widths, which differ from target to target.
_BY_NAME = {name: signature.translate(_WITHOUT_WIDTHS) for name, signature in _C_TYPES.items()}
_BY_NAME |= OPERATORS | TREE_FUNCTIONS | LIST_FUNCTIONS | REHASH_FUNCTIONS | STREAM_FUNCTIONS
_BY_NAME |= STATUS_FUNCTIONS
_COMMON_WORDS = (
    *("remove", "unlink", "rename", "open", "read", "write", "time", "times", "clock", "random"),
    *("stat", "access"),
)
#: Headers redirect calls to such variants as `__isoc23_strtol`.
_REDIRECTED = re.compile(r"__isoc(?:99|23)_(\w+)")
#: These take sizes besides, and a `printf` among them flags before its format.
_FORTIFIED = re.compile(r"__(\w+)_chk")
#: The members of `std`, the operators `new` and `delete`, and the runtime for exceptions.
_CXX_LIBRARY = re.compile(r"@(?:_ZN?K?S[tabsiod]|_Zn[wa]|_Zd[la]Pv|__cxa_|_Unwind_Resume)")


def is_external(name: str | None, module: Module) -> bool:
    """Whether it is a function that something outside the module defines."""
    function = module.function(name)
    return bool(function and not function.is_definition and name not in defined_in_assembly(module))


def library_function(call: CallBase, module: Module) -> str | None:
    """The plain name of its callee, if that is external and the actual types are right for it."""
    name = (call.callee_name or "")[1:]
    variant = _REDIRECTED.fullmatch(name) or _FORTIFIED.fullmatch(name)
    name = variant[1] if variant else name
    if (
        name not in _BY_NAME
        or isinstance(call, CallBr)
        or not is_external(call.callee_name, module)
    ):
        return None
    result, parameters = _BY_NAME[name][0], _BY_NAME[name][2:-1]
    if variant and variant.re is _FORTIFIED:
        parameters = "*" if name.endswith("printf") else f"{parameters}*"
    return name if _fits(call, name, result, parameters) else None


def _fits(call: CallBase, name: str, result: str, parameters: str) -> bool:
    actual = _letters(each.type for each in call.arguments)
    fits = actual.startswith(parameters[:-1]) if parameters[-1:] == "*" else actual == parameters
    # Old C takes an undeclared function to return an `int`, and people leave out unused results.
    is_unused = name not in _COMMON_WORDS and (call.type == VOID or not call.uses)
    return fits and (_letters([call.type]) == result or is_unused)


def library_type(name: str, calls: Sequence[CallBase], module: Module) -> FunctionType | None:
    """The type of the C library's function on the module's target, if the calls can mean it."""
    redirected = _REDIRECTED.fullmatch(name[1:])
    name = redirected[1] if redirected else name[1:]
    signature = _C_TYPES.get(name) or _ONLY_DECLARED.get(name)
    if signature is None or (not calls and name in _COMMON_WORDS):
        return None
    kinds = signature.translate(_WITHOUT_WIDTHS)
    count = len(kinds[2:-1].rstrip("*"))
    for call in calls:
        extra = len(call.arguments) - count
        if call.convention != "ccc" or extra < 0 or (extra > 0 and "*" not in kinds):
            return None
        if name in _COMMON_WORDS and not _fits(call, name, kinds[0], kinds[2:-1]):
            return None
    known = _c_types(module)
    given = [calls[0].type, *(each.type for each in calls[0].arguments)] if calls else []
    types = []
    for index, letter in enumerate(signature[0] + signature[2:-1].rstrip("*")):
        if letter in known:
            types.append(known[letter])
        elif given and _letter(given[index]) == letter.translate(_WITHOUT_WIDTHS):
            types.append(given[index])
        else:
            return None
    return FunctionType(types[0], tuple(types[1:]), vararg="*" in signature)


def _c_types(module: Module) -> dict[str, Type]:
    """By their letters. Where pointers have 16 bits, only the calls can tell the widths."""
    size, triple = IntegerType(module.layout.bits(PTR)), module.triple or ""
    if size.bits < 32:
        return {"v": VOID, "p": PTR}
    long = I32 if "windows" in triple or "mingw" in triple else size
    floats = {"s": FloatType("float"), "d": FloatType("double")}
    return {"v": VOID, "p": PTR, "i": I32, "l": long, "z": size, "q": I64, **floats}


def is_of_cxx_library(call: CallBase, module: Module) -> bool:
    name = call.callee_name
    return bool(name and _CXX_LIBRARY.match(name)) and is_external(name, module)


def may_run_program_code(call: CallBase, module: Module) -> bool:
    """Whether its callee may be one of the program's own functions, in any of its modules."""
    is_library = library_function(call, module) or is_of_cxx_library(call, module)
    return not (call.intrinsic or call.assembly or is_library)


def require_free_name(
    name: str, type_: FunctionType, module: Module, may_be_linked: bool = False
) -> None:
    """For a new call of the runtime. With `may_be_linked`, the module may hold the runtime too."""
    if place := defined_in_assembly(module).get(name):
        refuse(place, f"the module has a {name} that is not the runtime's")
    if (symbol := module.symbol(name)) is None:
        return
    fits = isinstance(symbol, Function) and symbol.function_type == type_
    if not fits or not (is_external(name, module) or (may_be_linked and has_check_runtime(module))):
        refuse(symbol, f"the module has a {name} that is not the runtime's")


@per_module
def has_check_runtime(module: Module) -> bool:
    """Whether the runtime for checks is linked into the module, which then defines its twins."""
    defined = (each.name for each in module.definitions)
    return any(name.endswith(".serial") for name in defined)


def has_library_name(function: Function) -> bool:
    """For a definition, which LLVM then keeps from becoming a call of itself."""
    return function.name[1:].strip('"').removeprefix("\\01") in _BY_NAME


def contradicts_library(declared: Function) -> bool:
    """Whether it lacks the `...` of the library's function, or is a misspelling of such a name."""
    name, type_ = declared.name[1:], declared.function_type
    if name in _BY_NAME:
        return bool(type_ and "*" in _BY_NAME[name] and not type_.vararg)
    # A short name is one slip from some other by chance, so there only swapped letters count.
    alike = near_misses(name, _BY_NAME, most=1)
    return any(len(name) > 5 or sorted(name) == sorted(each) for each in alike)


def _letters(types: Iterable[Type]) -> str:
    return "".join(map(_letter, types))


def _letter(type_: Type) -> str:
    match type_:
        case IntegerType(bits) if bits <= 64:
            return "n"
        case FloatType():
            return "f"
    return "p" if type_ == PTR else "?"
