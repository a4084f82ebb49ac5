"""The REPL, tables and progress, on a terminal."""

import re
import signal
import subprocess
from contextlib import ExitStack

import pytest

from sidecar import file_source, write_config
from terminal import CTRL_C, CTRL_D, CTRL_U, ENTER, TAB, UP, Repl, Terminal

ENDLESS = "SELECT max(a * b % 7) FROM range(999999) a(a) CROSS JOIN range(999999) b(b)"


@pytest.fixture
def start(tmp_path, monkeypatch):
    (tmp_path / "users.csv").write_text("id,nickname\n1,Ann\n2,Bo\n")
    (tmp_path / "orders.csv").write_text("user_id,total\n1,10.50\n1,2.25\n2,7.00\n")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "temp").mkdir()
    variables = {"XDG_STATE_HOME": str(tmp_path / "state"), "TMPDIR": str(tmp_path / "temp")}
    with ExitStack() as stack:

        def start(*arguments, **options):
            kind = Terminal if "-q" in arguments else Repl
            terminal = stack.enter_context(kind(*arguments, variables=variables, **options))
            if kind is Repl:
                terminal.prompt()
            return terminal

        yield start


@pytest.fixture
def repl(start):
    return start("-f", "users.csv", "-f", "orders.csv")


def test_a_statement_goes_on_to_its_semicolon(repl):
    for line in "SELECT nickname || ';", "' AS who, sum(total) -- in euros;":
        row = repl.screen.cursor.y
        repl.type(line + ENTER)
        repl.until(lambda row=row: repl.screen.cursor.y > row)
    shown = repl.enter("FROM users JOIN orders ON id = user_id GROUP BY 1 ORDER BY 1;")
    assert re.search(r"(?s)Ann;\\n.*12\.75.*Bo;\\n.*7\.00", shown), shown


def test_an_error_is_shown_and_the_session_goes_on(repl):
    shown = repl.enter("SELECT nicknmae FROM users;")
    assert all(word in shown for word in ("unknown_column", "^^^^^^^^", "nickname"))
    assert re.search(r"(?s)42.*43", repl.enter("SELECT 6 * 7; SELECT 6 * 7 + 1;"))
    repl.type(CTRL_D)
    assert repl.exit_status() == 0


def test_commands(repl):
    assert re.search(r"(?s)(?=.*users)(?=.*orders)", repl.enter(".tables"))
    schema = repl.enter(".schema orders")
    assert re.search(r"total.*decimal", schema)
    assert "nickname" not in schema
    assert "fingerprint" in repl.enter(".explain SELECT id FROM users WHERE id = 1;")
    help_text = repl.enter(".help")
    for command in "tables", "schema", "timing", "explain", "format", "rows", "param", "quit":
        assert f".{command}" in help_text
    assert "tabels" in repl.enter(".tabels")
    repl.type(".quit" + ENTER)
    assert repl.exit_status() == 0


def test_settings(repl):
    timing = r"\d ?m?s\b"
    repl.enter(".timing on")
    assert re.search(timing, repl.enter("SELECT 1;"))
    repl.enter(".timing off")
    assert not re.search(timing, repl.enter("SELECT 1;"))

    repl.enter(".rows 2")
    shown = repl.enter("SELECT total FROM orders ORDER BY total;")
    assert ("7.00" in shown, "10.50" in shown) == (True, False)
    assert re.search("truncated|more|first", shown)

    repl.enter(".param who Bo")
    repl.enter(".format jsonl")
    assert '{"id":2}' in repl.enter("SELECT id FROM users WHERE nickname = :who;")


def test_history_is_private_and_outlasts_the_session(start, repl, tmp_path):
    repl.enter("SELECT 6 * 7;")
    repl.type(CTRL_D)
    repl.exit_status()
    history = tmp_path / "state/isoql/history"
    assert "SELECT 6 * 7;" in history.read_text()
    assert history.stat().st_mode & 0o077 == 0

    again = start("-f", "users.csv")
    again.type(UP)
    again.expect(r"SELECT 6 \* 7;")
    assert "42" in again.enter()


def test_tab_completes_tables_columns_and_commands(repl):
    for typed, completed in [
        ("SELECT 'é' FROM use", "SELECT 'é' FROM users"),
        ("FROM users AS u WHERE u.nic", "WHERE u.nickname"),
        (".sch", ".schema"),
    ]:
        repl.type(typed + TAB)
        repl.until(lambda completed=completed: repl.line.endswith(completed))
        repl.type(CTRL_U)
        repl.prompt()


