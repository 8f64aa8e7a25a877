"""An alert channel and a heartbeat monitor, on one loopback server."""

import json

from pipeline_assets_tests.support.site import Reply


class Receiver:
    def __init__(self, site):
        self.site = site
        self.alerts = []
        self.is_down = False
        site.pages["/alerts"] = self._take
        site.fallback = lambda seen: "OK"
        self.channel = site.url.replace("http", "json") + "/alerts"
        self.heartbeat = f"{site.url}/ping"
        self.keys = f"alerts: [{self.channel}]\nheartbeat: {self.heartbeat}\n"

    def _take(self, seen):
        if self.is_down:
            return Reply("down", 503)
        self.alerts.append(json.loads(seen.body))
        return "OK"

    @property
    def titles(self):
        return [alert["title"] for alert in self.alerts]

    @property
    def last(self):
        return self.alerts[-1]["message"]

    @property
    def pings(self):
        paths = (seen.path for seen in self.site.seen if seen.path.startswith("/ping"))
        return [path.removeprefix("/ping").strip("/") or "success" for path in paths]
