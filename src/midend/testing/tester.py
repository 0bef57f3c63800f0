"""Random testing of passes.

Hypothesis draws the randomness and drives the search. A failure is shrunk on the IR itself, which gives far
smaller files than shrinking the draws does.
"""

from __future__ import annotations

import random
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from midend.pipeline.manager import run_pipeline
from midend.pipeline.options import make_options, option_types
from midend.pipeline.plan import plan_pipeline
from midend.pipeline.table import CGSCC, MODULE, PASSES, PRINTER
from midend.support.errors import MidendError
from midend.testing.generator.modules import random_module
from midend.testing.properties import HANG, PATIENCE, Failure, Subject
from midend.testing.shrinking import shrink
from midend.text.printer import print_module
from midend.text.reader import parse_module

_BATCH = 200


@dataclass
class Campaign:
    """What a search did, and the failures that it found: at most one for each pass, shrunk."""

    modules: int = 0
    # The modules that some pipeline changed, and those of them that are well defined on at least one input.
    modules_run: int = 0
    runnable: int = 0
    pipelines: int = 0
    # Pipelines that gave an output not seen before, which was then run.
    changed: int = 0
    failures: list[Failure] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"{self.modules} modules, {self.modules_run} changed, of which "
            f"{self.runnable / max(self.modules_run, 1):.0%} are well defined on some input; "
            f"{self.pipelines} pipelines, {self.changed} new outputs run; {len(self.failures)} failures"
        )


class _Enough(BaseException):
    """Ends the search from inside Hypothesis, which takes any `Exception` for a failure to shrink."""


def enrolled_passes() -> list[str]:
    """Every pass in the table that changes IR, those of users included."""
    return [name for name, info in PASSES.items() if info.kind != PRINTER]


def _with_random_options(pipeline: str, source: random.Random) -> str:
    """If the pipeline is the bare name of a pass, now and then flip some of its switches."""
    types = option_types(PASSES[pipeline]) if pipeline in PASSES else {}
    if not types or source.random() < 0.4:
        return pipeline
    defaults = make_options(PASSES[pipeline], [])
    words = [
        ("no-" if getattr(defaults, name.replace("-", "_")) else "") + name
        for name, kind in types.items()
        if kind is bool and source.random() < 0.5
    ]
    return f"{pipeline}<{';'.join(words)}>" if words else pipeline


def _needs_several_functions(pipeline: str) -> bool:
    return any(step.kind in (MODULE, CGSCC) for step in plan_pipeline(pipeline).steps())


def _narrow(subject: Subject, stages: list[str], failure: Failure) -> Failure:
    """Of a sequence of pipelines that fails, the one at fault with its own input, if it fails alone."""
    for length in range(1, len(stages) + 1):
        shorter = subject.check(",".join(stages[:length]))
        if shorter is not None:
            module = parse_module(subject.text)
            if length > 1:
                run_pipeline(module, ",".join(stages[: length - 1]))
            return Subject(print_module(module), subject.seed).check(stages[length - 1]) or shorter
    return failure


def shrink_failure(failure: Failure, seconds: float = 20) -> Failure:
    patience = PATIENCE / 10 if failure.kind == HANG else PATIENCE
    smallest = [failure]

    def still_fails(text: str) -> bool:
        found = Subject(text, failure.seed, patience).check(failure.pipeline)
        if found is None or found.kind != failure.kind:
            return False
        smallest[0] = found
        return True

    shrink(failure.module, still_fails, seconds)
    return smallest[0]


