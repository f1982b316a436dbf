"""Hashes and bucket counts. They decide the order in which an unordered container is walked."""

from bisect import bisect_left

from irls.execute.faults import Code, Fault
from irls.execute.library.cxx.records import Field, Record
from irls.execute.machine import Machine
from irls.execute.memory.objects import Pointer
from irls.execute.models import Size, model
from irls.execute.values.datum import Datum
from irls.ir.types import I64, FloatType

#: The counts that libstdc++ chooses from, as far as the memory limit allows.
_COUNTS = """
    2 3 5 7 11 13 17 19 23 29 31 37 41 43 47 53 59 61 67 71 73 79 83 89 97 103 109 113 127 137
    139 149 157 167 179 193 199 211 227 241 257 277 293 313 337 359 383 409 439 467 503 541 577
    619 661 709 761 823 887 953 1031 1109 1193 1289 1381 1493 1613 1741 1879 2029 2179 2357 2549
    2753 2971 3209 3469 3739 4027 4349 4703 5087 5503 5953 6427 6949 7517 8123 8783 9497 10273
    11113 12011 12983 14033 15173 16411 17749 19183 20753 22447 24281 26267 28411 30727 33223
    35933 38873 42043 45481 49201 53201 57557 62233 67307 72817 78779 85229 92203 99733 107897
    116731 126271 136607 147793 159871 172933 187091 202409 218971 236897 256279 277261 299951
    324503 351061 379787 410857 444487 480881 520241 562841 608903 658753 712697 771049 834181
    902483 976369 1056323 1142821 1236397 1337629 1447153 1565659 1693859 1832561 1982627 2144977
    2320627 2510653 2716249 2938679 3179303 3439651 3721303 4026031 4355707 4712381 5098259
    5515729 5967347 6456007 6984629 7556579 8175383 8844859 9569143 10352717 11200489 12117689
    13109983 14183539 15345007 16601593 17961079 19431899 21023161 22744717 24607243 26622317
    28802401 31160981 33712729
"""
_PRIMES = [*map(int, _COUNTS.split())]
_POLICY = "__detail::_Prime_rehash_policy"
_FIRST_ROOM = 11
_MULTIPLIER, _MASK = 0xC6A4A7935BD1E995, (1 << 64) - 1


class Policy(Record):
    load_factor = Field[float](FloatType("float"), 0)
    #: How many elements fit before the table grows.
    room = Field[int](I64, 8)


@model(f"{_POLICY}::_M_next_bkt(ulong)")
def bucket_count(machine: Machine, this: Policy, least: Size) -> int:
    if not least:
        return 1
    if least > _PRIMES[-1]:
        raise Fault(Code.RUN_LIMIT, f"a table of {least:,} buckets would pass the memory limit")
    count = _PRIMES[bisect_left(_PRIMES, least)]
    this.room = int(count * this.load_factor)
    return count


@model(f"{_POLICY}::_M_need_rehash(ulong, ulong, ulong)")
def need_rehash(machine: Machine, this: Policy, buckets: Size, held: Size, added: Size) -> Datum:
    if held + added > this.room:
        least = max(held + added, 0 if this.room else _FIRST_ROOM) / this.load_factor
        if least >= buckets:
            return 1, bucket_count(machine, this, max(int(least) + 1, 2 * buckets))
        this.room = int(buckets * this.load_factor)
    return 0, 0


def _mixed(number: int) -> int:
    number = number * _MULTIPLIER & _MASK
    return number ^ number >> 47


@model("_Hash_bytes(void*, ulong, ulong)")
def hash_bytes(machine: Machine, start: Pointer, size: Size, seed: Size) -> int:
    """MurmurHash64A."""
    data, state = machine.memory.read_bytes(start, size), seed ^ size * _MULTIPLIER
    for index in range(0, size, 8):
        word = int.from_bytes(data[index : index + 8], "little")
        state ^= _mixed(word) * _MULTIPLIER if index + 8 <= size else word
        state = state * _MULTIPLIER & _MASK
    state &= _MASK
    return _mixed(state ^ state >> 47)
