"""No request gets a server error from any operation in the API's own schema.

DESKROUND_TEST_SEED and DESKROUND_TEST_EXAMPLES make the search another or a longer one.
"""

import json
import os
import traceback
from collections import Counter
from urllib.parse import quote, urlencode

import hypothesis
import pytest
import requests
import schemathesis
from django.db import connection, transaction
from schemathesis import GenerationMode

from tests.site.api_examples import Examples

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")]

SEED = int(os.environ.get("DESKROUND_TEST_SEED", 1))
EXAMPLES = int(os.environ.get("DESKROUND_TEST_EXAMPLES", 6))

INFINITY = float("inf")
# What a generator seldom makes, or JSON cannot even say, by the type that the schema asks for.
FOR_ANY = [None, [[]], {"a": {}}, "a\0", "\ud800"]
AWKWARD = {
    "integer": [-1, 2**31, 2**63 - 1, 10**400, "9" * 30, INFINITY, True],
    "number": [-1, 0, 1e-320, 1e308, -1e308, 10**400, "nan", "inf", INFINITY],
    "string": ["", "ﷺ" * 40, "x" * 5000, "../a"],
    "date": ["0001-01-01", "9999-12-31"],
    "time": ["23:59:59.999999", "12:00+14:00"],
    "array": [[], [None], "ab"],
    "object": [{"\0": "a"}, {"\ud800": "a"}, {"a": INFINITY}],
}
REFERENCES = {"lesson", "person", "student", "students", "school_class", "teachers", "room", "to", "study"}
REFERENCES |= {"sources", "embedders", "lessons", "video", "found_person", "researchers", "classes", "seat"}
# Their examples are refused: they need a closed review, a correction, found seats or many visits.
OUT_OF_REACH = {
    "DELETE /api/found-people/{id}/",
    "POST /api/rooms/{id}/tuning/apply/",
    "POST /api/surveys/{id}/names/",
    "POST /api/videos/{id}/reopen/",
    "POST /api/videos/{id}/undo/",
}


@schemathesis.serializer("application/offset+octet-stream")
def chunk(context, value):
    return _bytes(getattr(value, "data", value))


class Api:
    """Sends each request to the same rows, and notes the server errors."""

    def __init__(self, client, examples):
        self.client, self.examples = client, examples
        self.document = client.get("/api/schema/?format=json").json()
        schema = schemathesis.openapi.from_dict(self.document)
        self.operations = [result.ok() for result in schema.get_all_operations()]
        self.statuses, self.errors = Counter(), {}
        client.raise_request_exception = False

    def send(self, operation, url, body=b"", content_type="", headers=None):
        with transaction.atomic():
            response = self.client.generic(operation.method.upper(), url, body, content_type, headers=headers)
            if response.streaming:
                list(response)
            if response.status_code < 400 and operation.method.upper() != "GET":
                connection.check_constraints()  # as a commit would
            transaction.set_rollback(True)
        self.statuses[response.status_code] += 1
        if response.status_code >= 500:
            kind, error, trace = response.exc_info or (None, None, None)
            own = [each for each in traceback.extract_tb(trace) if "site-packages" not in each.filename]
            place = f"{os.path.relpath(own[-1].filename)}:{own[-1].lineno}" if own else "a library"
            report = (
                f"{operation.method} {url[:200]} {headers or ''} {body!r:.300}\n  {error!r:.200} in {place}"
            )
            self.errors.setdefault((operation.label, kind, place), report.encode(errors="replace").decode())
        return response.status_code

    def send_case(self, case):
        given = case.as_transport_kwargs(base_url="http://testserver")
        try:
            request = requests.Request(**given).prepare()
        except (requests.RequestException, ValueError):
            return  # No client could send it.
        headers = {name: text for name, text in request.headers.items() if name.startswith("Upload-")}
        content_type = request.headers.get("Content-Type", "")
        self.send(case.operation, request.path_url, request.body or b"", content_type, headers)

    def send_example(self, operation, body, **changed):
        method, path = operation.method.upper(), operation.path
        parts = {
            "path": self.examples.path_parameters(method, path),
            "query": self.examples.query(path),
            "header": self.examples.headers(method, path),
        }
        for place, values in changed.items():
            parts[place] |= values
        url = path.format_map({name: quote(_bytes(value), "") for name, value in parts["path"].items()})
        query = urlencode({name: _bytes(value) for name, value in parts["query"].items()})
        headers = {name: _bytes(value).decode("latin-1") for name, value in parts["header"].items()}
        return self.send(operation, f"{url}?{query}", *_encoded(body), headers)

    def definition(self, operation):
        return self.document["paths"][operation.path][operation.method.lower()]

    def resolved(self, schema):
        if "$ref" in schema:
            return self.document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        return self.resolved(schema["allOf"][0]) if "allOf" in schema else schema

    def spoilt(self, value, schema):
        """The value with one part of it at a time made awkward, including the fields that it leaves out."""
        schema = self.resolved(schema)
        yield from FOR_ANY
        yield from AWKWARD.get(schema.get("format")) or AWKWARD.get(schema.get("type"), [])
        if isinstance(value, list):
            for each in self.spoilt(value[0], schema.get("items", {})):
                yield [each, *value[1:]]
        elif isinstance(value, dict):
            fields = schema.get("properties") or {name: {"type": "number"} for name in value}
            for name, field in fields.items():
                for each in self.spoilt(value.get(name), field):
                    yield {**value, name: each}

    def check(self):
        print(f"{len(self.operations)} operations, {self.statuses.total()} requests: {dict(self.statuses)}")
        assert not self.errors, "\n".join(self.errors.values())


