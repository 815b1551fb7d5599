import numpy as np
import pytest

from fsbench import Operator
from fsbench.checks import check


class OnePerClass(Operator):
    def apply(self, images):
        return np.arange(len(images.layout.sizes))


class Fractional(Operator):
    def apply(self, images):
        return images.labels / 2


class DropsSilently(Operator):
    def apply(self, images):
        return images.labels - 1


class DropsAll(Operator):
    drops_images = True

    def apply(self, images):
        return images.keep([])


class HidesItsFeatures(Operator):
    def apply(self, images):
        return images.diversity.argsort()[images.labels]


class Unseeded(Operator):
    def apply(self, images):
        return np.random.permutation(images.labels)


class Pessimist(Operator):
    def apply(self, images):
        return images.labels

    def outline(self, layout):
        return [size - 1 for size in layout.sizes]


class AboveTheMedian(Operator):
    needs_features = drops_images = True

    def apply(self, images):
        return images.keep(np.flatnonzero(images.diversity > np.median(images.diversity)))


@pytest.mark.parametrize(
    ("operator", "failing", "words"),
    [
        (OnePerClass, "labels", "for each of the 1,200 images"),
        (Fractional, "labels", "not float64"),
        (DropsSilently, "labels", "left out 24 images"),
        (DropsAll, "labels", "every image"),
        (HidesItsFeatures, "labels", "needs_features"),
        (Unseeded, "repeatable", "images.random"),
        (Pessimist, "outline", "would be refused"),
        (AboveTheMedian, "equal features", "every image"),
    ],
)
def test_each_mistake_fails_its_own_check(operator, failing, words):
    (failure,) = check(operator).failures
    assert failure.check == failing and words in failure.detail


def test_the_commands_know_operators(cli):
    assert "closest" in cli("list", "operators").stdout
    assert "an operator of fsbench" in (shown := cli("show", "closest").stdout) and "uses_test_classes: True" in shown
    assert cli("check", "budget", "images=38400", "classes=64").exit_code == 0
    assert "refuses all the generated pools" in cli("check", "random", "classes=99999").stdout
