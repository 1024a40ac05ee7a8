"""Does `compare`, with its default number of rounds, tell equal from unequal?"""

from common import HERE, Track, publish, times, verdict

SELF_RACES, PLANTED_RACES, N = 100, 10, 5000


def main() -> None:
    with Track() as track:

        def verdicts(specs: list[str], races: int) -> list[str | None]:
            outcomes = (track.race(specs, ["uniform"], [N], seed=seed) for seed in range(races))
            return [times(*outcome.rows).verdict for outcome in outcomes]

        equal = verdicts(["grid", "grid:neighbours=forward"], SELF_RACES)
        slowed = [f"{HERE / 'slowed.py'}:by={share}" for share in (0.2, 0)]
        caught = verdicts(slowed, PLANTED_RACES).count("slower")
    different = SELF_RACES - equal.count("tie")
    rows = [
        [
            "`grid` against itself is called different",
            "at most 10 in 100",
            f"{different} in {SELF_RACES}",
            verdict(different <= 0.1 * SELF_RACES),
        ],
        [
            "a planted 20% slowdown is caught",
            "at least 9 in 10",
            f"{caught} in {PLANTED_RACES}",
            verdict(caught >= 0.9 * PLANTED_RACES),
        ],
    ]
    publish("docs/method.md", "trust", [f"uniform, n = {N:,}", "target", "measured", ""], rows)


if __name__ == "__main__":
    main()
