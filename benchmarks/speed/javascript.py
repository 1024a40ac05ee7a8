"""libcbench's JavaScript form against three libraries. Needs Node.js, `npm install` and ziglang."""

import json
import shlex
import shutil
import subprocess

from cbench.harness.run.machine import this_machine
from cbench.results.analysis.summary import Row, races
from cbench.results.text.numbers import figure

from ..common import CBENCH, CONTESTANTS, ROOT, Track, fill_in, interval, table_of, times

FOLDER = ROOT / "build/javascript"
SCENES = ("uniform", "clustered", "mixed-sizes", "pile")
# Each peer runs with the node size that suits it best in a first round.
PEERS = {"flatbush": (4, 8, 16), "rbush": (6, 9, 16), "box-intersect": (None,)}


def spec_of(peer: str, size: int | None) -> str:
    command = shlex.join(["node", str(FOLDER / "contestants.mjs"), peer])
    return f"exec:size={size} {command}" if size else f"exec:{command}"


def fastest(rows: list[Row]) -> Row:
    return min(rows, key=lambda row: row.ms_per_frame)


def compare(track: Track, scene: str, n: int, frames: int) -> list[str]:
    specs = []
    for peer, sizes in PEERS.items():
        tried = [spec_of(peer, size) for size in sizes]
        if len(tried) > 1:
            tried = [fastest(track.race(tried, [scene], [n], frames, repeats=1).rows).strategy]
        specs += tried
    specs.append(f"exec:{shlex.join(['node', str(FOLDER / 'check/adapter.mjs')])}")
    (rows,) = races(track.race(specs, [scene], [n], frames, repeats=3).rows)
    lead = interval(times(fastest(rows[:-1]), rows[-1]))
    return [scene, f"{n:,}", *(figure(row.ms_per_frame) for row in rows), lead]


def version_of(peer: str) -> str:
    package = json.loads((ROOT / "node_modules" / peer / "package.json").read_bytes())
    return f"{peer} {package['version']}"


def main() -> None:
    subprocess.run([*CBENCH, "new", "library", FOLDER, "--lang", "js", "--force"], check=True)
    shutil.copy(CONTESTANTS / "node/contestants.mjs", FOLDER)
    with Track() as track:
        rows = [compare(track, scene, 5000, 30) for scene in SCENES]
        rows += [compare(track, scene, 100_000, 5) for scene in SCENES[:-1]]
    headings = ["scene", "objects", *(f"{peer}, ms" for peer in PEERS), "libcbench, ms"]
    print(table := table_of([*headings, "speed-up over the fastest rival"], rows))
    node = subprocess.check_output(["node", "--version"], text=True).strip()
    where = f"Measured on {this_machine('').identity()}. libcbench has WebAssembly's 128-bit SIMD."
    against = f"Against {', '.join(map(version_of, PEERS))}, in Node.js {node}."
    fill_in("docs/measurements/performance.md", "javascript", f"{table}\n\n{where} {against}")


if __name__ == "__main__":
    main()
