"""Mentions linked a second, beside the peers and the floor, on the same distinct test mentions."""

from __future__ import annotations

from typing import Any

from benchmarks.harness import parser, percent, print_table, rate
from benchmarks.linking import ours, peers, untrained_linker
from medmatch.data.links import PUBLIC, public_mentions
from medmatch.metrics.linking import link_figures
from medmatch.models.runtime import cores


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", choices=PUBLIC, default=PUBLIC[:2])
    given = flags.parse_args()
    for name in given.only:
        data = public_mentions(name, str(given.data / name))
        mentions = list({mention.text.lower(): mention for mention in data.test}.values())
        linker = untrained_linker(data)
        retriever = linker.retriever
        systems = peers(retriever.index) | {"medmatch": ours(linker)}
        rows: list[list[Any]] = [
            [system, percent(link_figures(link(mentions), mentions)["top_1"]), rate(link, mentions, 3)]
            for system, link in systems.items()
        ]
        rows.append(["the term vectors alone", "", rate(retriever.encoder, [m.text for m in mentions], 3)])
        title = f"{name}: {len(mentions)} mentions, {len(retriever.index.names):,} names, {cores()} threads"
        print_table(
            title, ["", "top-1", "a second", "times the library"], [[*r, r[2] / rows[1][2]] for r in rows]
        )


if __name__ == "__main__":
    main()
