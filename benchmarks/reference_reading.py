"""Time and memory to read a large, sparse coded file: 50,000 units, 2,000 coders, 250,000 rows."""

import random
import resource
import sys
import tempfile
import time
from pathlib import Path

from calibrant.api.reference import read_reference

UNITS, CODERS, RATINGS_A_UNIT = 50_000, 2_000, 5


def write(path: Path) -> None:
    draw = random.Random(0)
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.write("unit_id,group_id,coder,indicator,code\n")
        for unit in range(UNITS):
            for coder in draw.sample(range(CODERS), RATINGS_A_UNIT):
                stream.write(f"u{unit},g{unit // 5},c{coder},curiosity,{draw.randrange(5)}\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / "coded.csv")
        start = time.process_time()
        reference = read_reference(path)
        seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{len(reference.ratings):,} ratings in {seconds:.1f} CPU seconds, peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
