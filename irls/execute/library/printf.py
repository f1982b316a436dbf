"""The conversions of `printf`, as glibc does them."""

import re
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fractions import Fraction
from itertools import islice

from irls.execute.faults import Code, Fault, cannot_run
from irls.execute.library.arguments import DOUBLE, Arguments, integer_type, long_double
from irls.execute.library.errors import get_errno, message_of
from irls.execute.library.strings import wide_characters
from irls.execute.memory.address_space import MEMORY_LIMIT
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.values import float_formats
from irls.execute.values.datum import narrowed
from irls.ir.types import I32, PTR, FloatType, signed

_CONVERSION = re.compile(
    rb"%(?:(\d{1,4})\$)?([-+ #0'I]*)(\*(?:\d{1,4}\$)?|\d{0,10})(?:\.(\*(?:\d{1,4}\$)?|\d{0,10}))?"
    rb"(hh|ll|[hlLqjzZt]?)(.?)",
    re.DOTALL,
)
_BASES = {"d": "d", "i": "d", "u": "d", "o": "o", "x": "x", "X": "X", "b": "b", "B": "b"}
_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


def formatted(template: bytes, arguments: Arguments) -> bytes:
    done, end = bytearray(), 0
    for match in _CONVERSION.finditer(template):
        done += template[end : match.start()]
        done += _convert(match, arguments, len(done)).encode("latin-1")
        end = match.end()
    return bytes(done + template[end:])


def check_field(size: int) -> None:
    if size > MEMORY_LIMIT:
        raise Fault(Code.RUN_LIMIT, "the field is wider than the memory limit")


def _convert(match: re.Match[bytes], arguments: Arguments, written: int) -> str:
    machine, spelling, length = arguments.machine, match[0], match[5]
    flags, kind = match[2].decode(), match[6].decode("latin-1")
    position = int(match[1]) - 1 if match[1] else None
    width = _amount(match[3], arguments, spelling)
    precision = -1 if match[4] is None else _amount(match[4], arguments, spelling)
    check_field(max(abs(width), precision))
    flags, width = flags + ("-" if width < 0 else ""), abs(width)
    if kind in _BASES:
        type_ = integer_type(machine, length)
        number = arguments.take(type_ if type_.bits > 32 else I32, spelling, position)
        number = signed(number, type_.bits) if kind in "di" else number % (1 << type_.bits)
        return _integer(number, kind, flags, width, precision)
    if kind and kind in "fFeEgGaA":
        real = long_double(machine) if length in (b"L", b"ll", b"q") else DOUBLE
        return format_real(
            arguments.take(real, spelling, position), real, kind, flags, width, precision
        )
    match kind:
        case "%":
            return "%"
        case "c" | "C" if length == b"l" or kind == "C":
            text = _narrow(arguments.take(I32, spelling, position))
        case "c":
            text = chr(arguments.take(I32, spelling, position) % 256)
        case "s" | "S":
            pointer = arguments.take(PTR, spelling, position)
            text = _string(arguments, pointer, precision, is_wide=length == b"l" or kind == "S")
        case "m" if "#" not in flags:
            text = message_of(get_errno(machine)).decode()[: precision if precision >= 0 else None]
        case "p":
            if (pointer := arguments.take(PTR, spelling, position)) != NULL:
                return _integer(machine.memory.expose(pointer), "p", flags, width, precision)
            text = "(nil)"
        case "n":
            type_ = integer_type(machine, length)
            machine.store(
                type_, arguments.take(PTR, spelling, position), narrowed(written, type_.bits)
            )
            return ""
        case _:
            raise cannot_run(f"the conversion `{spelling.decode('latin-1')}`")
    return _padded("", text, flags.replace("0", ""), width)


def _amount(written: bytes, arguments: Arguments, spelling: bytes) -> int:
    """A width or a precision: digits, `*`, or `*2$` for the second argument."""
    if not written.startswith(b"*"):
        return int(written or 0)
    position = int(written[1:-1]) - 1 if written.endswith(b"$") else None
    amount: int = arguments.take(I32, spelling, position)
    return amount


