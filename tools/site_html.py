"""Finish the pages that Quarto rendered, for phones, keyboards, copying and search."""

import html
import json
import re
from collections.abc import Iterator
from html.entities import html5
from pathlib import Path

from bs4 import BeautifulSoup, NavigableString, Tag
from reference import PUBLIC, reference_page, source_page
from site_downloads import COURSE, SOURCE, WHEEL

NUMBERS = r"\(\d+[a-z]?\)(?:(?:,| and| or| to|–|-) ?\(\d+[a-z]?\))*"
NAMED = re.compile(rf"[Ee]quations? {NUMBERS}")
OF_LINK = re.compile(rf"{NUMBERS}\s(?:of|in|on)\s(?:the\s)?")
# An equation of another work: "the paper's equation (7)", "(2) and (3) of Zhang and Li".
FOREIGN = re.compile(
    rf"(?:['’]s?|\b[Tt]heir|\b[Ii]ts) (?:equations? )?{NUMBERS}"
    rf"|{NUMBERS} (?:of|in) (?:the paper|their|[Ll]esson|[A-Z])"
)
CITED = re.compile(r"(?<![\w)\]])\((\d+[a-z]?)\)")
# What opens and closes a group in TeX, and the wide space between two formulas.
TEX_TOKEN = re.compile(
    r"(?P<open>\{|\\(?:left|begin)(?![a-z]))|(?P<close>\}|\\(?:right|end)(?![a-z]))"
    r"|(?P<space>\\q?quad)|\\."
)
NUMBER = re.compile(r"[-−+]?[\d,]+(\.\d+)?")
PROSE_CELL = 40  # characters; three columns of such cells do not fit on a phone


def element(markup: str) -> Tag:
    return BeautifulSoup(markup, "html.parser").contents[0]


def formulas(tex: str) -> Iterator[str]:
    r"The pieces of a display that `\quad` or `\qquad` sets side by side."
    level = start = 0
    for token in TEX_TOKEN.finditer(tex):
        level += {"open": 1, "close": -1}.get(token.lastgroup, 0)
        if token.lastgroup == "space" and level == 0:
            yield tex[start : token.start()]
            start = token.end()
    yield tex[start:]


def lay_out_equations(main: Tag) -> set[str]:
    "Let each display wrap beside its number, and return the numbers."
    numbers = set()
    for display in main.select(".math.display"):
        tex, label = display.get_text(), ""
        anchor = ""
        if tag := re.search(r"\\tag\{(\w+)\}", tex):
            numbers.add(tag[1])
            tex = tex.replace(tag[0], "")
            anchor = f' id="eq-{tag[1]}"'
            label = f'<a class="number" href="#eq-{tag[1]}">({tag[1]})</a>'
        pieces = "".join(
            f'<span class="math display">{html.escape(piece)}</span>'
            for piece in formulas(tex)
            if piece.strip()
        )
        body = f'<span class="formulas">{pieces}</span>{label}'
        display.replace_with(element(f'<span class="equation"{anchor}>{body}</span>'))
    return numbers


def mentions(text: str, bare: bool) -> Iterator[re.Match[str]]:
    "Each `(n)` that follows the word equation or, if `bare`, any; but not a paper's."
    spaced = re.sub(r"\s", " ", text)
    named = [range(*match.span()) for match in NAMED.finditer(spaced)]
    foreign = [range(*match.span()) for match in FOREIGN.finditer(spaced)]
    for match in CITED.finditer(spaced):
        ours = not any(match.start() in span for span in foreign)
        if ours and (bare or any(match.start() in span for span in named)):
            yield match


def link_equations(part: Tag, numbers: set[str], page: str = "") -> None:
    """Link each mention of one of `numbers` to `page`, and "(n) of <link>" to that link.

    In a docstring or comment a bare "(1)" may be an option, so it is left alone.
    """
    for text in part.find_all(string=CITED):
        around = {parent.name for parent in text.parents}
        classes = text.parent.get("class", [])
        if "a" in around or "math" in classes:
            continue
        if "code" in around and "co" not in classes:  # pandoc's class for comments
            continue
        following = text.next_sibling
        linked = following is not None and following.name == "a"
        pieces, start = [], 0
        for match in mentions(text, bare=not page and "code" not in around):
            if linked and OF_LINK.fullmatch(text, match.start()):
                target = following["href"].partition("#")[0]
            elif match[1] in numbers:
                target = page
            else:
                continue
            link = element(f'<a href="{target}#eq-{match[1]}">{match[0]}</a>')
            pieces += [text[start : match.start()], link]
            start = match.end()
        text.replace_with(*pieces, text[start:])


