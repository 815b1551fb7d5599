import subprocess
import sys
from pathlib import Path

SWEEP = Path(__file__).parents[2] / "scripts" / "crash_sweep.py"


def test_runs_that_end_badly_lose_nothing():
    options = ["--kills=3", "--interrupts=1", "--full-disks=2", "--pairs=1"]
    result = subprocess.run([sys.executable, SWEEP, *options], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert [int(line.split("|")[2]) for line in result.stdout.splitlines()[2:]] == [3, 1, 2, 1]
