"""Alerts that a channel will not take as they are."""

import json

import pytest
from apprise.plugins.custom_json import NotifyJSON

from pipeline_assets.alerts.channels import send_outbox
from pipeline_assets.alerts.state import Alert, editing_state
from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.support.site import Reply

LIMIT = 2000


@pytest.fixture
def receiver(site, monkeypatch):
    monkeypatch.setattr(NotifyJSON, "body_maxlen", LIMIT)
    receiver = Receiver(site)
    take = site.pages["/alerts"]

    def strict(seen):
        text = json.loads(seen.body)["message"]
        return Reply("no", 400) if len(text) > LIMIT or "banned" in text else take(seen)

    site.pages["/alerts"] = strict
    return receiver


def send(folder, channel, down=None, **bodies):
    with editing_state(folder.project, "shop") as state:
        state.channels = [channel]
        state.outbox += [Alert(kind="info", title=name, body=text) for name, text in bodies.items()]
    send_outbox(folder.project, "shop", print, down)


@pytest.mark.parametrize(("option", "parts"), [("", 3), ("?overflow=truncate", 1)])
def test_a_long_alert_is_split_or_cut(folder, receiver, option, parts):
    send(folder, receiver.channel + option, long="word " * 1000)
    words = sum(alert["message"].count("word") for alert in receiver.alerts)
    assert (len(receiver.alerts), words == 1000) == (parts, not option)


def test_refused_alerts_hold_back_no_other_and_arrive_as_titles(folder, receiver):
    down = set()
    send(folder, receiver.channel, down, a="banned", b="fine")
    assert (receiver.titles, down) == (["b"], set())
    send(folder, receiver.channel, c="banned", d="banned", e="banned", f="fine")
    send(folder, receiver.channel)
    assert "f" in receiver.titles
    for _ in range(5):
        send(folder, receiver.channel)
    assert sorted(receiver.titles) == list("abcdef")
    assert "did not take the alert's text" in receiver.last


def test_a_long_outage_costs_neither_text_nor_order(folder, receiver):
    receiver.is_down = True
    send(folder, receiver.channel, **{name: f"text {name}" for name in "abcde"})
    assert len(receiver.site.seen) == 3
    for _ in range(8):
        send(folder, receiver.channel)
    receiver.is_down = False
    send(folder, receiver.channel)
    assert [alert["message"] for alert in receiver.alerts] == [f"text {name}" for name in "abcde"]
