"""Turns a confirmed difference into a counterexample that can be read, and run again."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from irls.execute.scene import Answer, Contents, Scene, spell_call
from irls.ir.instructions import Instruction
from irls.prover.proof import Counterexample, Executed, Proof, Verdict
from irls.prover.running.audit import Finding, Watched
from irls.prover.running.comparison import SOURCE, TARGET
from irls.prover.running.spelling import contents_of, spelled_scalars
from irls.prover.running.trial import arguments_of

#: How many values of an object, and how many lines, are shown.
_MOST_VALUES, _MOST_LINES = 12, 30


def refutation(finding: Finding) -> Proof:
    _, trial, source, target = finding
    assert trial.difference
    old, new = source.function.name, target.function.name
    names = ("the old one", f"the new {new}") if old == new else (old, new)
    reason = trial.difference.description.replace(SOURCE, names[0]).replace(TARGET, names[1])
    pairs = zip(source.function.parameters, arguments_of(source, source), strict=True)
    arguments = {each.name: f"{each.type} {shape.show(value)}" for each, (shape, value) in pairs}
    scenes = [_scene(finding, each) for each in (source, target)]
    lines = list(
        dict.fromkeys(
            [*_memory_lines(scenes[0]), *_call_lines(source), *_call_lines(target, False)]
        )
    )
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES:,} more objects and calls"]
    is_plain = not any(each.objects or each.memory or each.answers for each in scenes)
    counterexample = Counterexample(
        arguments,
        source.trace,
        _ending_at(target.trace, trial.undefined_at),
        is_replayed=True,
        surroundings=lines,
        calls=None if is_plain else (spell_call(old, scenes[0]), spell_call(new, scenes[1])),
    )
    return Proof(Verdict.WRONG, reason, counterexample)


def _ending_at(trace: list[Executed], op: Instruction | None) -> list[Executed]:
    if op and trace and trace[-1].offset == op.offset and not trace[-1].value:
        return [*trace[:-1], trace[-1]._replace(is_undefined=True)]
    return trace


def _scene(finding: Finding, stage: Watched) -> Scene:
    world, passed = finding.world, arguments_of(stage, finding.source)
    memory = {each.name: contents_of(each, world) for each in world.objects if each.cells}
    for name in sorted({*finding.source.memory.shared, *finding.target.memory.shared}):
        if name[0] == "@" and stage.module.variable(name):
            memory[name] = contents_of(world.region(name), world)
    answers = defaultdict(list)
    for callee, answer in stage.answers:
        answers[callee].append(answer())
    arguments = [each for value in passed for each in spelled_scalars(*value, world)]
    return Scene(arguments, [each.size for each in world.objects], memory, dict(answers))


def _listed(contents: Contents) -> str:
    values = [f"{value} at {offset}" for offset, value in contents.items()]
    if len(values) > _MOST_VALUES:
        values[_MOST_VALUES:] = [f"and {len(values) - _MOST_VALUES:,} more"]
    return ", ".join(values)


def _memory_lines(scene: Scene) -> Iterator[str]:
    return (f"{name} holds {_listed(each)}" for name, each in scene.memory.items() if each)


def _call_lines(stage: Watched, with_end: bool = True) -> Iterator[str]:
    """The target's run also ends at a call that differs, which the reason names."""
    counts = Counter[str]()
    for callee, answer in stage.answers:
        counts[callee] += 1
        if (with_end or not answer().halts) and (deeds := list(_deeds(answer()))):
            yield f"call {counts[callee]} of {callee} {', and '.join(deeds)}"


def _deeds(answer: Answer) -> Iterator[str]:
    for to, _, contents in answer.writes:
        place = to if isinstance(to, str) else f"argument {to + 1}"
        yield f"overwrites {place}" + (f" with {_listed(contents)}" if contents else "")
    if answer.halts:
        yield "does not return"
    elif answer.result:
        yield f"returns {', '.join(answer.result)}"
