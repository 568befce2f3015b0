"""Each lesson has its parts, and the hand-outs are complete and give nothing away."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "nbs" / "lessons"
LESSONS = sorted(FOLDER.glob("[0-9]*.ipynb"))
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)


def cells(path, kind=None):
    found = nbformat.read(path, as_version=4).cells
    return [cell for cell in found if kind in (None, cell.cell_type)]


def text(path, kind=None):
    return "\n".join(cell.source for cell in cells(path, kind))


def tagged(cell, tag):
    return tag in cell.metadata.get("tags", [])


def figures(path):
    outputs = [output for cell in cells(path, "code") for output in cell.outputs]
    return [
        out.data["image/png"] for out in outputs if "image/png" in out.get("data", {})
    ]


def exercises(path):
    return [cell.source for cell in cells(path) if cell.source.startswith("Exercise")]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    for what in ("students", "slides"):
        command = [
            sys.executable,
            ROOT / "tools" / "lessons.py",
            what,
            "--into",
            folder,
        ]
        subprocess.run(command, check=True, cwd=folder)
    return folder


@pytest.mark.parametrize("page", ["index", "instructors"])
def test_front_pages_list_every_lesson(page):
    assert len(LESSONS) >= 8
    listing = text(FOLDER / f"{page}.ipynb")
    assert [lesson.name for lesson in LESSONS if lesson.name not in listing] == []


@each_lesson
def test_lesson_has_its_parts(lesson):
    prose = text(lesson, "markdown")
    assert "**Goals.**" in prose and "**Prerequisites.**" in prose
    assert re.fullmatch(r"The question: .*\?", re.search(r"(?m)^## (.*)", prose)[1])
    assert "nrcov.load_" in cells(lesson, "code")[1].source
    assert "](../" in prose, "no link to a derivation"
    assert len(figures(lesson)) >= 3
    kinds = {re.match(r"Exercise \S+ \((\w+)\)", one)[1] for one in exercises(lesson)}
    assert kinds == {"pencil", "code", "interpretation"}


@each_lesson
def test_lesson_uses_only_public_names(lesson):
    assert not re.search(r"from nrcov|nrcov\.\w+\.\w", text(lesson, "code"))


@each_lesson
def test_each_exercise_has_a_folded_solution_that_asserts(lesson):
    found = cells(lesson)
    starts = [i for i, cell in enumerate(found) if cell.source.startswith("Exercise")]
    for i in starts:
        words, code = found[i + 1 : i + 3]
        assert tagged(words, "solution") and tagged(code, "solution")
        assert re.fullmatch(r"(?s)<details>.*</details>", words.source)
        assert (
            code.metadata.jupyter.source_hidden and "#| code-fold: true" in code.source
        )
        assert any(
            isinstance(node, ast.Assert) for node in ast.walk(ast.parse(code.source))
        )
        assert not code.outputs, "an output would show outside the fold"
    assert sum(tagged(cell, "solution") for cell in found) == 2 * len(starts)


@each_lesson
def test_sliders_follow_a_static_figure_and_stay_off_the_site(lesson):
    code = cells(lesson, "code")
    for before, cell in zip(code, code[1:]):
        assert tagged(cell, "widget") == ("interact(" in cell.source)
        if tagged(cell, "widget"):
            assert cell.source.startswith("#| output: false")
            assert re.search(r"draw_\w+", cell.source)[0] in before.source
            assert any("image/png" in out.get("data", {}) for out in before.outputs)


@each_lesson
def test_student_copy_keeps_the_exercises_and_drops_the_answers(lesson, build):
    copy = build / "students" / "lessons" / lesson.name
    nbformat.validate(nbformat.read(copy, as_version=4))
    assert exercises(copy) == exercises(lesson)
    assert "<details>" not in text(copy) and "#|" not in text(copy)
    assert not any(cell.outputs for cell in cells(copy, "code"))


@each_lesson
def test_student_code_is_the_lesson_up_to_its_first_solution(lesson, build):
    "The suite runs each lesson, and a program that runs can be stopped early."
    code = cells(lesson, "code")
    first = [tagged(cell, "solution") for cell in code].index(True)
    assert all(tagged(c, "solution") or tagged(c, "check") for c in code[first:])
    expected = "\n".join(cell.source for cell in code[:first])
    copy = cells(build / "students" / "lessons" / lesson.name, "code")
    found = "\n".join(cell.source for cell in copy[:first])
    assert ast.dump(ast.parse(found)) == ast.dump(ast.parse(expected))


def code_exercise(lesson, build):
    "The lesson's imports and functions, its solution, and the student's two cells."
    code = cells(lesson, "code")
    (at,) = (i for i, cell in enumerate(code) if tagged(cell, "check"))
    copy = cells(build / "students" / "lessons" / lesson.name, "code")

    def definitions(found):
        body = ast.parse("\n".join(cell.source for cell in found)).body
        kinds = ast.Import, ast.ImportFrom, ast.FunctionDef
        return "\n".join(ast.unparse(node) for node in body if isinstance(node, kinds))

    given = definitions(cell for cell in code if not cell.metadata.get("tags"))
    return given, definitions([code[at - 1]]), copy[at - 1].source, copy[at].source


def verdict(capsys, *sources):
    exec("\n".join(sources), {"rng": np.random.default_rng(0)})
    return capsys.readouterr().out


@each_lesson
def test_check_passes_the_solution_and_waits_for_an_answer(lesson, build, capsys):
    given, solution, starter, check = code_exercise(lesson, build)
    assert sum("(code)" in one for one in exercises(lesson)) == 1
    assert verdict(capsys, given, starter, check) == "Not answered yet.\n"
    assert verdict(capsys, given, solution, check).startswith("Correct")
    silent = starter.replace("raise NotImplementedError", "pass")
    assert verdict(capsys, given, silent, check).startswith("Not yet.")


@each_lesson
def test_starter_and_check_quote_no_line_of_the_solution(lesson, build):
    _, solution, starter, check = code_exercise(lesson, build)
    shown = ast.unparse(ast.parse(f"{starter}\n{check}"))
    steps = ast.Assign, ast.Return
    lines = [
        ast.unparse(s) for s in ast.walk(ast.parse(solution)) if isinstance(s, steps)
    ]
    assert lines and [line for line in lines if line in shown] == []


@pytest.mark.parametrize(
    ("number", "right", "wrong", "hint"),
    [
        (1, "rowvar=False", "rowvar=False, bias=True", "divisor"),
        (1, "np.linalg.inv(S)", "1 / S", "whole matrix"),
        (1, "inv(S)", "inv(S.mean(0, keepdims=True))", "inverting or averaging"),
        (2, "train.std(axis=0)", "train.std()", "whatever the units"),
        (2, "train.std(", "np.r_[train, test].std(", "no say"),
        (2, " - np.log(sd).sum()", "", "given units"),
        (3, "np.fill_diagonal(shrunk, 1)", "pass", "with itself"),
        (3, "np.sign(R) * ", "", "negative entry"),
        (3, "np.maximum(abs(R) - t, 0)", "(abs(R) - t)", "stop at zero"),
        (4, "19 *", "20 *", "centred rows"),
        (4, "1 / (1 + delta)", "(1 + delta) ** -0.5", "its square"),
        (5, "np.sqrt(variances)", "variances", "to its variance"),
        (6, "train.mean(axis=0)", "0", "centred rows"),
        (6, "test - centre", "test - test.mean(0)", "has learnt"),
        (7, "stein_loss", "squared_loss", "Which loss"),
        (7, "x - x.mean()", "x", "about the mean"),
        (8, ", as_published=True", "", "published form"),
        (9, " / np.sqrt(1 - rho ** 2)", "", "variance one"),
        (9, "e[1:] - rho * e[:-1]", "e[1:] + rho * e[:-1]", "memory is left"),
        (10, "lambda u: matrix", "model.at", "ignore u"),
        (11, "u.copy()", "u", "leave u as it was"),
        (11, "permutation(u[classes == name])", "choice(u, 20)", "exactly once"),
        (12, "exponential(x,", "colleague(x,", "its own month"),
        (12, "np.sqrt(", "(", "not a variance"),
    ],
)
def test_a_common_mistake_gets_its_own_hint(number, right, wrong, hint, build, capsys):
    given, solution, _, check = code_exercise(LESSONS[number - 1], build)
    assert hint in verdict(capsys, given, solution.replace(right, wrong), check)


def test_links_in_student_copies_lead_somewhere(build):
    folder = build / "students" / "lessons"
    prose = "\n".join(text(page, "markdown") for page in folder.glob("*.ipynb"))
    links = set(re.findall(r"\]\(([^)#:]+)[)#]", prose))
    assert len(links) > len(LESSONS) / 2
    assert [link for link in links if not (folder / link).is_file()] == []


@each_lesson
def test_slides_stand_alone_and_hold_no_solution(lesson, build):
    page = (build / "slides" / f"{lesson.stem}.html").read_text(encoding="utf-8")
    assert all(figure in page for figure in figures(lesson))
    assert len(re.findall(r'<img [^>]* alt="\w', page)) == len(figures(lesson))
    assert page.count("<p>Exercise ") == len(exercises(lesson))
    assert page.count('class="formula"') == text(lesson, "markdown").count(r"\tag{")
    assert "Solution" not in page and "$" not in page
    assert not re.search(r'(src|href)="(?!data:)|url\(|@import', page)
