import json
import os
import pty
import subprocess
import sys

import pytest
from mill import ROOT
from rich.cells import cell_len


def test_the_demo_runs_twice(mill):
    assert "model-written" in mill("demo").out
    mill("demo")
    assert mill.count("predictions") == 10


def test_help_loads_no_data_library():
    command = [sys.executable, "-X", "importtime", ROOT / "cli.py", "score", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--output" in result.stdout
    assert not any(name in result.stderr for name in ("duckdb", "polars", "numpy"))


def test_tables_align_wide_characters_and_show_markup_and_escapes_as_text(trained):
    values = "('退款', 1), ('환불 요청', 2), ('[red]x[/] :smile:', 3), (chr(27) || '[2J', 4)"
    shown = trained("sql", f'from (values {values}) v("[b]", n)').out
    assert all(part in shown for part in ("[b]", "[red]x[/] :smile:", r"\x1b[2J"))
    assert "\x1b" not in shown
    assert len({cell_len(line) for line in shown.splitlines()}) == 1


def test_sql_formats(trained):
    query = "select sum(1) as n, 1.5 as x, '退款' as t, [1] as l, interval 1 day as i, null as z;"
    assert json.loads(trained("sql", query, "--format", "json").out) == [
        {"n": 1, "x": 1.5, "t": "退款", "l": [1], "i": "1 day", "z": None}
    ]
    assert trained("sql", query, "--format", "csv").out == "n,x,t,l,i,z\n1,1.5,退款,[1],1 day,\n"
    assert trained.rows("from predictions") == []
    assert trained.column("select label from documents group by 1 order by 1 desc") == [
        "delivery",
        "bug",
        "billing",
    ]
    assert trained.rows("select histogram(1), [interval 1 day], 'infinity'::date") == [
        ("{1=1}", "[1 day]", "infinity")
    ]
    assert "1,000 rows" in trained("sql", "from range(5000)").err
    assert "nope" in trained.fails("sql", "select nope from runs")


@pytest.mark.parametrize(
    "arguments", [["status"], ["models"], ["drift", "t"], ["verify"], ["recipes"]]
)
def test_commands_that_report_speak_text_and_json(trained, arguments):
    trained("score", "t", trained.night("a.csv", 5, 2))
    assert trained(*arguments).out
    assert trained.json(*arguments)


def test_exit_codes(mill):
    assert "no warehouse" in mill.fails("status")
    assert not mill.root.exists()
    mill("score", "--rescore", "--model", 1, code=2)
    mill("load", code=2)
    mill("load", "it's; --", mill.night("a.csv", 3, 2))
    assert "it's; --" in mill.fails("train", "other")


def test_the_warehouse_is_named_after_the_command_or_in_the_environment(trained):
    for words, variables in (
        (["--warehouse", trained.root], {}),
        ([], {"LABELMILL_WAREHOUSE": str(trained.root)}),
    ):
        command = [sys.executable, ROOT / "cli.py", "sql", "select '退款'", *words]
        cron = {"LC_ALL": "C", **variables}
        assert (
            "退款"
            in subprocess.run(command, capture_output=True, env=cron, check=True).stdout.decode()
        )


def test_a_progress_bar_shows_only_on_a_terminal(trained):
    assert trained("score", "t", trained.night("a.csv", 5, 2)).err == ""
    screen, terminal = pty.openpty()
    command = trained.command("score", "t", trained.night("b.csv", 5, 3))
    subprocess.run(
        command, stderr=terminal, stdout=subprocess.DEVNULL, env={"TERM": "xterm"}, check=True
    )
    assert b"Scoring t" in os.read(screen, 100_000)
