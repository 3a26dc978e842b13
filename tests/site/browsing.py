"""A form as a browser holds it, to be sent now or after someone else has saved."""

from html.parser import HTMLParser


class OpenForm(HTMLParser):
    """The form of the page at `address` that has a field whose name starts with `having`."""

    def __init__(self, client, address, having, page=None):
        super().__init__()
        self.client, self.address, self._forms, self._open = client, address, [], None
        self.feed((page or client.get(address)).text)
        self.fields = next(each for each in self._forms if any(name.startswith(having) for name in each))

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag == "form":
            self._forms.append({})
        elif tag == "option" and ("selected" in given or not self._forms[-1][self._open]):
            self._forms[-1][self._open] = [given.get("value")]
        elif name := tag in ("input", "select", "textarea") and given.get("name"):
            values, self._open = self._forms[-1].setdefault(name, []), name
            if tag == "input" and (given.get("type") not in ("checkbox", "radio") or "checked" in given):
                values.append(given.get("value", "on" if "checked" in given else ""))

    def handle_data(self, data):
        if self.lasttag == "option" and self._forms[-1][self._open] == [None]:
            self._forms[-1][self._open] = [data]

    def send(self, changes=(), **more):
        return self.client.post(self.address, self.fields | dict(changes) | more)