def _string(arguments: Arguments, pointer: Pointer, precision: int, is_wide: bool) -> str:
    machine = arguments.machine
    limit = precision if precision >= 0 else None
    if pointer == NULL:
        return "(null)" if limit is None or limit >= len("(null)") else ""
    if is_wide:
        return "".join(map(_narrow, islice(wide_characters(machine, pointer), limit)))
    text = machine.memory.string(pointer, limit)
    arguments.strings.append((pointer, len(text) + (len(text) != limit)))
    return text.decode("latin-1")


def _narrow(character: int) -> str:
    if not 0 <= character < 128:
        raise cannot_run("code that prints wide characters other than ASCII")
    return chr(character)


def _padded(prefix: str, digits: str, flags: str, width: int) -> str:
    if "-" in flags:
        return (prefix + digits).ljust(width)
    return (
        prefix + digits.rjust(width - len(prefix), "0")
        if "0" in flags
        else (prefix + digits).rjust(width)
    )


def _sign(is_negative: bool, flags: str) -> str:
    if is_negative:
        return "-"
    return next((each for each in "+ " if each in flags), "")


def _integer(number: int, kind: str, flags: str, width: int, precision: int) -> str:
    digits = format(abs(number), _BASES.get(kind, "x")) if number or precision else ""
    digits, prefix = digits.zfill(precision), _sign(number < 0, flags) if kind in "dip" else ""
    if "#" in flags and kind == "o" and not digits.startswith("0"):
        digits = f"0{digits}"
    if "#" in flags and kind in "xXbB" and number:
        prefix = f"0{kind}"
    if kind == "p":
        prefix += "0x"
    return _padded(prefix, digits, flags if precision < 0 else flags.replace("0", ""), width)


def format_real(
    number: float_formats.Float, type_: FloatType, kind: str, flags: str, width: int, precision: int
) -> str:
    """Format a floating-point conversion. A negative `precision` means that none was given."""
    prefix = _sign(float_formats.is_negative(number), flags)
    if number != number or float_formats.is_infinite(number):
        text, flags = "nan" if number != number else "inf", flags.replace("0", "")
    elif kind in "aA":
        prefix, text = f"{prefix}0x", _hexadecimal(number, type_, precision, "#" in flags)
    else:
        text = _decimal(number, kind.lower(), 6 if precision < 0 else precision, "#" in flags)
    padded = _padded(prefix, text, flags, width)
    return padded.upper() if kind.isupper() else padded


def _decimal(number: float_formats.Float, kind: str, precision: int, keeps_point: bool) -> str:
    above, below = map(int, number.as_integer_ratio())
    places = below.bit_length() - 1
    exact = Decimal(abs(above) * 5**places).scaleb(-places, _EXACT)
    strips = kind == "g" and not keeps_point
    if kind == "g":
        precision = max(precision, 1) - 1
        power = int(f"{exact:.{precision}e}".partition("e")[2]) if above else 0
        kind, precision = ("f", precision - power) if -4 <= power <= precision else ("e", precision)
    digits, _, exponent = f"{exact:.{precision}{kind}}".partition("e")
    if "." not in digits:
        if keeps_point:
            digits += "."
    elif strips:
        digits = digits.rstrip("0").rstrip(".")
    return f"{digits}e{int(exponent) if above else 0:+03}" if exponent else digits


def _hexadecimal(
    number: float_formats.Float, type_: FloatType, precision: int, keeps_point: bool
) -> str:
    """Format `%a`. The significand is shown as stored, so an `x86_fp80` starts with 8 to f."""
    places, bias = (type_.precision - 1) // 4, (1 << type_.exponent_bits - 1) - 1
    power = (
        max(float_formats.exponent(number) - 1, 1 - bias) - (type_.precision - 1) % 4
        if number
        else 0
    )
    shown = places if precision < 0 else precision
    size = abs(Fraction(*map(int, number.as_integer_ratio())))
    first, rest = divmod(round(size / Fraction(2) ** power * 16**shown), 16**shown)
    if first == 16:  # Rounding has carried out of the one digit before the point.
        first, power = 1, power + 4
    digits = f"{rest:0{shown}x}" if shown else ""
    digits = digits.rstrip("0") if precision < 0 else digits
    return f"{first:x}{'.' if digits or keeps_point else ''}{digits}p{power:+}"