def aim_links(main: Tag) -> None:
    "A link to another page that names one of its equations lands on that equation."
    for link in main.select("a[href$='.html']:not([href^=http])"):
        if named := re.search(r"[Ee]quations?\s\((\w+)\)", link.get_text()):
            link["href"] += f"#eq-{named[1]}"


def align_numbers(table: Tag) -> None:
    "Pad each column's numbers on the right, so that their decimal points line up."
    rows = [row.select("td") for row in table.select("tbody tr")]
    for column in zip(*rows):
        found = [(cell, NUMBER.fullmatch(cell.get_text().strip())) for cell in column]
        decimals = [(cell, len(match[1] or "")) for cell, match in found if match]
        most = max((count for _, count in decimals), default=0)
        for cell, count in decimals:
            if count < most:
                padding = ("." + "0" * (most - 1))[count:]
                cell.append(element(f'<span class="pad" data-pad="{padding}"></span>'))
        if not decimals:
            for cell in column:
                cell["class"] = "words"


def lay_out_tables(main: Tag, study: bool) -> None:
    "Tables of results scroll beside their row labels; tables of prose stack on a phone."
    for table in main.select("table"):
        if "dataframe" in table.get("class", []):
            for cell in table.select("td") if study else []:
                if cell.get_text().strip() in ("NaN", "nan", "<NA>", "None"):
                    cell.string = "–"
            align_numbers(table)
            del table["border"]
        elif any(len(cell.get_text()) > PROSE_CELL for cell in table.select("td")):
            table["class"] = [*table.get("class", []), "stacked"]
            headings = [plain_text(cell) for cell in table.select("thead th")]
            for row in table.select("tbody tr"):
                for heading, cell in zip(headings, row.select("td")):
                    cell["data-heading"] = heading
        table.wrap(element('<div class="scrolls"></div>'))


def link_figures(main: Tag) -> None:
    "Each figure opens on its own, where it can be enlarged."
    for image in main.select("img"):
        if not image.find_parent("a"):
            image.wrap(element(f'<a href="{image["src"]}" title="Enlarge"></a>'))


def mark_sources(main: Tag, page: str) -> None:
    "Give each public definition an anchor, and a link back to the API reference."
    for thing in PUBLIC.values():
        if source_page(thing) != page:
            continue
        name = thing.__name__
        for line in main.select("code.python > span"):
            if re.match(rf"(def|class) {name}\b", line.get_text()):
                target = f"../reference/{reference_page(thing)}.html#{name}"
                link = f'<a href="{target}"><code>{name}</code> in the reference</a>'
                line.insert(0, element(f'<span id="source-{name}"></span>'))
                line.find_parent(class_="cell").insert(
                    0, element(f'<p class="to-reference">{link}</p>')
                )
                break


def make_sidebar_operable(soup: BeautifulSoup) -> None:
    "Quarto's toggles are links with no address, which the keyboard skips."
    for toggle in soup.select("#quarto-sidebar a[data-bs-toggle]"):
        del toggle["role"]
        if "sidebar-item-toggle" in toggle["class"]:
            toggle.name = "button"
            toggle["aria-label"] = toggle.parent.get_text().strip()
        else:
            del toggle["aria-expanded"]


