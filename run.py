"""Set up a virtual environment, then run the workbench, the demo or the checks.

python run.py app
python run.py demo
python run.py setup
python run.py test [pytest arguments]
python run.py oldest [pytest arguments]
"""

import contextlib
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PINS = "requirements-dev.txt"
DEMO_SHEET = ("examples/tickets.csv", "--text-column", "subject", "--text-column", "body")
# The starts of those lines of the pins that name test tools, which `oldest` keeps at their pins.
TEST_TOOLS = (
    "hatchling",
    "httpx=",
    "hypothesis",
    "odfpy",
    "onnx=",
    "openpyxl",
    "playwright",
    "polars",
    "pytest",
)
# The programs that the tests drive, and Debian's packages for them.
PROGRAMS = {
    "chromium": "chromium",
    "java": "default-jre-headless",
    "localc": "libreoffice-calc",
    "loimpress": "libreoffice-impress",
}


def call(*command: object, env: dict[str, str] | None = None) -> None:
    """Run a program, and stop if it fails.

    Pass its variables in `env`, because changing `os.environ` can break the start of a program in
    another thread.
    """
    status = subprocess.run(list(map(str, command)), cwd=ROOT, env=env, check=False).returncode
    if status:
        sys.exit(status)


def environment(name: str, *requirements: str) -> Path:
    """Return the folder of an environment's programs, installing it if it is new or out of date."""
    folder = ROOT / name
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    stamp = folder / "installed"
    listed = b"".join((ROOT / file).read_bytes() for file in ("pyproject.toml", PINS))
    wanted = hashlib.sha256(listed + str(ROOT).encode()).hexdigest()
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing into {name}. This takes a few minutes, once.", flush=True)
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        # Most modules of the large packages are never imported, so compiling them is wasted.
        options = ("--quiet", "--disable-pip-version-check", "--no-compile")
        call(programs / "python", "-m", "pip", "install", *options, *requirements)
        stamp.write_text(wanted)
    return programs


def demo_command() -> Path:
    return environment(".venv-demo", "--editable", ".[app]") / "handful"


def app(arguments: list[str]) -> None:
    handful = demo_command()
    with contextlib.suppress(KeyboardInterrupt):
        call(handful, "label", *DEMO_SHEET, *arguments)


def demo() -> None:
    handful = demo_command()
    arguments = ["classify", *DEMO_SHEET, "-o", "tickets-labelled.csv"]
    print("$ handful", *arguments, flush=True)
    call(handful, *arguments)


def setup() -> Path:
    return environment(".venv", "--requirement", PINS, "--editable", ".")


def install_programs() -> None:
    """Install the tests' programs with apt. Without apt, a test that lacks one says so."""
    missing = [package for program, package in PROGRAMS.items() if not shutil.which(program)]
    if missing and shutil.which("apt-get"):
        print(f"Installing {', '.join(missing)} for the tests.", flush=True)
        as_root = ["sudo"] if os.geteuid() else []
        apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        call(*apt, "update")
        call(
            *apt,
            "install",
            "-o=Dpkg::Use-Pty=0",
            "--no-install-recommends",
            "fonts-dejavu-core",
            *missing,
        )


def test(arguments: list[str]) -> None:
    with ThreadPoolExecutor() as threads:
        installing = threads.submit(install_programs)
        programs = setup()
        installing.result()
    call(programs / "ruff", "check")
    call(programs / "ruff", "format", "--check")
    quiet = os.environ | {"DENO_NO_UPDATE_CHECK": "1"}
    call(programs / "deno", "lint", env=quiet)  # Deno checks the workbench's JavaScript.
    call(programs / "deno", "fmt", "--check", env=quiet)
    # On their own, these two checks would leave a core idle, so they run beside the tests.
    with ThreadPoolExecutor() as threads:
        layers = threads.submit(call, programs / "lint-imports")
        types = threads.submit(call, programs / "mypy")
        pytest(programs, arguments)
        layers.result()
        types.result()


def pytest(programs: Path, arguments: list[str]) -> None:
    # There are two test processes, and the libraries in each would otherwise spin on every core.
    env = os.environ | {"OMP_NUM_THREADS": "1"}
    # The tests start Python hundreds of times, and each start would compile the same modules.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    spread = "--numprocesses", 2, "--dist", "loadfile", "--no-loadscope-reorder"
    call(programs / "pytest", *spread, *arguments, env=env)


def oldest(arguments: list[str]) -> None:
    """Run the tests on the oldest version of each dependency that the package allows."""
    import tomllib

    install_programs()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    ranges = chain(project["dependencies"], *project["optional-dependencies"].values())
    floors = [each.partition(",")[0].replace(">=", "==") for each in ranges if ">=" in each]
    pins = (ROOT / PINS).read_text("utf-8").splitlines()
    tools = [pin for pin in pins if pin.startswith(TEST_TOOLS)]
    programs = environment(".venv-oldest", *floors, *tools, "--editable", ".")
    pytest(programs, arguments)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036  (this runs before anything checks the version)
        sys.exit("Handful needs Python 3.11 or later. Install it from python.org.")
    if sys.argv[1:] == ["demo"]:
        demo()
    elif sys.argv[1:2] == ["app"]:
        app(sys.argv[2:])
    elif sys.argv[1:] == ["setup"]:
        setup()
    elif sys.argv[1:2] == ["test"]:
        test(sys.argv[2:])
    elif sys.argv[1:2] == ["oldest"]:
        oldest(sys.argv[2:])
    else:
        sys.exit(__doc__)
