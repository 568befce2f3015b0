"""What the site hands out: the package, the course's files, and JupyterLite."""

import json
import shutil
import subprocess
import sys
import tempfile
from configparser import ConfigParser
from importlib.metadata import version
from pathlib import Path

import nbformat
from lessons import write_slides, write_students

ROOT = Path(__file__).resolve().parent.parent
SETTINGS = ConfigParser()
SETTINGS.read(ROOT / "settings.ini", encoding="utf-8")
RELEASE = f"nrcov-{SETTINGS['DEFAULT']['version']}"
WHEEL, SOURCE, COURSE = f"{RELEASE}-py3-none-any.whl", f"{RELEASE}.tar.gz", "course.zip"
MENU = {
    "The package (wheel)": WHEEL,
    "The source archive": SOURCE,
    "The course, with the wheel and slides": COURSE,
}
INSTALL = f"pip install {WHEEL} jupyterlab ipywidgets"
COURSE_README = f"""The nrcov course. With Python 3.11 or later, in this folder:

    {INSTALL}
    jupyter lab lessons

The files in slides open in a browser.
"""
LOCAL_NOTE = (
    "*This lesson needs nrcov. Get the wheel from the site's Download menu, and run "
    f"`{INSTALL}` in its folder.*"
)
BROWSER_NOTE = (
    "*Choose **Run → Run All Cells**, or step through with Shift+Enter. The first cell "
    "fetches Python's libraries, which can take a minute. Your work is kept in this "
    "browser only; **File → Download** saves a copy.*"
)
BROWSER_SETUP = """%pip install -q nrcov ipywidgets
import warnings

warnings.filterwarnings("ignore", "JsProxy|tqdm")  # two libraries miss their threads"""
KERNEL = "@jupyterlite/pyodide-kernel-extension:kernel"
EXTENSIONS = [KERNEL.partition(":")[0], "@jupyter-widgets/jupyterlab-manager"]
# What sliders need beyond Pyodide's packages, in the versions that match the extension.
WIDGETS = ["comm", "ipywidgets", "jupyterlab_widgets"]


def run(*arguments: object, cwd: Path) -> None:
    "Run a Python module, and show its output only if it fails."
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def copy_lessons(
    source: Path, target: Path, kernel: str, opening: list[nbformat.NotebookNode]
) -> None:
    "Copy the lessons, for the named kernel, with the `opening` cells under each title."
    target.mkdir(parents=True)
    for lesson in source.glob("[0-9]*.ipynb"):
        notebook = nbformat.read(lesson, as_version=4)
        notebook.cells[1:1] = opening
        notebook.metadata.kernelspec = {"name": kernel, "display_name": "Python"}
        nbformat.write(notebook, target / lesson.name)


def write_lite(students: Path, wheel: Path, scratch: Path, output: Path) -> None:
    "JupyterLite, with the lessons and every wheel that Pyodide's distribution lacks."
    note = nbformat.v4.new_markdown_cell(BROWSER_NOTE)
    install = nbformat.v4.new_code_cell(BROWSER_SETUP)
    copy_lessons(students, scratch / "files", "python", [note, install])

    pins = [f"{name}=={version(name)}" for name in WIDGETS]
    run("pip", "download", "--no-deps", "--dest", "pypi", *pins, cwd=scratch)
    shutil.copy(wheel, scratch / "pypi")
    # The name nrcov must never be looked up on PyPI, where it is not ours.
    kernel = {KERNEL: {"disablePyPIFallback": True}}
    settings = {"appName": "The nrcov course", "litePluginSettings": kernel}
    installed = Path(sys.prefix, "share", "jupyter", "labextensions")
    build = {
        "apps": ["lab"],
        "output_dir": str(output),
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        "ignore_sys_prefix": True,  # or every extension that is installed would ship
        "federated_extensions": [str(installed / name) for name in EXTENSIONS],
    }
    files = {
        "jupyter-lite.json": {"jupyter-config-data": settings},
        "jupyter_lite_config.json": {"LiteBuildConfig": build},
    }
    for name, content in files.items():
        (scratch / name).write_text(json.dumps(content), encoding="utf-8")
    run("jupyterlite_core", "build", cwd=scratch)


def write_downloads(site: Path) -> None:
    "Fill the folders `downloads` and `lite` of the site."
    downloads = site / "downloads"
    run("hatchling", "build", "--directory", downloads, cwd=ROOT)
    write_slides(downloads / "slides")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        course = scratch / "nrcov-course"
        write_students(course)
        students = course / "lessons"
        note = nbformat.v4.new_markdown_cell(LOCAL_NOTE)
        copy_lessons(students, downloads / "lessons", "python3", [note])
        write_lite(students, downloads / WHEEL, scratch / "lite", site / "lite")

        shutil.copy(downloads / WHEEL, course)
        shutil.copytree(downloads / "slides", course / "slides")
        (course / "README.txt").write_text(COURSE_README, encoding="utf-8")
        archive = (downloads / COURSE).with_suffix("")
        shutil.make_archive(str(archive), "zip", scratch, course.name)
