"""Takes FileCheck's place while checks are written: it keeps its arguments and its input."""

import argparse
import json
import os
import re
import sys
from pathlib import Path

from irls.lit.programs import RECORDS


def main() -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--check-prefix", "--check-prefixes", action="append", default=[])
    parser.add_argument("--input-file")
    given, others = parser.parse_known_args([re.sub(r"^-(?=\w\w)", "--", e) for e in sys.argv[1:]])
    data = Path(given.input_file).read_bytes() if given.input_file else sys.stdin.buffer.read()
    record = {
        "prefixes": ",".join(given.check_prefix or ["CHECK"]).split(","),
        "words": others,
        "output": data.decode(errors="surrogateescape"),
    }
    folder = Path(os.environ[RECORDS])
    (folder / f"{len(list(folder.iterdir())):04}.json").write_text(json.dumps(record))
