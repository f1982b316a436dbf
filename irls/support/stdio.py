"""For a process that speaks a protocol on its standard streams."""

import os
from io import BufferedReader
from typing import BinaryIO


def take_input() -> BufferedReader:
    """Standard input, under a descriptor that nothing else knows.

    On Windows, a library that is loading looks at descriptor 0, and would wait for as long as
    another thread is reading from it.
    """
    stream = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return stream


def take_output() -> BinaryIO:
    """Standard output. What is printed from now on goes to standard error, and is no message."""
    stream = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return stream
