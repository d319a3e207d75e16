"""The manual's Python examples run as they are printed."""

import re
import subprocess
import sys
from pathlib import Path

MANUAL = Path(__file__).parents[3] / "docs" / "clients.md"


def test_examples_run(serve):
    address = serve().address
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    assert examples
    for example in examples:
        program = example.replace("127.0.0.1:50051", address)
        assert program != example
        run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
        assert (run.returncode, run.stderr) == (0, "")
        assert run.stdout
