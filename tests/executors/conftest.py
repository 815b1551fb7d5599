import pytest

from samples import picture_splits, write_folder
from worker_suites import OWN_METHODS, TRAINED


@pytest.fixture
def trained_suite(project, features_file):
    for split, (images, labels) in picture_splits().items():
        write_folder(project / "images" / split, images, labels)
    (project / "own.py").write_text(OWN_METHODS)
    (project / "suite.yaml").write_text(TRAINED)
    return project / "suite.yaml"
