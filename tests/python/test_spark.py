"""lapse.spark, in one Spark session, with no network but loopback."""
from pathlib import Path

from harness import isolated, run_with_data_tools, unsanitized


@unsanitized
def test_spark():
    run_with_data_tools(Path(__file__).parent / "cases/spark.py", before=isolated())
