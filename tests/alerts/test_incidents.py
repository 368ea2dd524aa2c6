import random

import pytest
from msgspec.structs import asdict

from benchmarks import alert_incidents
from benchmarks.alert_feeds import alerts_of, incidents_of, raised
from stream_fim.alerts.incidents import Incidents
from stream_fim.events.types import Impact, ItemSettled, ItemUpdated, iso_time
from stream_fim.settings.values import DAY_MS
from tests.web.events import item_shift


def shift(scope, item, day=0, incident=None, baskets=-10, **fields):
    name, times = f"{scope}:{item}:{day}", [iso_time(int(d * DAY_MS)) for d in (day, day + 0.5)]
    fields |= {
        "id": name,
        "scope": scope if scope == "all" else f"store={scope}",
        "seq": 1,
        "began": times[0],
        "time": times[1],
    }
    fields |= {"incident": incident or name, "impact": Impact(baskets), "headline": f"No {item}"}
    return item_shift(item, **fields)


def later(event, kind=ItemUpdated, **fields):
    fields |= {"outcome": "reverted"} if kind is ItemSettled else {}
    seq = 3 if kind is ItemSettled else 2
    return kind(**asdict(event) | {"id": "later", "seq": seq, "shift_id": event.id} | fields)


def gathered(events, **options):
    incidents = Incidents(**options)
    for event in events:
        incidents.apply(event)
    return incidents


@pytest.mark.parametrize(
    ("cause", "incidents", "alerts"), [("bundle", 1, 5), ("holiday", 1, 50), ("unrelated", 2, 2)]
)
def test_each_planted_cause_is_one_incident(cause, incidents, alerts):
    events = alerts_of(alert_incidents.supermarket(0, cause))
    assert len({event.incident for event in events}) == incidents_of(events) == incidents
    assert len(raised(events)) >= alerts


def test_a_stock_out_in_thirty_stores_is_one_incident():
    (incident,) = gathered(alert_incidents.stock_out_in_stores(0)).ranked()
    assert (len(incident.scopes), incident.is_open) == (31, False)
    assert incident.headline.endswith("(in 30 stores)")


def test_stores_are_joined_by_what_changed_and_when_in_whatever_order():
    tea = shift("a", "tea")
    events = [tea, shift("a", "jam", incident=tea.id), shift("b", "tea", 1), shift("c", "jam")]
    events += [shift("d", "tea", 9), shift("b", "oil"), shift("e", "tea", now=0.5)]
    for seed in range(20):
        random.Random(seed).shuffle(events)
        scopes = sorted(incident.scopes for incident in gathered(events).ranked())
        assert scopes == [[f"store={name}" for name in names] for names in ("abc", "b", "d", "e")]


def test_incidents_that_turn_out_to_be_one_keep_the_older_id():
    tea, jam = shift("a", "tea"), shift("b", "jam")
    incidents = gathered([tea, jam, shift("b", "tea", incident=jam.id)])
    (incident,) = incidents.ranked()
    assert (incident.id, incident.merged, incidents.get(jam.id)) == (tea.id, [jam.id], incident)
    assert incident.headline == "No tea (1 related change, in 2 stores)"


def test_impact_follows_updates_and_counts_a_sale_in_all_and_in_its_store_once():
    a, b, chain = shift("a", "tea"), shift("b", "tea"), shift("all", "tea", baskets=-18)
    incidents = gathered([a, b, chain, shift("a", "oil", baskets=-30)])
    assert [incident.impact.baskets for incident in incidents.ranked()] == [30, 20]
    incidents.apply(later(chain, impact=Impact(-50)))
    assert [incident.impact.baskets for incident in incidents.ranked()] == [50, 30]


def test_an_incident_is_open_until_its_last_alert_settles_and_repeats_change_nothing():
    a, b = shift("a", "tea"), shift("b", "tea")
    incidents = gathered([a, b, later(a, ItemSettled)])
    assert incidents.of(a).is_open
    for event in (later(b, ItemSettled), a, later(b)):
        assert not incidents.apply(event).is_open


def test_only_the_latest_settled_incidents_are_kept():
    shifts = [shift("a", "tea", day) for day in range(9)]
    incidents = gathered([shifts[0], *(later(e, ItemSettled) for e in shifts[1:])], most_settled=2)
    assert [incident.id for incident in incidents.ranked()] == [shifts[n].id for n in (0, 7, 8)]