class _Search:
    def __init__(self, pipelines: list[str], mixers: list[str], shrink_seconds: float) -> None:
        self.remaining = pipelines.copy()
        self._names = {step.info.name for each in pipelines for step in plan_pipeline(each).steps()}
        self.mixers = mixers
        self.shrink_seconds = shrink_seconds
        self.campaign = Campaign()
        self.on_failure: Callable[[Failure], None] | None = None
        self._module_passes = [each for each in pipelines if _needs_several_functions(each)]

    def try_module(self, source: random.Random, given: str = "") -> None:
        share = len(self._module_passes) / max(len(self.remaining), 1)
        several = bool(given) or source.random() < max(share, 0.1)
        subject = Subject(given or random_module(source, several), source.getrandbits(24))
        campaign = self.campaign
        campaign.modules += 1
        trials = [[each] for each in self.remaining if several or each not in self._module_passes]
        # Other passes first bring the module into shapes that the generator does not write.
        for _ in range(1 + len(trials) // 4 if self.mixers else 0):
            stages = source.choices(self.mixers, k=source.randint(1, 5))
            trials.append([*stages, source.choice(self.remaining)])
        for names in trials:
            if names[-1] in self.remaining:
                stages = [_with_random_options(name, source) for name in names]
                campaign.pipelines += 1
                failure = subject.check(",".join(stages))
                if failure is not None:
                    self._report(
                        _narrow(subject, stages, failure) if len(stages) > 1 else failure,
                        dict(zip(stages, names)),
                    )
        if subject.changes and subject.edits.names & self._names:
            campaign.changed += subject.changes
            campaign.modules_run += 1
            campaign.runnable += bool(subject.baseline.runs)

    def _report(self, failure: Failure, names: dict[str, str]) -> None:
        culprit = names.get(failure.pipeline) or list(names.values())[-1]
        if culprit not in self.remaining and culprit not in self.mixers:
            return
        self.remaining = [each for each in self.remaining if each != culprit]
        self.mixers = [each for each in self.mixers if each != culprit]
        failure = shrink_failure(failure, self.shrink_seconds)
        self.campaign.failures.append(failure)
        if self.on_failure is not None:
            self.on_failure(failure)


def search(
    pipelines: Iterable[str] | None = None,
    *,
    seconds: float | None = None,
    examples: int | None = None,
    seed: int = 0,
    mix: Iterable[str] | None = None,
    shrink_seconds: float = 20,
    on_failure: Callable[[Failure], None] | None = None,
    modules: Iterable[str] = (),
) -> Campaign:
    """Try each pipeline, by default each enrolled pass, alone and after random sequences of those in `mix`.

    The search ends after so many `seconds` of CPU time or so many modules, or when all the pipelines have
    failed. `mix` is by default the pipelines themselves.
    """
    try:
        import hypothesis
    except ImportError:
        raise MidendError("random testing needs Hypothesis: pip install hypothesis") from None

    tested = enrolled_passes() if pipelines is None else list(pipelines)
    mixers = list(mix) if mix is not None else tested if len(tested) > 1 else []
    for pipeline in mixers:
        plan_pipeline(pipeline)
    state = _Search(tested, mixers, shrink_seconds)
    state.on_failure = on_failure
    for text in modules:
        if state.remaining:
            state.try_module(random.Random(seed), text)
    most = examples if examples is not None else 1 << 60 if seconds is not None else _BATCH
    deadline = time.process_time() + (seconds if seconds is not None else float("inf"))
    # Hypothesis favours simple draws, so without the salt every batch would begin with the same modules.
    salt = ""

    @hypothesis.settings(
        max_examples=_BATCH,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(hypothesis.strategies.integers(0, 1 << 64))
    def each_module(draw: int) -> None:
        if state.campaign.modules >= most or time.process_time() > deadline or not state.remaining:
            raise _Enough
        state.try_module(random.Random(f"{salt} {draw}"))

    try:
        while True:
            salt = f"{seed} {state.campaign.modules}"
            hypothesis.seed(salt)(each_module)()
    except _Enough:
        return state.campaign


def check_pass(
    pipeline: str,
    *,
    examples: int = 200,
    seconds: float | None = None,
    seed: int = 0,
    modules: Iterable[str] = (),
) -> Campaign:
    """Test a pass or a pipeline on random modules, and raise `AssertionError` with a small one if it is wrong.

    It must end, leave valid IR that prints and reads back, and refine its input. With `seconds`, the search
    goes on for that much CPU time instead of for so many `examples`.
    """
    campaign = search(
        [pipeline],
        examples=examples if seconds is None else None,
        seconds=seconds,
        seed=seed,
        modules=modules,
    )
    if not campaign.modules_run and not campaign.failures:
        message = (
            f"'{pipeline}' NEVER FIRED, so nothing was tested; give check_pass some `modules` that it changes"
        )
        warnings.warn(message, stacklevel=3)
    if campaign.failures:
        raise AssertionError(f"'{pipeline}' is wrong:\n{campaign.failures[0].as_test()}")
    return campaign
