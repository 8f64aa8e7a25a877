"""Run by repair.py under the peers' Python: Scrapling's adaptive selectors on the same pages.

Reads a JSON list of questions. For each, the selector is saved on the old page or card, and used
with `adaptive=True` on the new one. Prints the elements that came back.
"""

import json
import logging
import sys
import tempfile

from scrapling import Selector


def answer(number: int, question: dict, storage: dict) -> list[str]:
    options = {"adaptive": True, "storage_args": storage}
    language, query, name = question["language"], question["query"], str(number)
    getattr(Selector(question["old"], **options), language)(query, name, auto_save=True)
    found = getattr(Selector(question["new"], **options), language)(query, name, adaptive=True)
    if question["many"] and len(found) == 1:
        found = [found[0], *found[0].find_similar()]
    return [element.html_content for element in found]


if __name__ == "__main__":
    logging.getLogger("scrapling").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        storage = {"storage_file": f"{folder}/elements.db", "url": ""}
        print(json.dumps([answer(*case, storage) for case in enumerate(json.load(sys.stdin))]))
