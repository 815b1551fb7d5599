"""Telling what a design will give before anything is trained for it, so that an impossible one is refused."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fsbench.contracts.layout import Layout
from fsbench.data.selection import Selection
from fsbench.errors import FsbenchError, located
from fsbench.jobs.causes import cause_of
from fsbench.jobs.design import Design, check_enough_classes
from fsbench.suite.choice import Choice


def foreseen(design: Design, operators: Sequence[Choice]) -> Layout | None:
    """The classes that the design gives at best, or None if an operator doesn't say.

    Steps are really run until one needs features. From there on, their outlines stand in for them.
    """
    if design.is_cached():
        return design.pool.layout
    selection: Selection | None = Selection.whole(design.source.layout)
    layout = design.source.layout
    for number, (step, choice) in enumerate(zip(design.steps, operators, strict=True)):
        with _blaming(choice):
            if selection and step.features is None:
                selection = design.apply(number, selection)
                layout = selection.layout
            elif (sizes := step.operator.fresh().outline(layout)) is None:
                return None
            else:
                names = (f"a class from {choice.name}",) * len(sizes)
                selection, layout = None, Layout("", names, tuple(map(int, sizes)))
    with located(operators[-1].place):
        check_enough_classes(layout)
    return layout


@contextmanager
def _blaming(choice: Choice) -> Iterator[None]:
    with located(choice.place):
        try:
            yield
        except FsbenchError:
            raise
        except Exception as error:
            raise FsbenchError(f"'{choice.name}' of {choice.provider.package} failed: {cause_of(error)}") from error