def test_keywords_and_strings_stand_out(repl):
    repl.type("SELECT nickname, 'hello' FROM users ")

    def style(word):
        cell = repl.screen.buffer[repl.screen.cursor.y][repl.line.index(word)]
        return cell.fg, cell.bold

    repl.until(
        lambda: "users" in repl.line and len({*map(style, ["SELECT", "nick", "hello"])}) == 3
    )
    assert style("SELECT") == style("FROM")


def test_ctrl_c_drops_the_line_or_cancels_the_query(repl):
    repl.type("SELECT never")
    repl.expect("never")
    repl.type(CTRL_C)
    repl.prompt()
    for _ in range(2):
        row = repl.screen.cursor.y
        repl.type(f"{ENDLESS};{ENTER}")
        # Progress appears below the statement once it runs.
        repl.until(lambda row=row: not repl.is_editing and repl.screen.display[row + 1].strip())
        repl.type(CTRL_C)
        repl.prompt()
    assert "Ann" in repl.enter("FROM users;")


@pytest.mark.parametrize(
    ("sections", "is_cached"), [({}, True), ({"cache": {"megabytes": 0}}, False)]
)
def test_a_large_file_is_cached_and_its_changes_are_seen(start, tmp_path, sections, is_cached):
    path = tmp_path / "large.csv"
    path.write_text("n,padding\n" + f"111,{'x' * 60}\n" * 5000)
    repl = start("-c", write_config(tmp_path, {"t": file_source(path)}, **sections))
    for number in "111", "222":
        path.write_text(path.read_text().replace("111", number))
        for _ in range(2):
            assert number in repl.enter("SELECT max(n) FROM t;")
    assert ("cache" in repl.enter(".explain analyze SELECT max(n) FROM t;")) == is_cached
    repl.type(CTRL_D)
    assert repl.exit_status() == 0
    assert not [*(tmp_path / "temp").iterdir()]


def test_the_repl_answers_from_all_of_a_huge_file(start, tmp_path):
    (tmp_path / "huge.csv").write_text("n,padding\n" + f"1,{'x' * 200}\n" * 340_000 + "0.5,last\n")
    assert "340000.5" in start("-f", "huge.csv").enter("SELECT sum(n) FROM huge;")
    (tmp_path / "huge.csv").unlink()


@pytest.mark.parametrize("width", [40, 100])
@pytest.mark.parametrize(
    "columns",
    [
        "1234567 AS id, repeat('long ', 60) AS story, repeat('漢字', 60) AS wide",
        ", ".join(f"1234567 AS column_{n}" for n in range(40)),
    ],
    ids=["long values", "many columns"],
)
def test_a_table_fits_the_terminal(start, width, columns):
    terminal = start("-q", f"SELECT {columns}", width=width)
    assert terminal.exit_status() == 0
    drawn = re.search(r"(?s)┌.*┘", terminal.text)[0].splitlines()
    assert all(line[0] in "┌│╞├└" and line[-1] in "┐│╡┤┘" for line in drawn), terminal.text
    assert "1234567" in terminal.text


def test_data_cannot_drive_the_terminal(start, tmp_path):
    trick = "\x1b]0;taken\x07\x9b2J\u202e"
    (tmp_path / "odd.csv").write_text(f"id,{trick}\n1,{trick}\n")
    repl = start("-f", "odd.csv")
    assert repl.enter("FROM odd;").count("taken") == 2
    assert "taken" in repl.enter(".schema odd")
    assert "taken" in repl.enter("SELECT b::BIGINT FROM odd AS o(a, b);")
    assert not any(part.encode() in repl.received for part in ("\x1b]0;t", "\x9b", "\u202e"))


def test_long_work_shows_progress_and_an_interruption_leaves_nothing(start, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    terminal = start("-q", ENDLESS, "-o", "out.csv", stdout=subprocess.PIPE)
    terminal.expect(r"\d")
    terminal.type(CTRL_C)
    assert terminal.exit_status() in (130, -signal.SIGINT)
    assert terminal.process.stdout.read() == b""
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("name", ["parquet", "xlsx"])
def test_a_binary_format_is_kept_off_the_terminal(start, name):
    terminal = start("-q", "SELECT 1", "--format", name)
    assert terminal.exit_status() == 2
    assert "-o" in terminal.text
