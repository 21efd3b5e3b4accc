"""What a browser or a front end would remember of a server's answers."""

import re
from dataclasses import dataclass, field

from depgap.tracer.ecosystems.routes import Route
from depgap.tracer.run.exercise.http.messages import Answer, pairs

_MOST_COOKIES = 10
_COOKIE = re.compile(r"([\w.-]{1,80})=([!-:<-~]{0,1500})(;|$)", re.ASCII)
_TOKEN_KEY = re.compile(r"(?i)(access|auth)?_?token|access|jwt")
_HIDDEN_TOKEN = re.compile(rb'name="(\w{0,20}csrf\w{0,20})"[^<>]{0,100}? value="([\w.=+/-]{1,300})"')


@dataclass
class Session:
    cookies: dict[str, str] = field(default_factory=dict)
    token: str = ""
    scheme: str = "Bearer"
    hidden: dict[str, str] = field(default_factory=dict)  # the token against forgery that its forms carry
    ids: dict[str, str] = field(default_factory=dict)  # of what it has made, by the path that made it

    def headers(self) -> dict[str, str]:
        cookies = "; ".join(f"{name}={value}" for name, value in list(self.cookies.items())[:_MOST_COOKIES])
        headers = {"Cookie": cookies, "Authorization": self.token and f"{self.scheme} {self.token}"}
        return {name: value for name, value in headers.items() if value}

    def learn(self, route: Route, answer: Answer) -> None:
        for name, value in answer.headers:
            if name == "set-cookie" and (cookie := _COOKIE.match(value)):
                self.cookies[cookie[1]] = cookie[2]
        if answer.header("www-authenticate") in ("Token", "JWT"):
            self.scheme = answer.header("www-authenticate")
        if hidden := _HIDDEN_TOKEN.search(answer.body):
            self.hidden = {hidden[1].decode(): hidden[2].decode()}
        if route.method == "POST" and answer.status < 300:
            for key, value in pairs(answer.data, 50):
                if isinstance(value, str) and _TOKEN_KEY.fullmatch(key) and len(value) < 4000:
                    self.token = self.token or value.removeprefix("Bearer ")
                elif key in ("id", "_id") and re.fullmatch(r"[\w-]{1,80}", str(value)):
                    self.ids.setdefault(route.path.rstrip("/"), str(value))