def add_buttons(main: Tag, page: str) -> None:
    "The ways to run a lesson, or to get the package, under the page's title."
    folder, _, name = page.rpartition("/")
    if folder == "lessons" and name[0].isdigit():
        buttons = {
            "Run in your browser": f"../lite/lab/index.html?path={name}.ipynb",
            "Download": f"../downloads/lessons/{name}.ipynb",
            "Slides": f"../downloads/slides/{name}.html",
        }
    elif page == "lessons/index":
        buttons = {
            "Run in your browser": "../lite/lab/index.html",
            "Download the course": f"../downloads/{COURSE}",
        }
    elif page == "index":
        buttons = {
            "Start the course": "lessons/index.html",
            "Download the wheel": f"downloads/{WHEEL}",
            "Source archive": f"downloads/{SOURCE}",
        }
    else:
        return
    row = element('<p class="buttons"></p>')
    for label, target in buttons.items():
        row.append(element(f'<a class="btn btn-primary" href="{target}">{label}</a>'))
    for link in row.select("a[href*='downloads/lessons/']"):
        link["download"] = ""  # or a host that calls it text would show its JSON
    main.select_one("#title-block-header").append(row)


def symbol(command: re.Match[str]) -> str:
    "The character of a TeX command that HTML knows by the same name, such as Σ."
    return html5.get(f"{command[1]};", "")


def plain_text(part: Tag) -> str:
    "The words of some HTML, with the letters of its inline formulas."
    words = []
    for text in part.find_all(string=True):
        classes = text.parent.get("class", [])
        if "inline" in classes:
            words.append(re.sub(r"\\([A-Za-z]+|.)|[{}]", symbol, text))
        elif type(text) is NavigableString and not {"display", "number"} & {*classes}:
            words.append(text)
    return " ".join("".join(words).split())


def search_entries(main: Tag, page: str) -> Iterator[dict[str, str]]:
    "An entry for the page and for each section: its prose, then the names it defines."
    title = plain_text(main.select_one("h1"))
    summary = main.select_one(".description")
    for part in [main, *main.select("section.level2")]:
        own = part.select(":scope > :is(p, ul, ol, blockquote, .scrolls)")
        if part is main:
            own = [summary, *own] if summary else own
        else:
            own += part.select("section :is(p, li):not(.cell *)")
        code = "\n".join(c.get_text() for c in part.select(":scope > .cell code"))
        names = re.findall(r"(?m)^(?:def|class) (\w+)", code)
        text = " ".join(map(plain_text, own))
        address = f"{page}.html" + ("" if part is main else f"#{part['id']}")
        yield {
            "objectID": address,
            "href": address,
            "title": title,
            "section": "" if part is main else plain_text(part.h2),
            "text": text + (f" Defines {', '.join(names)}." if names else ""),
        }


def make_self_contained(soup: BeautifulSoup, up: str) -> None:
    "Use the site's own KaTeX, and drop the scripts that Quarto adds for widgets."
    for script in soup.select("script"):
        if (
            script.get("src", "").startswith("https:")
            or "define('jquery'" in script.text
        ):
            script.decompose()
    for attribute in ("src", "href"):
        for part in soup.select(f"[{attribute}^='/katex/']"):
            part[attribute] = up + part[attribute][1:]
    soup.head.append(element(f'<link rel="stylesheet" href="{up}assets/site.css">'))
    soup.head.append(element(f'<script defer src="{up}assets/site.js"></script>'))


def finish(site: Path) -> None:
    "Rewrite every page in `site`, and its search index."
    paths = sorted(site.rglob("*.html"), key=lambda path: "reference" in path.parts)
    index, numbers = [], {}
    for path in paths:
        page = path.relative_to(site).with_suffix("").as_posix()
        soup = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
        if not (main := soup.main):  # Quarto's stand-in for an unrendered home page
            continue
        numbers[page] = lay_out_equations(main)
        aim_links(main)
        link_equations(main, numbers[page])
        if page.startswith("reference/"):  # a docstring cites its own page's equations
            for thing in PUBLIC.values():
                source = source_page(thing)
                if entry := main.find("section", id=thing.__name__):
                    link_equations(
                        entry, numbers.get(source, set()), f"../{source}.html"
                    )
        lay_out_tables(main, study=page.startswith("studies/"))
        link_figures(main)
        mark_sources(main, page)
        add_buttons(main, page)
        make_sidebar_operable(soup)
        make_self_contained(soup, up="../" * page.count("/"))
        index += search_entries(main, page)
        path.write_text(str(soup), encoding="utf-8")
    (site / "search.json").write_text(json.dumps(index), encoding="utf-8")
