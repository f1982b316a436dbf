"""The C library functions that LLVM 22 knows by name, regardless of the host's library."""

import re

#: Each of these also has variants that end in `f` and `l`.
_MATHS = """
    acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh erf exp exp10 exp2
    expm1 fabs fdim floor fmax fmaximum_num fmin fminimum_num fmod frexp hypot ilogb ldexp log
    log10 log1p log2 logb modf nan nearbyint nextafter nexttoward pow remainder remquo rint
    round roundeven scalbln scalbn sin sincos sinh sqrt tan tanh tgamma trunc
"""
#: Some of these also have variants that end in `64` or `_unlocked`.
_OTHERS = """
    _Exit _IO_getc _IO_putc abort abs access aligned_alloc atexit atof atoi atol atoll bcmp
    bcopy bzero calloc chmod chown clearerr closedir ctermid execl execle execlp execv execvP
    execve execvp execvpe exit fclose fdopen feof ferror fflush ffs ffsl ffsll fgetc fgetpos
    fgets fileno fiprintf flockfile fopen fork fprintf fputc fputs fread free fscanf fseek
    fseeko fsetpos fstat fstatvfs ftell ftello ftrylockfile funlockfile fwrite getc getchar
    getenv getitimer getlogin_r getpwnam gets gettimeofday htonl htons iprintf isascii isdigit
    labs lchown llabs lstat malloc memalign memccpy memchr memcmp memcpy memmove mempcpy memrchr
    memset mkdir mktime ntohl ntohs open opendir pclose perror popen posix_memalign pread printf
    putc putchar puts pvalloc pwrite qsort read readlink realloc reallocarray reallocf realpath
    remove rename rewind rmdir scanf setbuf setitimer setvbuf siprintf snprintf sprintf sscanf
    stat statvfs stpcpy stpncpy strcasecmp strcat strchr strcmp strcoll strcpy strcspn strdup
    strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr strtod
    strtof strtok strtok_r strtol strtold strtoll strtoul strtoull strxfrm system times tmpfile
    toascii uname ungetc unlink unsetenv utime utimes valloc vec_calloc vec_free vec_malloc
    vec_realloc vfprintf vfscanf vprintf vscanf vsnprintf vsprintf vsscanf wcslen write
"""
_NAMES = {name + width for name in _MATHS.split() for width in ("", "f", "l")} | {*_OTHERS.split()}
#: C++ in either mangling, reserved names, and families that only some systems have.
_PREFIXES = "_Z", "??", "__", "fls", "strl", "memset_", "objc_"


def is_known_to_llvm(name: str) -> bool:
    """Whether a pass may rely on what the function does. `name` comes without its `@`."""
    return name.startswith(_PREFIXES) or re.sub("(?:64|_unlocked)$", "", name) in _NAMES
