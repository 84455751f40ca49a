"""Processor time and peak memory of `batteries records` on a large file of each kind."""

import argparse
import os
import subprocess
import sys
import tempfile
from multiprocessing import Process
from pathlib import Path

FILES = ("tickets.csv", "tickets.jsonl", "tickets.parquet", "tickets.txt")
COMMAND = "import sys; from batteries.cli import main; sys.exit(main())"


def write_files(folder, size):
    import msgspec
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    rows = [
        {
            "id": f"t{n}",
            "text": f"Hello, order {n} from the café was charged twice and has still not come. Could you look into it?",
            "queue": ("billing", "shipping", "tech support")[n % 3],
            "urgent": "yes" if n % 7 == 0 else "no",
        }
        for n in range(size)
    ]
    pyarrow.csv.write_csv(pa.Table.from_pylist(rows), folder / "tickets.csv")
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows), folder / "tickets.parquet")
    (folder / "tickets.txt").write_text("\n".join(row["text"] for row in rows), encoding="utf-8")
    lines = [{"id": row.pop("id"), "state": {"text": row.pop("text")}, "expect": row} for row in rows]
    (folder / "tickets.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(lines))


def main():
    from tests.records.tickets import BATTERY, write_battery

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    size = parser.parse_args().records
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own, since a child's peak memory starts from its parent's.
        writer = Process(target=write_files, args=(folder, size))
        writer.start()
        writer.join()
        battery = write_battery(folder / "battery.json", BATTERY)
        for file in FILES:
            arguments = ["records", folder / file, "--battery", battery, "--out", folder / "out.jsonl"]
            _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-c", COMMAND, *arguments]).pid, 0)
            with (folder / "out.jsonl").open("rb") as lines:
                assert status == 0 and sum(1 for _ in lines) == size
            print(f"{file}: {size:,} records, {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss >> 10} MB")


if __name__ == "__main__":
    main()
