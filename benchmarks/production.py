"""The service under load, and many messages through the command line and through Spark, against HPO."""

from __future__ import annotations

import argparse
import http.client
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.harness import parser, print_table, rate
from benchmarks.scale import run
from dataset_scripts import psytar
from medmatch import Detector
from medmatch.files.cache import cache_folder

CLIENTS = 16
WARM_UP = 5000  # messages, after which the caches of words have settled

Rows = Iterator[list[Any]]


def messages(data: Path, count: int) -> list[str]:
    """Return distinct messages, each two of the sentences of PsyTAR's reviews."""
    sentences = list(psytar.read(str(data / "psytar" / "PsyTAR_dataset.xlsx"))[0].values())
    rng = random.Random(0)
    distinct: dict[str, None] = {}
    while len(distinct) < count:
        distinct[" ".join(rng.sample(sentences, 2))] = None
    return list(distinct)


def _gigabytes(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1e6


def _client(port: int, texts: list[str], size: int, until: float) -> list[float]:
    """Return the seconds that each request took. Any error ends the benchmark."""
    connection, waits = http.client.HTTPConnection("127.0.0.1", port), []
    while (start := time.perf_counter()) < until:
        body = json.dumps({"texts": random.sample(texts, size)})
        connection.request("POST", "/detect", body, {"content-type": "application/json"})
        response = connection.getresponse()
        if response.status != 200 or len(json.load(response)["results"]) != size:
            raise RuntimeError(f"The service answered {response.status}.")
        waits.append(time.perf_counter() - start)
    return waits


def _under_load(port: int, pid: int, texts: list[str], size: int, seconds: float) -> list[Any]:
    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as threads:
        clients = [threads.submit(_client, port, texts, size, start + seconds) for _ in range(CLIENTS)]
        time.sleep(seconds / 3)
        early = _gigabytes(pid)
        waits = [wait for client in clients for wait in client.result()]
    throughput = size * len(waits) / (time.perf_counter() - start)
    return [throughput, 1000 * statistics.quantiles(waits, n=100)[-1], f"{early:.3f}, {_gigabytes(pid):.3f}"]


def service(flags: argparse.Namespace) -> Rows:
    texts, detector = messages(flags.data, 50_000), Detector()
    detector(texts[:WARM_UP])
    yield ["", "messages a second", "99th percentile, ms", "GB after a third of the run, and at its end"]
    yield ["the library", rate(detector, texts[WARM_UP : 3 * WARM_UP]), "", ""]
    command = [sys.executable, "-m", "medmatch", "serve", "--jobs", "detect", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(
                int(found[1]) for line in server.stderr or () if (found := re.search(r":(\d+)\. ", line))
            )
            _under_load(port, server.pid, texts, 16, seconds=5)
            for size in flags.sizes:
                yield [
                    f"{CLIENTS} clients, {size} in a request",
                    *_under_load(port, server.pid, texts, size, flags.seconds),
                ]
        finally:
            server.terminate()


def bulk(flags: argparse.Namespace) -> Rows:
    texts = messages(flags.data, flags.messages)
    yield ["", "seconds", "CPU seconds", "peak GB of one process"]
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "messages.jsonl"), Path(folder, "coded.jsonl")
        source.write_text("".join(f"{json.dumps({'text': text})}\n" for text in texts))
        figures, _ = run(cache_folder(), "-m", "medmatch", "detect", "--input", source, "--output", output)
        yield [
            f"the command line, {len(texts):,} messages of {statistics.mean(map(len, texts)):.0f} characters",
            *figures,
        ]


def spark(flags: argparse.Namespace) -> Rows:
    from pyspark.sql import SparkSession

    from medmatch.integrations.spark import code_column

    texts = messages(flags.data, flags.messages)
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "messages.jsonl")
        source.write_text("".join(f"{json.dumps({'text': text})}\n" for text in texts))
        start = time.perf_counter()
        with (
            SparkSession.builder.master("local[2]")
            .config("spark.ui.enabled", "false")
            .getOrCreate() as session
        ):
            frame = session.read.schema("text string").json(str(source)).repartition(2)
            code_column(frame, Detector()).write.parquet(f"{folder}/coded")
        yield ["", "seconds"]
        yield [
            f"Spark with two workers, {len(texts):,} messages, with its start",
            time.perf_counter() - start,
        ]


def main() -> None:
    parts = {part.__name__: part for part in (service, bulk, spark)}
    flags = parser(__doc__)
    flags.add_argument("--only", nargs="+", choices=tuple(parts), default=tuple(parts))
    flags.add_argument("--messages", type=int, default=100_000)
    flags.add_argument("--seconds", type=int, default=60, help="of each load on the service")
    flags.add_argument("--sizes", type=int, nargs="+", default=(1, 16), help="messages in a request")
    given = flags.parse_args()
    for name in given.only:
        header, *rows = parts[name](given)
        print_table(name, header, rows)


if __name__ == "__main__":
    main()
