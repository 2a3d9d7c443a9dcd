"""The README and docs/ against the product: their examples, commands, settings and links."""

import argparse
import configparser
import re
import shlex
import subprocess
import sys
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from downwind.cli.main import COMMANDS, build_parser
from downwind.cli.rehearsal import rehearse
from downwind.compat import finder
from downwind.sdk import config
from downwind.sdk.config_defaults import DEFAULTS
from downwind.settings import Settings
from downwind.settings.sources import variable_name

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

# Airflow's settings that the manual names in order to say that they have no effect.
UNREAD = {("core", "might_contain_dag_callable"), ("secrets", "use_cache"), ("triggerer", "shared_stream_")}
NOT_SETTINGS = {"DOWNWIND_HOME", "DOWNWIND_SERVE_AIRFLOW"}


@cache
def tokens(page):
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def fences(page, *languages):
    return [token for token in tokens(page) if token.type == "fence" and token.info.partition(" ")[0] in languages]


def spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def shell_commands(page):
    """The words of each simple command in the page's blocks. In a `console` block, output has no prompt."""
    for fence in fences(page, "sh", "console"):
        for line in fence.content.replace("\\\n", "").splitlines():
            if fence.info == "sh" or line.startswith("$ "):
                lexer = shlex.shlex(line.removeprefix("$ "), posix=True, punctuation_chars=True)
                lexer.whitespace_split = True
                words = []
                for word in (*lexer, ";"):
                    if word in ("&", "&&", "|", ";", ">"):
                        yield words
                        words = []
                    elif words or not re.match(r"[A-Z_]+=", word):
                        words.append(word)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("DOWNWIND_HOME", str(tmp_path))
    (tmp_path / "dags").mkdir()
    config.reset()
    yield tmp_path
    config.reset()


EXAMPLES = {f"{page.name}:{fence.map[0] + 1}": fence for page in PAGES for fence in fences(page, "python")}


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_a_python_example_works(example, home):
    source, mark = example.content, example.info.partition(" ")[2]
    assert mark in ("", "fails", "loads", "provider")
    if mark == "provider":
        compile(source, "example", "exec")
    elif "\ndef test_" in source:
        (home / "test_example.py").write_text(source)
        done = subprocess.run([sys.executable, "-m", "pytest"], cwd=home, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
    else:
        finder.install()
        from airflow.models import DagBag

        (home / "dags" / "example.py").write_text(source)
        bag = DagBag(home / "dags")
        assert bag.dags and not bag.import_errors
        for dag in bag.dags.values() if mark != "loads" else ():
            run = rehearse(dag, logical_date=datetime.now(UTC))
            assert run.state == ("failed" if mark == "fails" else "success"), run.errors


@pytest.fixture(scope="module")
def parser():
    return build_parser()


def fault_in(parser, words):
    """For a command as prose names it, where arguments may be left out or stand as placeholders."""
    for word in (word.strip("[]") for word in words):
        verbs = next((each.choices for each in parser._actions if isinstance(each, argparse._SubParsersAction)), None)
        if word.startswith("-"):
            if word not in parser._option_string_actions:
                return f"{parser.prog} has no {word}"
        elif verbs and word != "...":
            if word not in verbs:
                return f"{parser.prog} has no {word}"
            parser = verbs[word]
    return None


@each_page
def test_its_commands_exist(page, parser):
    for words in shell_commands(page):
        if words[:1] == ["downwind"]:
            parser.parse_args(words[1:])
            assert fault_in(parser, words[1:]) is None  # The parser would take a flag's abbreviation.
    in_prose = re.compile(rf"downwind ([a-z-].*)|((?:{'|'.join(COMMANDS)}) .*)")
    commands = [(found[1] or found[2]).split() for found in map(in_prose.fullmatch, spans(page)) if found]
    assert not [fault for words in commands if (fault := fault_in(parser, words))]


@each_page
def test_its_make_targets_exist(page):
    rules = "".join((ROOT / name).read_text() for name in ("Makefile", "tests/providers/targets.mk"))
    targets = " ".join(re.findall(r"^([\w. -]+):(?!=)", rules, re.MULTILINE)).split()
    commands = [*shell_commands(page), *map(str.split, spans(page))]
    assert {words[1] for words in commands if len(words) > 1 and words[0] == "make"} <= set(targets)


@each_page
def test_its_settings_exist(page):
    known = {name for row in Settings.table() for name in row.names}
    known |= {(section, key) for section in DEFAULTS for key in DEFAULTS[section]}
    named = {found.groups() for span in spans(page) if (found := re.match(r"\[([\w.]+)\] (\w+)", span))}
    for fence in fences(page, "ini"):
        file = configparser.ConfigParser(interpolation=None)
        file.read_string(fence.content)
        named |= {(section, key) for section in file.sections() for key in file[section]}
    assert not named - known - UNREAD
    variables = set(re.findall(r"\b(?:DOWNWIND_|AIRFLOW__)\w+", page.read_text()))
    unknown = variables - {variable_name(*name) for name in known} - NOT_SETTINGS
    assert not {variable for variable in unknown if not re.fullmatch(r"DOWNWIND_KEY|AIRFLOW__\w+__KEY", variable)}


def anchors(page):
    """As GitHub makes them from headings."""
    headings = [text.content for before, text in pairwise(tokens(page)) if before.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    for path, _, anchor in (target.partition("#") for target in targets if target and ":" not in target):
        yield (page.parent / path).resolve() if path else page.resolve(), anchor


@each_page
def test_its_links_lead_somewhere(page):
    assert not [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]


def test_the_readme_leads_to_every_page():
    assert {path for path, _ in links(ROOT / "README.md")} >= set(ROOT.resolve().glob("docs/*.md"))
