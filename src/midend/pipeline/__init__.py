"""The pass table, pipeline syntax and instrumentation."""
