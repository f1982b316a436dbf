"""Looks for a counterexample by running both functions in the interpreter, on generated inputs.

- `world` is one input. It is made up while the source runs, and the target then meets the same.
  `drawing` picks its values, and `lazy_memory` and `variables` put them in memory.
- `stage` is the machine of one side. `callees` says how a declared function behaves, and `calls`
  records the source's calls and checks the target's against them.
- `images` and `comparison` compare what the two sides pass, return and leave in memory.
- `search` gives each input a `trial`. The `planner` keeps those that add to `coverage`, and gets
  new ones from them by `mutation`.
- A difference counts only after `audit` has watched the source, and found it defined and without
  a choice. `report` then describes it.
"""

from irls.prover.running.search import Runs, compare_runs

__all__ = ["Runs", "compare_runs"]
