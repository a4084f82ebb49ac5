"""The manual's examples run, and print what the manual shows. ISOQL_UPDATE=1 rewrites the output.

A page's blocks run in order, in one copy of examples/shop:

    console          each `$ ` command, against the output below it
    sql, js          the query or program, against the `text` block that follows
    toml             is loaded as a config
    sql postgres     runs on an empty database at $POSTGRES_URL; `sql mysql` at $MYSQL_URL
    LANG file=NAME   is saved under that name first; other `sql` that is saved does not run

A page that uses $ISOQL_URL gets a sidecar there, over the shop's files.
"""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from paths import BINARY, PACKAGE, ROOT, WASM
from sidecar import ENVIRONMENT, TOKEN, Sidecar, file_source

SHOP = ROOT / "examples/shop"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^```(?P<language>\w+) ?(?P<tag>.*)\n(?P<body>(?s:.*?))^```\n"
    r"(?:\n```text\n(?P<output>(?s:.*?))^```\n)?",
    re.MULTILINE,
)
# A command goes on over lines that end in a backslash, and inside double or single quotes.
COMMAND = re.compile(
    r"""^\$ (?P<command>(?:\\\n|"[^"]*"|'[^']*'|[^\n"'])*)\n(?P<output>(?:(?!\$ ).*\n)*)""",
    re.MULTILINE,
)
RUNNABLE = {"console", "sql", "toml", "js"}


class Reader:
    """Follows a page, as someone at a terminal would."""

    def __init__(self, lab, folder):
        self.lab = lab
        self.folder = shutil.copytree(SHOP, folder)
        self.environment = ENVIRONMENT | {
            "PATH": f"{BINARY.parent}:{os.environ['PATH']}",
            # npx must find the linked package, and never fetch one of the same name.
            "npm_config_offline": "true",
        }
        (folder / "node_modules/.bin").mkdir(parents=True)
        (folder / "node_modules/isoql").symlink_to(PACKAGE)
        (folder / "node_modules/.bin/isoql-typegen").symlink_to(PACKAGE / "dist/typegen.js")
        (folder / "isoql-planner.wasm").symlink_to(WASM)

    def run(self, command):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=self.folder,
            env=self.environment,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
            check=False,
        )
        assert bool(done.returncode) == ("error[" in done.stdout), f"{command}\n{done.stdout}"
        steady = re.sub(r"[\d.]+ ms\b|(?<=^fingerprint )\w+", "…", done.stdout, flags=re.MULTILINE)
        lines = steady.replace(str(self.folder), "…").splitlines()
        return "".join(f"{line.rstrip()}\n" for line in lines)

    def follow(self, block):
        """The block, with the output that it really gives."""
        language, tag, body = block.group("language", "tag", "body")
        saved = tag.removeprefix("file=") if tag.startswith("file=") else None
        if saved:
            (self.folder / saved).write_text(body)
        output = block["output"]
        if language == "console":
            assert not COMMAND.sub("", body), body
            body = COMMAND.sub(lambda m: f"$ {m['command']}\n{self.run(m['command'])}", body)
        elif language == "toml":
            self.load_config(body)
        elif language == "js":
            (self.folder / "example.mjs").write_text(body)
            output = self.run("node example.mjs")
        elif language == "sql" and not tag:
            output = self.run(f"isoql -c isoql.toml -q {shlex.quote(body.strip())}")
        elif language == "sql" and not saved:
            database = self.lab.database(tag)
            database.execute(*(part for part in body.split(";\n") if part.strip()))
            self.environment[f"{tag.upper()}_URL"] = database.url()
        shown = f"\n```text\n{output}```\n" if output else ""
        return f"```{f'{language} {tag}'.strip()}\n{body}```\n{shown}"

    def load_config(self, text):
        """Loading touches no source, so a variable needs only a value of the right form."""
        stand_ins = "POSTGRES_URL=postgres://127.0.0.1/db MYSQL_URL=mysql://127.0.0.1/db TOKEN=x"
        (self.folder / "example.toml").write_text(text)
        assert self.run(f"{stand_ins} isoql -c example.toml -q 'SELECT 1' -o /dev/null") == ""


def has_examples(page):
    return any(block["language"] in RUNNABLE for block in BLOCK.finditer(page.read_text()))


@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)], ids=lambda page: page.name)
def test_examples_give_the_output_shown(page, lab, tmp_path):
    text = page.read_text()
    reader = Reader(lab, tmp_path / "shop")
    with ExitStack() as stack:
        if "ISOQL_URL" in text:
            files = [SHOP / "orders.csv", SHOP / "products.json"]
            sidecar = stack.enter_context(Sidecar({file.stem: file_source(file) for file in files}))
            reader.environment |= {"ISOQL_URL": sidecar.url, "ISOQL_TOKEN": TOKEN}
        followed = BLOCK.sub(reader.follow, text)
    if os.environ.get("ISOQL_UPDATE") == "1":
        page.write_text(followed)
    assert page.read_text() == followed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
