"""One row for each group of library functions that agree in their signature and in what they do.

    _row("size_t(ptr)", "strlen wcslen", Behaviour.INSPECTS)

A row gives a signature in the words of `CType`, the names, and then any other facts of `Entry`.
"""

from collections.abc import Iterator
from itertools import product

from irls.analysis.libc.entry import Behaviour, Entry, Signature, Trait

Row = dict[str, Entry]


def _row(
    signature: str | None,
    names: str,
    *facts: Behaviour | Trait,
    size: tuple[int, ...] = (),
    alignment: int | None = None,
    frees: int | None = None,
) -> Row:
    behaviour = next((each for each in facts if isinstance(each, Behaviour)), None)
    traits = frozenset(each for each in facts if isinstance(each, Trait))
    read = Signature.of(signature) if signature else None
    return dict.fromkeys(names.split(), Entry(read, behaviour, traits, size, alignment, frees))


def _suffixed(names: str, *suffixes: str) -> str:
    return " ".join(name + suffix for name in names.split() for suffix in suffixes)


def _in_each_precision(signature: str | None, names: str, *facts: Behaviour) -> Iterator[Row]:
    """`sin`, `sinf` and `sinl`, with the type of each in place of `real`."""
    for suffix, type_ in (("", "double"), ("f", "float"), ("l", "real")):
        own = signature and signature.replace("real", type_)
        yield _row(own, _suffixed(names, suffix), *facts)


def _with_64(signature: str, names: str, *facts: Trait) -> Iterator[Row]:
    """`stat` and `stat64`. Each fills a buffer with numbers about a file or the process."""
    yield _row(signature, _suffixed(names, "64"), _INSPECTS, *{*facts} - {_COMMON})
    yield _row(signature, names, _INSPECTS, *facts)


def _operators() -> Iterator[Row]:
    """The forms of `new`, `new[]`, `delete` and `delete[]`."""
    aligned, nothrow = "St11align_val_t", "RKSt9nothrow_t"
    forms = {"": "", aligned: ", integer", nothrow: ", ptr", aligned + nothrow: ", integer, ptr"}
    for stem, (form, rest) in product(("_Znwm", "_Znam"), forms.items()):
        yield _row(
            f"ptr(integer{rest})",
            stem + form,
            *(Behaviour.ALLOCATES, Trait.ALLOCATES, Trait.REPLACEABLE),
            size=(0,),
            alignment=1 if aligned in form else None,
        )
    releases = Behaviour.RELEASES, Trait.REPLACEABLE
    for stem, (form, rest) in product(("_ZdlPv", "_ZdaPv"), forms.items()):
        yield _row(f"void(ptr{rest})", stem + form, *releases, frees=0)
    for stem, form in product(("_ZdlPvm", "_ZdaPvm"), ("", aligned)):
        yield _row(f"void(ptr, integer{forms[form]})", stem + form, *releases, frees=0)


_INSPECTS, _COMMON, _NOT_LLVM = Behaviour.INSPECTS, Trait.COMMON_WORD, Trait.UNKNOWN_TO_LLVM
_ACCESSES = Trait.ACCESSES_EACH
_ALLOCATOR = Behaviour.ALLOCATES, Trait.ALLOCATES
_STRTO = Behaviour.PARSES, Trait.PARSES_NUMBER

