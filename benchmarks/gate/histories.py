"""Replays real scrapers' daily output from ../shared/data/histories through the gate.

python benchmarks/gate/histories.py [NAME...] [--flaky SHARE] [--seed N] [--verbose]
"""

import argparse
import csv
import gzip
import json
import random
from collections import Counter, defaultdict
from datetime import date, timedelta

from archives import DATA, URL, scratch

OPTIONS = {"wines22": {"locale": "ko_KR", "duplicates": "first"}}
# Its mojibake lasts to the last day, and only the first of those days is labelled.
LASTING_FAULTS = {"vinmonopolet": "2020-05-19"}


def read_days(name: str, labels: dict) -> dict[str, list[dict]]:
    days = defaultdict(list, {day: [] for day in labels["empty_days"]})
    with gzip.open(DATA / f"histories/{name}.csv.gz", "rt") as file:
        for row in csv.DictReader(file):
            days[row.pop("day")].append(row)
    return dict(sorted(days.items()))


def made_flaky(days: dict[str, list[dict]], share: float, seed: int) -> dict[str, list[dict]]:
    """Each day loses that share of its rows, in spells that last two days on average."""
    chance, hidden, flaky = random.Random(seed), set(), {}
    for day, rows in days.items():
        hidden = {key for key in sorted(hidden) if chance.random() < 0.5}
        hidden |= {row["id"] for row in rows if chance.random() < share / 2}
        flaky[day] = [row for row in rows if row["id"] not in hidden]
    return flaky


def replay(name: str, flaky: float = 0, seed: int = 0, verbose: bool = False) -> Counter:
    labels = json.loads((DATA / "histories/labels.json").read_text())[name]
    days = read_days(name, labels)
    days = made_flaky(days, flaky, seed) if flaky else days
    columns = next(rows for rows in days.values() if rows)[0]
    price = {"jmespath": "price", "type": "price"} | ({"min": 0} if name == "steam" else {})
    fields = {column: column for column in columns} | {"price": price}
    spec = {"start": f"{URL}/", "each": "items", "fields": fields, "key": "id"}
    with scratch(spec | OPTIONS.get(name, {})) as project:
        verdicts = {
            day: project.judge(date.fromisoformat(day), {f"{URL}/": json.dumps({"items": rows})})
            for day, rows in days.items()
        }
        removals = project.sql(
            "SELECT id, _day::VARCHAR FROM shop.changes WHERE _change = 'removed'"
        )
    keys = {day: {" ".join(row["id"].split()) for row in rows} for day, rows in days.items()}
    kinds = {day: labels["days"].get(day, {}).get("kind", "sound") for day in days}
    kinds |= {day: "lasting" for day in days if day > LASTING_FAULTS.get(name, "9")}
    score = _score_days(kinds, verdicts, keys, removals, name if verbose else "")
    return score + _score_removals(keys, [day for day in days if verdicts[day].passed], removals)


def _score_days(kinds: dict, verdicts: dict, keys: dict, removals: list, name: str) -> Counter:
    score, known = Counter(), set()
    for day, verdict in verdicts.items():
        kind, is_wrong = kinds[day], False
        if kind in ("sound", "real"):
            score.update(
                {"good days": 1, "blocked": not verdict.passed, "warned": bool(verdict.warnings)}
            )
            is_wrong = not verdict.passed
        elif kind == "fault":
            removed = {key for key, on in removals if on == day} & (known - keys[day])
            is_wrong = verdict.passed and (not verdict.warnings or bool(removed))
            score.update({"fault days": 1, "missed": is_wrong})
        elif kind == "lasting":
            score.update({"days of a lasting fault": 1, "of those blocked": not verdict.passed})
        known = keys[day] if kind != "fault" else known
        if name and (is_wrong or (verdict.passed and verdict.warnings)):
            said = [result.finding for result in verdict.results if not result.passed]
            print("WRONG" * is_wrong, name, day, kind, verdict.label, *said)
    return score


def _score_removals(keys: dict, loaded: list[str], removals: list) -> Counter:
    score = Counter(removals=len(removals))
    for key, day in removals:
        week = (str(date.fromisoformat(day) + timedelta(later)) for later in range(1, 8))
        score["undone"] += any(key in keys[later] for later in week if later in loaded)
    removed = set(removals)
    for number, day in enumerate(loaded[:-10]):
        ten = loaded[number + 1 : number + 11]
        for key in keys[day].difference(*(keys[later] for later in ten)):
            score.update({"away": 1, "away and removed": any((key, d) in removed for d in ten)})
    return score


def summary(score: Counter) -> str:
    def part(some: str, of: str) -> str:
        return f"{score[some]} of {score[of]} ({score[some] / (score[of] or 1):.1%})"

    return (
        f"good days blocked {part('blocked', 'good days')}, warned {score['warned']}; "
        f"faults missed {part('missed', 'fault days')}; undone {part('undone', 'removals')}; "
        f"away ten days and removed {part('away and removed', 'away')}; "
        f"blocked in a lasting fault {score['of those blocked']}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--flaky", type=float, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true")
    options, total = parser.parse_args(), Counter()
    for name in options.names or json.loads((DATA / "histories/labels.json").read_text()):
        total += (score := replay(name, options.flaky, options.seed, options.verbose))
        print(f"{name}: {summary(score)}", flush=True)
    print(f"All: {summary(total)}")


if __name__ == "__main__":
    main()
