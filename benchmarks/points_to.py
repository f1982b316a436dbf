"""How the points-to analysis scales: `python -m benchmarks.points_to`.

The modules are copies of the pool samples, compiled at -O0 and called from one `main`. The peer is
LLVM's own whole-module alias analysis, which tracks only globals.
"""

import re
import resource
import subprocess
import time
from pathlib import Path

from irls.ir.module import Module
from irls.support.tuning import tune_interpreter
from irls.syntax.limits import RECURSION_LIMIT
from irls.transforms.base import Query
from irls.transforms.memory.pool_allocate.structures import structures_of

SAMPLES = Path(__file__).parents[1] / "samples" / "pool"
SIZES = (50_000, 500_000)


def compiled(source: Path) -> Module:
    command = ["clang-22", "-S", "-emit-llvm", "-O0", str(source), "-o", "-"]
    return Module.of(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def renamed(sample: Module, suffix: str) -> str:
    """Its types, variables and definitions, under names of their own."""
    symbols = [*sample.variables, *sample.definitions]
    types = [entity for entity in sample.entities if (entity.name or "").startswith("%")]
    entities = [*types, *(symbol.entity for symbol in symbols)]
    names = {entity.name for entity in entities}
    text = re.sub(r" #\d+|, !llvm.loop !\d+", "", "".join(entity.text for entity in entities))
    return re.sub(
        r"[@%][\w.]+", lambda name: name[0] + suffix if name[0] in names else name[0], text
    )


def module_text(samples: list[Module], instructions: int) -> str:
    declarations = {
        function.name: re.sub(r" #\d+", "", function.statement.text)
        for sample in samples
        for function in sample.functions
        if not function.is_definition
    }
    size = sum(1 for sample in samples for each in sample.definitions for _ in each.instructions)
    copies = list(enumerate(samples * -(-instructions // size)))
    calls = "".join(f"  call i32 @main.{number}()\n" for number, _ in copies)
    return "\n".join(
        [
            f'target datalayout = "{samples[0].data_layout}"',
            *(renamed(sample, f".{number}") for number, sample in copies),
            *declarations.values(),
            f"define i32 @main() {{\n{calls}  ret i32 0\n}}",
        ]
    )


def peer_seconds(text: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = ["opt-22", "-disable-output", "-passes=require<globals-aa>"]
    subprocess.run(command, input=text, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    tune_interpreter(RECURSION_LIMIT)  # As the server and the command line do.
    samples = [compiled(source) for source in sorted(SAMPLES.glob("*.c"))]
    print("| instructions | poolable sites | parse, s | analyse, s | growth | opt globals-aa, s |")
    print("| --- | --- | --- | --- | --- | --- |")
    times = []
    for size in SIZES:
        text = module_text(samples, size)
        start = time.process_time()
        module = Module.of(text)
        count = sum(1 for function in module.definitions for _ in function.instructions)
        parsed = time.process_time()
        sites = len(structures_of(Query(module)).poolable_allocations())
        times.append(time.process_time() - parsed)
        print(
            f"| {count:,} | {sites:,} | {parsed - start:.2f} | {times[-1]:.2f}"
            f" | {times[-1] / times[0]:.1f} | {peer_seconds(text):.2f} |"
        )


if __name__ == "__main__":
    main()