def _bytes(value):
    if isinstance(value, bytes):
        return value
    return (json.dumps(value) if isinstance(value, dict | list) else str(value)).encode(
        errors="surrogatepass"
    )


def _encoded(body):
    if isinstance(body, bytes):
        return body, "application/offset+octet-stream"
    if isinstance(body, dict) and any(isinstance(value, bytes) for value in body.values()):
        parts = {
            name: ("a.csv" if isinstance(each, bytes) else None, _bytes(each)) for name, each in body.items()
        }
        request = requests.Request("POST", "http://testserver", files=parts).prepare()
        return request.body, request.headers["Content-Type"]
    # 1e999 is valid JSON, and reads as infinity.
    return json.dumps(body).replace("Infinity", "1e999"), "application/json"


def generated(operation, mode):
    cases = []

    @hypothesis.seed(SEED)
    @hypothesis.settings(
        max_examples=EXAMPLES, phases=["generate"], suppress_health_check=list(hypothesis.HealthCheck)
    )
    @hypothesis.given(operation.as_strategy(mode))
    def collect(case):
        cases.append(case)

    collect()
    return cases


@pytest.fixture
def api(school, as_user):
    examples = Examples(school)
    return Api(as_user(school.teacher), examples)


def test_generated_requests(api):
    for operation in api.operations:
        definition, route = api.definition(operation), (operation.method.upper(), operation.path)
        real, example = api.examples.path_parameters(*route), api.examples.bodies_of(*route)[0]
        has_input = "parameters" in definition or "requestBody" in definition
        for mode in list(GenerationMode) if has_input else [GenerationMode.POSITIVE]:
            for number, case in enumerate(generated(operation, mode)):
                # Made-up ids end at a 404 or a 400, so most cases get real ones.
                if number % 3 != 2:
                    case.path_parameters = real
                    if isinstance(case.body, dict) and isinstance(example, dict):
                        ids = {name: each for name, each in example.items() if name in REFERENCES}
                        case.body = case.body | ids
                api.send_case(case)
    api.check()


def test_awkward_values_in_requests_that_otherwise_succeed(api):
    refused = set()
    for operation in api.operations:
        definition = api.definition(operation)
        bodies = api.examples.bodies_of(operation.method.upper(), operation.path)
        for body in bodies:
            if api.send_example(operation, body) >= 400:
                refused.add(operation.label)
            if content := definition.get("requestBody", {}).get("content"):
                for each in api.spoilt(body, next(iter(content.values()))["schema"]):
                    api.send_example(operation, each)
        for parameter in definition.get("parameters", []):
            for each in api.spoilt(None, parameter["schema"]):
                api.send_example(operation, bodies[0], **{parameter["in"]: {parameter["name"]: each}})
    api.check()
    assert refused == OUT_OF_REACH
