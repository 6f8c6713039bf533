"""lapse sql."""
import json
import re

import pytest
import samples
import written
from harness import ROOT, lapse, qualified, rows, sql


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


def test_each_table_exports_as_the_csv_that_a_query_gives(shop):
    tables = [name for name, in sql(shop, "SELECT name FROM sqlite_schema WHERE type = 'table'")]
    assert len(tables) >= 18
    for table in tables:
        exported = lapse("export", "--format", "csv", "--table", table).stdout.splitlines()
        queried = lapse("sql", "--format", "csv", f"SELECT * FROM {table}").stdout.splitlines()
        assert exported[0] == queried[0] and sorted(exported) == sorted(queried)
    assert "no table 'scope'" in lapse("export", "--format", "csv", "--table", "scope", status=2).stderr
    assert "--format csv" in lapse("export", "-o", "a.json", "--table", "scopes", status=2).stderr


def test_summary_has_the_figures_of_the_report(shop):
    table = json.loads(lapse("sql", "--format", "json", "SELECT * FROM summary WHERE count").stdout)
    reported = rows(shop)
    assert len(table) == 8 and all(row.items() <= reported[qualified(row)].items() for row in table)
    assert sql(shop, "SELECT name, open, max_ns FROM summary WHERE NOT count") == [("stuck", 1, None)]


def test_distribution_has_the_same_buckets_for_few_calls_and_for_many():
    trace = written.Trace()
    thread = trace.process().thread()
    for name, repeats in ("few", 1), ("many", 100):
        for length in [0, 1000, 1007, 1008] * repeats:
            thread.scope(thread.now, thread.now + length, name)
    assert sql(trace.save(), "SELECT name, low_ns, duration_ns, high_ns, count FROM distribution") == [
        (name, *bucket, count * repeats)
        for name, repeats in (("few", 1), ("many", 100))
        for *bucket, count in ((0, 0, 0, 1), (1000, 1003, 1007, 2), (1008, 1011, 1015, 1))
    ]
