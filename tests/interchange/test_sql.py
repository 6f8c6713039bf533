"""lapse sql."""
import re

import pytest
import samples
from harness import ROOT, lapse, sql


@pytest.fixture
def shop():
    return samples.shop().save()


def test_scopes_know_their_parent_thread_and_process(shop):
    assert (
        sql(
            shop,
            """SELECT child.depth, parent.name AS outer, threads.name AS thread, pid FROM scopes AS child
                        JOIN scopes AS parent ON child.parent_id = parent.id
                        JOIN threads ON threads.id = child.thread_id
                        JOIN processes ON processes.id = process_id WHERE child.name = 'parse'""",
        )
        == [(2, "query", "main", 100)] * 2
    )


def test_other_tables(shop):
    assert sql(shop, "SELECT duration_ns, open FROM scopes WHERE name = 'stuck'") == [(None, 1)]
    assert sql(shop, "SELECT value, delta FROM counters WHERE name = 'items'") == [(2, 2), (5, 3)]
    assert sql(shop, "SELECT scopes.name FROM marks JOIN scopes ON scope_id = scopes.id ORDER BY time_ns") == [
        ("frame",),
        ("stuck",),
    ]
    assert sql(shop, "SELECT turns, count(*) FROM spans JOIN scopes USING (span_id)") == [(2, 2)]
    assert sql(shop, "SELECT kind, duration_ns FROM locks ORDER BY start_ns") == [
        ("lock wait", 100),
        ("lock hold", 400),
        ("failed lock wait", 50),
    ]
    assert sql(shop, "SELECT count(*) FROM scopes", "--domain", "db") == [(2,)]


def test_text_and_csv(shop):
    query = "SELECT name, count(*) AS calls FROM scopes WHERE domain = 'db'"
    assert lapse("sql", query).stdout.split() == ["name", "calls", "query", "2"]
    assert lapse("sql", query, "--format", "csv").stdout.splitlines() == ["name,calls", "query,2"]


@pytest.mark.parametrize(
    "query,words",
    [
        ("SELECT nmae FROM scopes", "nmae"),
        ("DELETE FROM scopes", "changes"),
        ("", "no rows"),
        ("SELECT 1; SELECT 2", "first statement"),
        ("trace.lapse", "needs a query"),
    ],
)
def test_bad_query_is_explained(shop, query, words):
    result = lapse("sql", query, status=2)
    assert words in result.stderr and result.stdout == ""


def test_manual_names_every_table_and_column(shop):
    columns = sql(
        shop,
        """SELECT tables.name AS owner, columns.name
           FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns""",
    )
    assert {name for pair in columns for name in pair} <= set(
        re.findall(r"`(\w+)`", (ROOT / "docs/sql.md").read_text())
    )


def test_no_value_is_lost_to_a_repeated_key_or_a_zero_byte():
    trace = samples.shop().save()
    assert sql(trace, "SELECT 1 AS a, 2 AS a, 3 AS 'a:1', 4 AS a") == [(1, 2, 3, 4)]
    assert lapse("sql", "--format", "csv", "SELECT 1 AS a, 2 AS a, 3 AS 'a:1'").stdout == "a,a:2,a:1\n1,2,3\n"
    assert sql(trace, "SELECT 'a' || char(0) || 'b', x'610062', x'', NULL") == [("a\ufffdb", "a\ufffdb", "", None)]
