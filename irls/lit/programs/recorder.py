"""Takes FileCheck's place while checks are written: it keeps its arguments and its input."""

import json
import os
import sys
from pathlib import Path

from irls.lit.filecheck import UnsupportedError
from irls.lit.filecheck.options import read_options
from irls.lit.programs import RECORDS, give_up


def main() -> None:
    try:
        options, others = read_options(sys.argv[1:])
    except UnsupportedError:
        give_up("the options of FileCheck cannot be read")
    is_piped = options.input_file == "-"
    data = sys.stdin.buffer.read() if is_piped else Path(options.input_file).read_bytes()
    record = {
        "prefixes": options.prefixes,
        "words": [options.file, *others],
        "output": data.decode(errors="surrogateescape").replace("\r\n", "\n"),
    }
    folder = Path(os.environ[RECORDS])
    (folder / f"{len(list(folder.iterdir())):04}.json").write_text(json.dumps(record))
