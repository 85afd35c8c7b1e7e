"""One resumable command for each table in the docs: `python -m benchmarks.NAME --data DIR`."""

from medmatch.cli import set_up_messages

set_up_messages()  # before any benchmark imports transformers