_HEAP = (
    _row("ptr(size_t)", "malloc", Trait.ALLOCATES, size=(0,)),
    _row("ptr(size_t, size_t)", "calloc", Trait.ALLOCATES, size=(0, 1)),
    _row("ptr(ptr, size_t)", "realloc", Trait.ALLOCATES, size=(1,), frees=0),
    _row("void(ptr)", "free", frees=0),
    _row("ptr(size_t, size_t)", "aligned_alloc memalign", *_ALLOCATOR, size=(1,), alignment=0),
    _row("ptr(ptr)", "strdup", *_ALLOCATOR),
    _row("ptr(ptr, size_t)", "strndup", *_ALLOCATOR),
    *_operators(),
)
_MEMORY_AND_STRINGS = (
    _row("ptr(ptr, int, size_t)", "memset", Behaviour.FILLS),
    _row("void(ptr, size_t)", "bzero", _INSPECTS),
    _row("void(ptr, size_t)", "explicit_bzero", _INSPECTS, _NOT_LLVM),
    _row("ptr(ptr, ptr, size_t)", "memcpy memmove", Behaviour.COPIES),
    _row("ptr(ptr, ptr, size_t)", "mempcpy"),
    _row("void(ptr, ptr, size_t)", "bcopy"),
    _row("ptr(ptr, ptr)", "strcpy strcat", Behaviour.RETURNS_FIRST, Trait.COPIES_STRING, _ACCESSES),
    _row(
        "ptr(ptr, ptr, size_t)",
        "strncpy strncat",
        Behaviour.RETURNS_FIRST,
        Trait.COPIES_STRING,
        _ACCESSES,
    ),
    _row("ptr(ptr, ptr)", "stpcpy", Behaviour.SEARCHES, Trait.COPIES_STRING, _ACCESSES),
    _row("ptr(ptr, ptr, size_t)", "stpncpy", Behaviour.SEARCHES, Trait.COPIES_STRING, _ACCESSES),
    _row("size_t(ptr)", "strlen wcslen", _INSPECTS, _ACCESSES),
    _row("size_t(ptr, size_t)", "strnlen", _INSPECTS, _ACCESSES),
    _row("size_t(ptr, ptr)", "strspn strcspn", _INSPECTS, _ACCESSES),
    _row("int(ptr, ptr)", "strcmp strcasecmp strcoll", _INSPECTS, _ACCESSES),
    _row("int(ptr, ptr, size_t)", "strncmp strncasecmp", _INSPECTS, _ACCESSES),
    _row("int(ptr, ptr, size_t)", "memcmp bcmp", _INSPECTS, _ACCESSES, Trait.ACCESSES_ALL),
    _row("ptr(ptr, int)", "strchr strrchr", Behaviour.SEARCHES, _ACCESSES),
    _row("ptr(ptr, int, size_t)", "memchr memrchr", Behaviour.SEARCHES, _ACCESSES),
    _row("ptr(ptr, ptr)", "strstr strpbrk", Behaviour.SEARCHES, _ACCESSES),
    _row("ptr(ptr, ptr)", "strcasestr", Behaviour.SEARCHES, _NOT_LLVM),
    _row("ptr(ptr, ptr)", "strtok"),  # It keeps its first argument for the next call.
    _row("ptr(int)", "strerror", _INSPECTS, _NOT_LLVM),
    _row("void(ptr, size_t, size_t, comparator)", "qsort"),
    _row("ptr(ptr, ptr, size_t, size_t, comparator)", "bsearch", _NOT_LLVM),
)
_CHARACTERS = (
    _row("int(int)", "toupper tolower", Behaviour.COMPUTES, _NOT_LLVM),
    _row("int(int)", "isdigit"),
    _row("int(int)", "isalnum isalpha islower isprint ispunct isspace isupper isxdigit", _NOT_LLVM),
    _row("ptr()", "__ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc", _INSPECTS, _NOT_LLVM),
)
_NUMBERS = (
    _row("int(ptr)", "atoi", _INSPECTS, Trait.PARSES_NUMBER, _ACCESSES),
    _row("long(ptr)", "atol", _INSPECTS, Trait.PARSES_NUMBER),
    _row("long long(ptr)", "atoll", _INSPECTS, Trait.PARSES_NUMBER),
    _row("double(ptr)", "atof", _INSPECTS, Trait.PARSES_NUMBER),
    _row("long(ptr, ptr, int)", "strtol strtoul", *_STRTO),
    _row("long long(ptr, ptr, int)", "strtoll strtoull", *_STRTO),
    _row("float(ptr, ptr)", "strtof", *_STRTO),
    _row("double(ptr, ptr)", "strtod", *_STRTO),
    _row("real(ptr, ptr)", "strtold", *_STRTO),
    _row("int(int)", "abs", Behaviour.COMPUTES),
    _row("long(long)", "labs", Behaviour.COMPUTES),
    _row("long long(long long)", "llabs", Behaviour.COMPUTES),
    _row("long long(long long)", "imaxabs", Behaviour.COMPUTES, _NOT_LLVM),
    _row("int()", "rand", _INSPECTS, _NOT_LLVM),
    _row("long()", "random", _INSPECTS, _NOT_LLVM, _COMMON),
    _row("long()", "lrand48 mrand48", _INSPECTS, _NOT_LLVM),
    _row("double()", "drand48", _INSPECTS, _NOT_LLVM),
    _row("void(int)", "srand srandom", _INSPECTS, _NOT_LLVM),
    _row("void(long)", "srand48", _INSPECTS, _NOT_LLVM),
)
_MATHS = (
    *_in_each_precision(
        "real(real)",
        """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
        floor ceil round trunc rint nearbyint fabs""",
        Behaviour.COMPUTES,
    ),
    *_in_each_precision(
        "real(real, real)", "pow atan2 hypot fmod fmin fmax copysign", Behaviour.COMPUTES
    ),
    *_in_each_precision("real(real, int)", "ldexp", Behaviour.COMPUTES),
    *_in_each_precision("real(real, ptr)", "frexp modf", Behaviour.SPLITS),
)
_FORMATTED = (
    _row("int(format, ...)", "printf", _INSPECTS, Trait.PRINTS, _ACCESSES),
    _row("int(ptr, format, ...)", "fprintf", _INSPECTS, Trait.PRINTS),
    _row("int(int, format, ...)", "dprintf", _INSPECTS, Trait.PRINTS, _NOT_LLVM),
    _row("int(ptr, format, ...)", "sprintf", Behaviour.FORMATS, Trait.PRINTS, _ACCESSES),
    _row("int(ptr, size_t, format, ...)", "snprintf", Behaviour.FORMATS, Trait.PRINTS),
    _row("int(format, va_list)", "vprintf", _INSPECTS, Trait.PRINTS),
    _row("int(ptr, format, va_list)", "vfprintf vsprintf", _INSPECTS, Trait.PRINTS),
    _row("int(ptr, size_t, format, va_list)", "vsnprintf", _INSPECTS, Trait.PRINTS),
    _row("int(format, ...)", "scanf", _INSPECTS, Trait.SCANS),
    _row("int(ptr, format, ...)", "fscanf sscanf", _INSPECTS, Trait.SCANS),
    _row("int(format, ...)", "wprintf wscanf", Trait.OPAQUE, _NOT_LLVM),
    _row("int(ptr, format, ...)", "asprintf fwprintf", Trait.OPAQUE, _NOT_LLVM),
    _row("int(ptr, size_t, format, ...)", "swprintf", Trait.OPAQUE, _NOT_LLVM),
    _row("void(int, format, ...)", "syslog errx", Trait.OPAQUE, _NOT_LLVM),
)
_STREAMS = (
    _row("ptr(ptr, ptr)", "fopen", _INSPECTS),
    _row("int(ptr)", "puts", _INSPECTS, _ACCESSES),
    _row("int(ptr)", "getc fgetc _IO_getc fflush fclose feof ferror fileno", _INSPECTS),
    _row("void(ptr)", "perror rewind clearerr", _INSPECTS),
    _row("int()", "getchar", _INSPECTS),
    _row("int(int)", "putchar", _INSPECTS, Trait.PUTS_CHARACTER),
    _row("int(int, ptr)", "putc fputc ungetc", _INSPECTS, Trait.PUTS_CHARACTER),
    _row("int(int, ptr)", "_IO_putc"),
    _row("int(ptr, ptr)", "fputs", _INSPECTS),
    _row("ptr(ptr)", "gets", Behaviour.RETURNS_FIRST),
    _row("ptr(ptr, int, ptr)", "fgets", Behaviour.RETURNS_FIRST),
    _row("int(ptr, long, int)", "fseek", _INSPECTS),
    _row("long(ptr)", "ftell", _INSPECTS),
    _row(
        "size_t(ptr, size_t, size_t, ptr)",
        "fread",
        *(Behaviour.TRANSFERS, Trait.READS_FILE),
        size=(1, 2),
    ),
    _row("size_t(ptr, size_t, size_t, ptr)", "fwrite", Behaviour.TRANSFERS, size=(1, 2)),
)
_FILES = (
    _row("int(ptr, int, ...)", "open", _INSPECTS, _COMMON),
    _row("int(int, ptr, int, ...)", "openat", Trait.OPAQUE, _NOT_LLVM),
    _row("int(int, int, ...)", "fcntl", Trait.OPAQUE, _NOT_LLVM),
    _row("int(int, integer, ...)", "ioctl", Trait.OPAQUE, _NOT_LLVM),
    _row("int(int)", "close isatty", _INSPECTS, _NOT_LLVM),
    _row(
        "size_t(int, ptr, size_t)",
        "read",
        *(Behaviour.TRANSFERS, Trait.READS_FILE, _COMMON),
        size=(2,),
    ),
    _row("size_t(int, ptr, size_t)", "write", Behaviour.TRANSFERS, _COMMON, size=(2,)),
    _row(
        "size_t(int, ptr, size_t, integer)",
        "pread",
        *(Behaviour.TRANSFERS, Trait.READS_FILE),
        size=(2,),
    ),
    _row("size_t(int, ptr, size_t, integer)", "pwrite", Behaviour.TRANSFERS, size=(2,)),
    _row("int(ptr)", "remove unlink", _INSPECTS, _COMMON),
    _row("int(ptr, ptr)", "rename", _INSPECTS, _COMMON),
    _row("int(ptr, int)", "access", _INSPECTS, _COMMON),
    *_with_64("int(ptr, ptr)", "stat", _COMMON),
    *_with_64("int(ptr, ptr)", "lstat statvfs"),
    *_with_64("int(ptr, ptr)", "statfs", _NOT_LLVM),
    *_with_64("int(int, ptr)", "fstat fstatvfs"),
    *_with_64("int(int, ptr)", "fstatfs", _NOT_LLVM),
    *_with_64("int(int, ptr, ptr, int)", "fstatat", _NOT_LLVM),
    *_with_64("int(int, ptr, ptr)", "__xstat __lxstat", _NOT_LLVM),
    *_with_64("int(int, int, ptr)", "__fxstat", _NOT_LLVM),
    *_with_64("int(int, int, ptr, ptr, int)", "__fxstatat", _NOT_LLVM),
    _row("int(int, ptr, int, int, ptr)", "statx", _INSPECTS, _NOT_LLVM),
)
_PROCESS = (
    _row("void()", "abort", _INSPECTS),
    _row("void(int)", "exit _Exit", _INSPECTS),
    _row("void(int)", "_exit", _INSPECTS, _NOT_LLVM),
    _row("void(ptr, ptr, int, ptr)", "__assert_fail __assert_rtn", _INSPECTS, _NOT_LLVM),
    _row("int(handler, ptr, ptr)", "__cxa_atexit"),
    _row("int(ptr, ptr, ...)", "execl execle execlp", Trait.OPAQUE),
    _row("ptr(ptr)", "getenv", _INSPECTS),
    _row("ptr()", "__errno_location", _INSPECTS, _NOT_LLVM),
    _row("int()", "getpid", _INSPECTS, _NOT_LLVM),
    *_with_64("int(int, ptr)", "getrlimit", _NOT_LLVM),
    _row("int(int, ptr)", "getrusage clock_gettime", _INSPECTS, _NOT_LLVM),
    _row("int(ptr, ptr)", "gettimeofday", _INSPECTS),
    _row("long()", "clock", _INSPECTS, _NOT_LLVM, _COMMON),
    _row("size_t(ptr)", "time", _INSPECTS, _NOT_LLVM, _COMMON),
    _row("integer(ptr)", "times", _INSPECTS, _COMMON),
)
#: What libstdc++ does not inline of `std::map`, `std::set`, `std::list` and `std::unordered_map`.
_CONTAINERS = (
    _row(
        "ptr(ptr)",
        """_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base
        _ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base
        _ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base
        _ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base""",
        *(Behaviour.LINKS_TREE, _NOT_LLVM),
    ),
    _row(
        "void(integer, ptr, ptr, ptr)",
        "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_",
        *(Behaviour.LINKS_TREE, _NOT_LLVM),
    ),
    _row(
        "ptr(ptr, ptr)",
        "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_",
        *(Behaviour.LINKS_TREE, _NOT_LLVM),
    ),
    *(
        _row(signature, f"_ZNSt8__detail15_List_node_base{member}", Behaviour.LINKS_LIST, _NOT_LLVM)
        for member, signature in {
            "7_M_hookEPS0_": "void(ptr, ptr)",
            "9_M_unhookEv": "void(ptr)",
            "10_M_reverseEv": "void(ptr)",
            "11_M_transferEPS0_S1_": "void(ptr, ptr, ptr)",
            "4swapERS0_S1_": "void(ptr, ptr)",
        }.items()
    ),
    *(
        _row(signature, f"_ZNKSt8__detail20_Prime_rehash_policy{member}", _INSPECTS, _NOT_LLVM)
        for member, signature in {
            "11_M_next_bktEm": "integer(ptr, integer)",
            "14_M_need_rehashEmmm": "struct(ptr, integer, integer, integer)",
        }.items()
    ),
)
#: `<<` of a number or of characters on a `std::ostream`.
_OSTREAM = tuple(
    _row(signature, " ".join(names), Behaviour.STREAMS, _NOT_LLVM)
    for signature, names in {
        "ptr(ptr, integer)": [
            *(f"_ZNSolsE{type_}" for type_ in "bstijlmxy"),
            *(f"_ZNSo9_M_insertI{type_}EERSoT_" for type_ in "blmxy"),
            "_ZNSo3putEc",
            "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_c",
        ],
        "ptr(ptr, real)": [
            *(f"_ZNSolsE{type_}" for type_ in "fde"),
            *(f"_ZNSo9_M_insertI{type_}EERSoT_" for type_ in "de"),
        ],
        "ptr(ptr)": ["_ZNSo5flushEv"],
        "ptr(ptr, ptr)": ["_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc"],
        "ptr(ptr, ptr, integer)": [
            "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l"
        ],
    }.items()
)
#: Those of `irls/runtime`.
_RUNTIMES = (
    _row("void(ptr, integer, integer)", "poolinit", _INSPECTS, _NOT_LLVM),
    _row("void(ptr)", "pooldestroy", _INSPECTS, _NOT_LLVM),
    _row("ptr(ptr, integer)", "poolalloc", Behaviour.ALLOCATES, _NOT_LLVM),
    _row("ptr(ptr, integer, integer)", "poolcalloc", Behaviour.ALLOCATES, _NOT_LLVM),
    _row("ptr(ptr, ptr, integer)", "poolrealloc", _NOT_LLVM, frees=1),
    _row("void(ptr, ptr)", "poolfree", Behaviour.RELEASES, _NOT_LLVM, frees=1),
    _row("void(handler, ptr)", "__sc_par_enqueue_code_dup", _NOT_LLVM),
    _row("void()", "__sc_par_wait_for_completion", _NOT_LLVM),
)
#: The other functions that LLVM 22 knows by name. The prover needs no more than that.
_KNOWN_ONLY_TO_LLVM = (
    *_in_each_precision(
        None,
        """acosh asinh atanh cabs erf exp10 fdim fmaximum_num fminimum_num ilogb logb nan nextafter
        nexttoward remainder remquo roundeven scalbln scalbn sincos tgamma""",
    ),
    _row(
        None,
        """atexit chmod chown closedir ctermid execv execvP execve execvp execvpe fdopen ffs ffsl
        ffsll fgetpos fiprintf flockfile fork fseeko fsetpos ftello ftrylockfile funlockfile
        getitimer getlogin_r getpwnam htonl htons iprintf isascii lchown memccpy mkdir mktime ntohl
        ntohs opendir pclose popen posix_memalign pvalloc readlink reallocarray reallocf realpath
        rmdir setbuf setitimer setvbuf siprintf strtok_r strxfrm system tmpfile toascii uname
        unsetenv utime utimes valloc vec_calloc vec_free vec_malloc vec_realloc vfscanf vscanf
        vsscanf""",
    ),
)

ROWS = (
    *(*_HEAP, *_MEMORY_AND_STRINGS, *_CHARACTERS, *_NUMBERS, *_MATHS, *_FORMATTED, *_STREAMS),
    *(*_FILES, *_PROCESS, *_CONTAINERS, *_OSTREAM, *_RUNTIMES, *_KNOWN_ONLY_TO_LLVM),
)
#: By name, without the `@`.
TABLE = {name: entry for row in ROWS for name, entry in row.items()}
#: The forms of `new` and `delete` that a program may replace.
OPERATORS = {name: entry for name, entry in TABLE.items() if Trait.REPLACEABLE in entry.traits}
