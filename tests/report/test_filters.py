"""The filters that choose, rename and move calls, where they meet each kind of event, each command and each other."""
import pytest
import samples
from harness import counts


@pytest.fixture
def shop():
    return samples.shop().save()


@pytest.mark.parametrize(
    "flags,expected",
    [
        (("--exclude-name", "frame", "--inside", "frame", "--exclude-name", "db/*", "--name", "*r*e"), {"parse": 2}),
        (("--where", "table=users"), {"db/query": 1}),
        (("--where", "table=users", "--where", "table=orders"), {"db/query": 2}),
        (("--where", "table=users", "--where", "rows>3"), {}),
        (("--where", "table=users", "--inside", "query"), {"db/query": 1, "parse": 2}),
        (("--where", "table=orders", "--inside", "query"), {"db/query": 1}),
        (("--longer-than", "900ns", "--thread", "main"), {"frame": 1, "request": 1}),
        (("--longer-than", "899ns", "--inside", "query", "--name", "parse"), {"parse": 2}),
        (
            ("--rename", "^(pa|fr).*=>x\\1", "--rename", "xfr=>top", "--name", "top", "--name", "xpa"),
            {"top": 1, "xpa": 2},
        ),
    ],
)
def test_filters(shop, flags, expected):
    assert counts(shop, *flags) == expected
