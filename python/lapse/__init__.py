"""Reads Lapse's traces as Arrow streams, through its report library. docs/python.md is the manual.

    import lapse, polars
    polars.DataFrame(lapse.read("trace.lapse", name="draw").scopes)

`lapse.fleet` reads many traces on one machine, and `lapse.spark` on a cluster.
"""
from ._library import Error
from ._trace import Table, Trace, TraceWarning, read

__all__ = ["Error", "Table", "Trace", "TraceWarning", "read"]
