"""A person on the page, with no script."""

import re

import httpx


class Visitor(httpx.Client):
    def __init__(self, service, token, then="/"):
        super().__init__(base_url=service.url, timeout=120)
        self.landing = self.submit(f"/sign-in?next={then}", "/sign-in", token=token)

    def submit(self, action, source="/", **fields):
        hidden = dict(re.findall(r'name="(csrf|once)" value="([^"]+)', self.get(source).text))
        return self.post(action, data=hidden | fields)
