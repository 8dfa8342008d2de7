"""Choice models beside xlogit, Larch and Biogeme: warm fits with standard errors, memory, and the whole command.

python -m tests.benchmarks.choice [--quick] [--only CASE] [--xlogit PYTHON] [--larch PYTHON] [--biogeme PYTHON]

Each peer is installed with pandas in an environment of its own, and is named by that environment's Python.
Install it with its bytecode compiled, as pip does and uv does not, or its whole run is charged for that.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.support import choices
from tests.support.public_data import DATA

ROOT = Path(__file__).parents[2]
CASES = {
    "multinomial": ("multinomial", "swissmetro.dat", 1, 31, ["xlogit"]),
    "large": ("multinomial", "swissmetro.dat", 100, 3, ["xlogit"]),
    "nested": ("nested", "swissmetro.dat", 1, 5, ["larch", "biogeme"]),
    "scaled": ("scaled", "swissmetro.dat", 1, 5, ["larch", "biogeme"]),
    "mixed": ("mixed", "swissmetro.dat", 1, 3, ["xlogit"]),
    "optima": ("optima", "optima.dat", 1, 1, ["biogeme"]),
}
"""The model, its file, how many copies of the rows, how many warm fits, and the peers."""


def run(command, folder):
    """Its last line of output, wall and CPU seconds, and peak memory in MB."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - started, status
        out.seek(0), errors.seek(0)
        if status:
            sys.exit(errors.read()[-3000:])
        return json.loads(out.readlines()[-1]), wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def copied(source, copies, folder):
    """Only rows that the model keeps are copied, so that 100 copies are 676,800 rows."""
    if copies == 1:
        return source.resolve()
    header, *rows = source.read_text().splitlines()
    purpose, choice = (header.split("\t").index(name) for name in ("PURPOSE", "CHOICE"))
    kept = "".join(f"{r}\n" for r in rows if r.split("\t")[purpose] in ("1", "3") and r.split("\t")[choice] != "0")
    with (folder / "copies.dat").open("w") as file:
        file.writelines([f"{header}\n", *[kept] * copies])
    return folder / "copies.dat"


def measure(name, pythons, quick, folder):
    model, file, copies, repeats, peers = CASES[name]
    path = copied(DATA / "choice" / file, min(copies, 10) if quick else copies, folder)
    (folder / "model.toml").write_text(getattr(choices, model.upper()))
    print(f"\n{name:<12}{'log-lik.':>12}{'warm s':>9}{'CPU s':>9}{'× ours':>8}{'whole s':>9}{'CPU s':>8}{'peak MB':>9}")
    ours = None
    for package in ["curbwise", *filter(pythons.get, peers)]:
        script = [pythons[package], "-P", ROOT / "tests/benchmarks/choice_contenders.py", package, model, path]
        command = [sys.executable, "-m", "controller.cli", "choice", "fit", "model.toml", path, "--json"]
        _, whole, whole_cpu, peak = run(command if package == "curbwise" else [*script, 0], folder)
        result = run([*script, max(repeats // 3, 1) if quick else repeats], folder)[0]
        wall, cpu = median(result["wall"]), median(result["cpu"])
        ours = ours or cpu
        print(
            f"{package:<12}{result['log_likelihood']:>12.2f}{wall:>9.4f}{cpu:>9.4f}{cpu / ours:>8.1f}"
            f"{whole:>9.2f}{whole_cpu:>8.2f}{peak:>9.0f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer repeats, and 10 copies in place of 100")
    parser.add_argument("--only", choices=CASES, action="append")
    for peer in ("xlogit", "larch", "biogeme"):
        parser.add_argument(f"--{peer}", metavar="PYTHON")
    options = parser.parse_args()
    print("Warm: the median fit after the first. Whole: a new process that reads the file and fits once; so is memory.")
    for name in options.only or CASES:
        with tempfile.TemporaryDirectory() as folder:
            measure(name, vars(options) | {"curbwise": sys.executable}, options.quick, Path(folder))


if __name__ == "__main__":
    main()
