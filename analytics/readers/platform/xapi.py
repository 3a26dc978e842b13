"""xAPI statements: one, a list, a StatementResult, or one on each line."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from analytics.errors import InputError
from analytics.participation.records import Activity
from analytics.readers.labels import clean_label, label_key
from analytics.readers.options import ReadOptions
from analytics.readers.platform import values
from analytics.readers.platform.entries import MOST_ROWS, Account, Entry, PlatformFile, over_limit
from analytics.readers.platform.moments import read_moments
from analytics.readers.tables import shortened

_JSON_START = re.compile(r'\s*(\[\s*)?(\{\s*["}]|\]\s*$)')
_SPACE = re.compile(r"\s*")
# Verbs and types go by the last word of their address, which vocabularies share.
_WORK = {"answered", "attempted", "completed", "passed", "failed", "submitted", "submit", "responded"}
_WORK |= {"interacted", "scored", "started", "start", "progressed", "mastered", "solved", "created", "create"}
_EXCHANGE = {"commented", "replied", "posted", "asked", "shared", "sent", "send", "messaged"}
_GRADING = {"scored", "graded", "evaluated", "assessed", "reviewed"}
_TESTS = {"assessment", "quiz", "exam"}
_DISCUSSIONS = {"discussion", "forum", "forum-topic", "forum-reply", "comment", "chat-message", "message"}
_WHOLE_COURSES = {"course", "lms", "site", "section"}


def is_json(start: bytes) -> bool:
    return bool(_JSON_START.match(start.decode(json.detect_encoding(start), "ignore")))


def read_xapi(data: bytes, name: str, options: ReadOptions, is_zone_given: bool) -> PlatformFile:
    has_more: list[bool] = []
    statements = list(islice(_statements(data, name, has_more), MOST_ROWS + 1))
    if len(statements) > MOST_ROWS:
        raise over_limit(name, f"{MOST_ROWS:,} statements")
    for number, each in enumerate(statements, 1):
        if not (isinstance(_at(each, "actor"), dict) and _text(each, "verb", "id")):
            raise InputError(f"{name}, statement {number}: it has no actor or no verb, so it is not xAPI.")
    times = [_text(each, "timestamp") or _text(each, "stored") for each in statements]
    moments = read_moments(
        times,
        options,
        lambda at: f"{name}, statement {at + 1}: the time is “{shortened(times[at])}”",
        could_be_utc=not is_zone_given,
    )
    voided = {_text(each, "object", "id").lower() for each in statements if _verb(each) == "voided"} - {""}
    file = PlatformFile("xapi", is_log=True, voided=sorted(voided))
    file.is_partial = bool(has_more) and all(has_more)  # the last page is not among them
    first_ids: dict[tuple[Account, str], str] = {}
    for number, (statement, moment) in enumerate(zip(statements, moments, strict=True), 1):
        own_id = _text(statement, "id").lower()
        if _verb(statement) == "voided":
            file.skipped["no_record"] += 1
        elif own_id in voided:
            file.skipped["voided"] += 1
        elif not moment or moment.time is None:
            file.skipped["no_time"] += 1
        elif not (actors := _accounts(statement["actor"])):
            file.skipped["no_person"] += 1
        else:
            file.assumes_zone |= moment.assumes_zone
            activity, item = _meaning(statement)
            mark = _mark(statement) if activity in (Activity.SEATWORK, Activity.TEST) else None
            is_addressed = activity and _text(statement, "object", "objectType") == "Agent"
            towards = next(iter(_accounts(statement["object"])), None) if is_addressed else None
            content = (
                f"{moment.identity} {_verb(statement)} {_text(statement, 'object', 'id')} {mark} {towards}"
            )
            for actor in actors:
                # A statement that was sent twice gets two ids.
                identity = first_ids.setdefault((actor, content), own_id or content)
                file.entries.append(
                    Entry(number, actor, identity, activity, item, 1.0, mark, moment.time, towards=towards)
                )
    return file


def _statements(data: bytes, name: str, has_more: list[bool]) -> Iterator[Any]:
    """Notes in `has_more`, for each page of a result, whether another follows it."""
    try:
        text, decoder, at = data.decode(json.detect_encoding(data)), json.JSONDecoder(), 0
        while (space := _SPACE.match(text, at)) and space.end() < len(text):
            value, at = decoder.raw_decode(text, space.end())
            for each in value if isinstance(value, list) else [value]:
                if isinstance(page := _at(each, "statements"), list):
                    has_more.append(bool(_text(each, "more")))
                    yield from page
                else:
                    yield each
    except (ValueError, RecursionError) as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{name}{line}: this is not whole JSON in UTF-8. Export it again.") from None


def _meaning(statement: Any) -> tuple[Activity | None, str]:
    """A post's title is a student's own words, so an exchange has no item."""
    verb, target = _verb(statement), _at(statement, "object")
    parents = _at(statement, "context", "contextActivities", "parent")
    around = [target, *(parents if isinstance(parents, list) else [parents])]
    if verb == "attended":
        return Activity.ATTENDANCE, ""
    if verb in _GRADING and _at(statement, "context", "instructor"):
        return Activity.WITH_TEACHER, _title(target)
    if verb in _EXCHANGE or (verb in _WORK | _GRADING and _text(target, "objectType") == "Agent"):
        return Activity.WITH_STUDENTS, ""
    if verb not in _WORK or _type(target) in _WHOLE_COURSES:
        return None, ""
    if _type(target) in _DISCUSSIONS:
        return Activity.WITH_STUDENTS, ""
    if tests := [each for each in around if _type(each) in _TESTS]:
        return Activity.TEST, _title(tests[0])
    return Activity.SEATWORK, _title(target)


def _mark(statement: Any) -> float | None:
    """Points come first, since some platforms leave `scaled` at 0."""
    raw, least, most, scaled = (
        values.number(str(_at(statement, "result", "score", part)))
        for part in ("raw", "min", "max", "scaled")
    )
    if raw is not None and most is not None:
        return values.share(raw - (least or 0), most - (least or 0))
    if scaled is not None:
        return values.share(scaled, 1)
    success = _at(statement, "result", "success")
    return float(success) if isinstance(success, bool) and _verb(statement) == "answered" else None


def _accounts(agent: Any) -> list[Account]:
    """A group's statement is each member's."""
    members = _at(agent, "member") if _text(agent, "objectType") == "Group" else [agent]
    accounts = []
    for member in members if isinstance(members, list) else []:
        login = label_key(_text(member, "account", "name"))
        own = f"{login} {_text(member, 'account', 'homePage').rstrip('/')}" if login else ""
        ids = {
            "account": own or _text(member, "mbox_sha1sum") or _text(member, "openid"),
            "email": label_key(_text(member, "mbox")).removeprefix("mailto:"),
            "login": login,
        }
        account = Account(clean_label(_text(member, "name")), tuple(pair for pair in ids.items() if pair[1]))
        if account.name or account.ids:
            accounts.append(account)
    return accounts


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: Any, *path: str) -> str:
    found = _at(value, *path)
    # JSON can spell half a character, which no database takes.
    return str(found)[:500].strip().encode(errors="replace").decode() if type(found) in (str, int) else ""


def _last_word(address: str) -> str:
    return address.rstrip("/").replace("#", "/").rpartition("/")[2].casefold()


def _verb(statement: Any) -> str:
    return _last_word(_text(statement, "verb", "id"))


def _type(activity: Any) -> str:
    return _last_word(_text(activity, "definition", "type"))


def _title(activity: Any) -> str:
    names = _at(activity, "definition", "name")
    return _text(names, min(names)) if isinstance(names, dict) and names else ""
