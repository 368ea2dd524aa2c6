"""A report chooses rules, products and offers as the server does."""

import random

import pytest

from stream_fim import Miner
from stream_fim.web.report import report
from tests.web.client import get, request
from tests.web.pages import exported, rows_of, view

AISLES = {
    "dairy": ["Crème fraîche", "milk", "oat milk", "eggs"],
    "bakery": ["bread", "=rolls", 'pie 7"', "milk bread"],
    "drinks": ["tea", "green tea", "coffee"],
}
PRODUCTS = [name for names in AISLES.values() for name in names]
_ASK = """async (queries) => {
  const { get } = await import("source");
  return Promise.all(queries.map(([name, parameters]) => get(name, parameters)));
}"""


def mined(folder):
    rng, taxonomy = random.Random(0), folder / "aisles.csv"
    rows = [(name.replace('"', '""'), aisle) for aisle, names in AISLES.items() for name in names]
    taxonomy.write_text("item,aisle\n" + "".join('"{}",{}\n'.format(*r) for r in rows), "utf-8")
    errands = [rng.sample(PRODUCTS, 3) for _ in range(6)]
    baskets = [[*rng.sample(rng.choice(errands), 2), rng.choice(PRODUCTS)] for _ in range(400)]
    miner = Miner(window=400, slide=400, min_count=8, negative=True, taxonomy=taxonomy, tolerance=0)
    return miner.add(baskets) + miner.flush()


def queries():
    rng = random.Random(1)
    texts = "milk", "creme", '"oat milk"', "tea + eggs", "tea bread", "any dairy", 'pie 7"', "zz"
    choices = {
        "links": {
            "q": texts,
            "item": [*PRODUCTS, "aisle:dairy"],
            "hide": PRODUCTS,
            "category": ["aisle:dairy", "aisle:drinks"],
            "side": ["left", "right"],
            "show": ["pairs", "all", "apart"],
            "sort": ["support", "confidence", "lift"],
            "order": ["asc"],
            "offset": [3],
        },
        "products": {"q": texts, "kind": ["category"], "category": ["aisle:dairy"]},
    }
    for name in 60 * ["links"] + 20 * ["products"]:
        query = {key: rng.choice(v) for key, v in choices[name].items() if rng.random() < 0.3}
        yield name, query | {"limit": 40}
    for size in 5 * [0, 1, 2]:
        yield "recommend", {"item": rng.sample(PRODUCTS, size), "exclude": "tea", "limit": 8}


def part(value, like):
    """As much of `value` as `like` has."""
    if isinstance(like, dict):
        return {key: part(value.get(key), inner) for key, inner in like.items()}
    if isinstance(like, list) and len(like) == len(value):
        return list(map(part, value, like))
    return value


def figure(cell):
    return float(cell) if cell.lstrip("-")[:1].isdigit() else cell


def test_a_report_answers_and_exports_as_the_server_does(page, server, tmp_path):
    server.apply(published := mined(tmp_path))
    (file := tmp_path / "report.html").write_text(report(published, "Shop"), "utf-8")
    page.goto(file.as_uri() + view("together", show="all"))
    asked, found = list(queries()), 0
    for (name, query), saved in zip(asked, page.evaluate(_ASK, asked), strict=True):
        served = get(server.url, f"/api/{name}", **query)
        if name == "recommend":
            served["results"] = [
                {"item": offer["item"], "reason": offer["reason"]} for offer in served["results"]
            ]
        assert part(saved, served) == served, (name, query)
        found += bool(served["results"])
    assert found > len(asked) / 2
    with request(server.url, "/api/links", show="all", format="csv") as response:
        rows = rows_of(response.read())
    for ours, theirs in zip(exported(page), rows, strict=True):
        assert list(ours) == list(theirs)
        assert list(map(figure, ours.values())) == pytest.approx(list(map(figure, theirs.values())))
