"""Time and memory to read a large, sparse coded file: 50,000 units, 2,000 coders, 250,000 rows."""

import random
import resource
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from calibrant.api.reference import read_reference

UNITS, CODERS, RATINGS_A_UNIT = 50_000, 2_000, 5


def write(path: Path, *, continuous: bool, with_text: bool) -> None:
    draw = random.Random(0)
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.write(f"unit_id,group_id,coder,indicator,code{',text' * with_text}\n")
        for unit in range(UNITS):
            text = f',"I see what you mean about point {unit}, but why would that work here?"' * with_text
            for coder in draw.sample(range(CODERS), RATINGS_A_UNIT):
                code = f"{draw.uniform(0, 4):.6f}" if continuous else draw.randrange(5)
                stream.write(f"u{unit},g{unit // 5},c{coder},curiosity,{code}{text}\n")


def main() -> None:
    for with_text, continuous in product((False, True), repeat=2):
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder) / "coded.csv", continuous=continuous, with_text=with_text)
            start = time.process_time()
            count = len(read_reference(path, scale="0..4").ratings)
            seconds = time.process_time() - start
        kind = f"{'continuous' if continuous else 'whole'} codes {'with' if with_text else 'without'} text"
        print(f"{count:,} {kind}: {seconds:.1f} CPU seconds")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"Peak memory: {peak:.0f} MB")


if __name__ == "__main__":
    main()
