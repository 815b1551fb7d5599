"""The contract that every method, backbone, dataset and operator must keep, as checks that run on any plugin."""

from fsbench.checks.report import Outcome, Report
from fsbench.checks.running import CHECKED_KINDS, check

__all__ = ["CHECKED_KINDS", "Outcome", "Report", "check"]
