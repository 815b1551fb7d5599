"""The rows that class addition makes, beside the classifier's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy.stats import skew
from sklearn.decomposition import PCA

from fsbench.addition.arrangement import SHOTS, labelled
from fsbench.addition.protocol import ClassAddition
from fsbench.addition.trials import trial_rows
from fsbench.boards.text import figure, one_line
from fsbench.contracts.adder import ClassAdder
from fsbench.errors import FsbenchError
from fsbench.hardware import seeded, true_float32
from fsbench.jobs.evaluate import Evaluate
from fsbench.pictures.canvas import MOST_NAMED, colours, panels

Floats = NDArray[np.float32]
BINS = 80


@dataclass(frozen=True)
class Trial:
    """What an entry made of one trial's shots."""

    title: str
    classes: tuple[str, ...]
    features: str
    """Trials with the same one have rows in the same space."""
    activations: Floats
    new: Floats
    old: Floats | None
    """None for a method that does without the classifier."""

    @classmethod
    @torch.no_grad()
    def of(cls, label: str, job: Evaluate, number: int) -> Self:
        setting, device = job.setting.fresh(), job.workspace.device
        if not isinstance(setting, ClassAddition):
            raise FsbenchError(f"the protocol '{job.setting.used.name}' adds no classes, so it has no rows to draw.")
        if number >= setting.trials:
            raise FsbenchError(f"there is no trial {number}. Choose from 0 to {setting.trials - 1}.")
        with seeded(0, device), true_float32():
            method, _ = job.subject.prepare(job.subject.features.load(device))
            if not isinstance(method, ClassAdder):
                raise FsbenchError(f"'{label}' makes no rows of weights. Choose an entry that does.")
            shots, numbers = labelled(job.subject.extra(SHOTS, method, device)), np.array([number])
            new = trial_rows(setting, method, shots, numbers)[0][0].cpu().numpy()
        source = job.subject.extras[SHOTS]
        layout = source.pool.layout
        activations = shots.features.cpu().numpy()[setting.draws(layout.sizes, numbers).ravel()]
        old = method.old_rows().weight.cpu().numpy() if job.subject.classifier else None
        return cls(f"{setting.title()}, trial {number}", layout.classes, source.identity, activations, new, old)


def draw_distributions(jobs: Mapping[str, Evaluate], number: int, to: Path) -> None:
    """For each entry, the values in the shots' activations, and in the old and the new rows."""
    trials = {label: Trial.of(label, job, number) for label, job in jobs.items()}
    with panels(to, 2 * len(trials), columns=2, size=(4.6, 3)) as axes:
        for left, right, (label, trial) in zip(axes[::2], axes[1::2], trials.items(), strict=True):
            _histograms(left, {"activations": (trial.activations, "tab:green")})
            old = {} if trial.old is None else {"old rows": (trial.old, "grey")}
            _histograms(right, old | {"new rows": (trial.new, "tab:red")})
            left.set(title=one_line(label), xlabel="activation", ylabel="density")
            right.set(title=trial.title, xlabel="weight")


def draw_weights(jobs: Mapping[str, Evaluate], number: int, to: Path) -> None:
    """For each entry, its old and new rows on their first two principal components."""
    trials = {label: Trial.of(label, job, number) for label, job in jobs.items()}
    first_label, first = next(iter(trials.items()))
    with panels(to, len(trials), columns=3, size=(4.6, 4.8)) as all_axes:
        for axes, (label, trial) in zip(all_axes, trials.items(), strict=True):
            _components(axes, trial)
            title = one_line(label)
            if trial is not first and trial.features == first.features:
                correlation = np.corrcoef(trial.new.ravel(), first.new.ravel())[0, 1]
                title += f"\nr = {figure(correlation)} with {one_line(first_label)}"
            axes.set_title(title, fontsize="medium")
        handles = all_axes[0].collections[: MOST_NAMED + 1 if len(first.classes) <= MOST_NAMED else 1]
        names = ["old classes", *map(one_line, first.classes)][: len(handles)]
        all_axes[0].figure.legend(handles, names, loc="outside lower center", ncols=3 * min(len(trials), 3))
        all_axes[0].figure.suptitle(first.title)


def _histograms(axes: Axes, series: Mapping[str, tuple[Floats, str]]) -> None:
    """On a logarithmic axis, since it is the tails that differ."""
    edges = np.histogram_bin_edges(np.concatenate([values.ravel() for values, _ in series.values()]), BINS)
    for name, (values, colour) in series.items():
        density, _ = np.histogram(values, edges, density=True)
        label = f"{name}, skewness {figure(skew(values, axis=None))}"
        axes.stairs(density, edges, fill=True, alpha=0.5, color=colour, label=label)
    axes.set_yscale("log")
    axes.set_ylim(top=30 * axes.get_ylim()[1])  # Room for the legend.
    # The usual labels are formulas, which the canvas shows as text.
    axes.yaxis.set(major_formatter="{x:g}", minor_formatter="")
    axes.legend(fontsize="small", loc="upper right")


def _components(axes: Axes, trial: Trial) -> None:
    rows = trial.new if trial.old is None else np.concatenate([trial.old, trial.new])
    if min(rows.shape) < 2:
        raise FsbenchError("a PCA needs at least two weight vectors, of two dimensions or more.")
    pca = PCA(2, random_state=0)
    old, new = np.split(pca.fit_transform(rows), [len(rows) - len(trial.new)])
    axes.scatter(old[:, 0], old[:, 1], s=8, c="grey", alpha=0.5, linewidths=0)
    for (x, y), colour in zip(new, colours(len(new)), strict=True):
        axes.scatter(x, y, s=110, color=colour, marker="*", edgecolors="black", linewidths=0.5)
    across, up = (
        f"component {n} ({share:.1%} of the variance)" for n, share in enumerate(pca.explained_variance_ratio_, 1)
    )
    axes.set(xlabel=across, ylabel=up)
