import inspect

import pytest
from django.apps import apps
from django.utils.module_loading import import_string

from classroom.models.results import Analysis
from classroom.models.sources import Source
from classroom.pipeline import SOURCE_TYPES, STAGES, TAPS, Kind, Work, function_named
from tests.site.school import HEADER, ROUND, stays

EVERY_STAGE = [*STAGES.values(), *(each.reading for each in [*SOURCE_TYPES.values(), TAPS])]


def test_the_table_has_every_kind_of_source_and_of_work():
    assert set(SOURCE_TYPES) == set(Kind)
    assert set(STAGES) == set(Work) - {Work.READ}


@pytest.mark.parametrize("stage", EVERY_STAGE, ids=lambda stage: stage.handler)
def test_each_function_in_the_table_exists_and_takes_what_it_is_given(stage):
    assert len(inspect.signature(function_named(stage.handler)).parameters) == 2
    if stage.is_needed:
        assert len(inspect.signature(function_named(stage.is_needed)).parameters) == 1


def test_an_upgrade_turns_the_noted_order_of_keys_into_lists(school):
    log = school.add("positions", HEADER + stays(*ROUND))
    events = {"a": False, "zebra": True, "\x01order": ["zebra", "a"]}
    Source.objects.update(findings={"events": events, "parts": [{"b": 1, "a": 2, "\x01order": ["b", "a"]}]})
    Analysis.objects.update(made_with={"deep": [{"b": 1, "a": 2, "\x01order": ["b", "a"]}]})

    import_string("classroom.migrations.0016_order_in_lists.keep_order_in_lists")(apps, None)

    log.refresh_from_db()
    assert log.findings == {"events": [["zebra", True], ["a", False]], "parts": [{"a": 2, "b": 1}]}
    assert Analysis.objects.get().made_with == {"deep": [{"a": 2, "b": 1}]}
