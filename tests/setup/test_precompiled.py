"""The executable's hook leans on the inside of `re`, so each version of Python must be held to it."""

import subprocess
import sys
from pathlib import Path

PACKAGING = Path(__file__).parents[2] / "packaging"
SCRIPT = r"""
import marshal, re, runpy, sys
from pathlib import Path
import precompile

seen = (r"(?P<day>\d+)\.(?i:mär)z?", 0), (rb"^\s*x", re.MULTILINE)
patterns = precompile._note_patterns()
usual = [re.compile(*each) for each in seen]
sys._MEIPASS = sys.argv[1]
Path(sys.argv[1], "precompiled").write_bytes(marshal.dumps(({}, patterns)))
runpy.run_path("precompiled_hook.py")
assert re.fullmatch("un(seen)+", "unseenseen")

re.purge()
re._parser.parse = None
assert [re.compile(*each) for each in seen] == usual
assert re.match(seen[0][0], "12.MÄRz")["day"] == "12"
"""


def test_a_recalled_pattern_is_the_usual_one_and_others_still_compile(tmp_path):
    subprocess.run([sys.executable, "-c", SCRIPT, str(tmp_path)], cwd=PACKAGING, check=True)
