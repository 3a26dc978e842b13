"""BORIS, ELAN and Datavyu. Each form below holds the same two visits and one raised hand."""

import io
import zipfile

import pytest

from analytics.errors import InputError, MissingAnswer
from analytics.readers import ReadOptions, read_observations, read_positions

VISITS = [(65.25, 80, ("12",)), (100, 130.5, ("3", "4"))]

EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="65250"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="80000"/>
<TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="100000"/><TIME_SLOT TIME_SLOT_ID="unaligned"/>
<TIME_SLOT TIME_SLOT_ID="d" TIME_VALUE="130500"/></TIME_ORDER>
<TIER TIER_ID="hand">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="1" TIME_SLOT_REF1="a" TIME_SLOT_REF2="b">
<ANNOTATION_VALUE>7</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="Visits">
<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="2" ANNOTATION_REF="1">
<ANNOTATION_VALUE>12</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="3" TIME_SLOT_REF1="c" TIME_SLOT_REF2="unaligned">
<ANNOTATION_VALUE>3;4</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>"""
DATABASE = (
    "#4\r\nvisit (MATRIX,true,)-topic|NOMINAL,student|NOMINAL\r\n"
    "00:01:05:250,00:01:20:000,(sums\\, again,12)\r\n00:01:40:000,00:02:10:500,(<topic>,3\\,4)\r\n"
    "hand (MATRIX,true,)-code01|NOMINAL\r\n00:00:09:000,00:00:00:000,(7)\r\n"
)


def opf():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("project", "!project\n")
        archive.writestr("db", DATABASE)
    return content.getvalue()


FORMS = {
    "BORIS, the students as modifiers": (
        "Observation id,Subject,Behavior,Modifier #1,Behavior type,Start (s),Stop (s)\n"
        'a,Ms Lee,visit,12,STATE,65.250,80.000\na,Ms Lee,visit,"3,4",STATE,100.000,130.500\n'
        "a,7,hand,None,POINT,9.000,9.000\n"
    ),
    "BORIS, tabular with a preamble": (
        "Observation id\ta\n\nTime offset (s)\t30.0\n\n"
        "Time\tSubject\tBehavior\tStatus\n9.000\t7\thand\tPOINT\n"
        "65.250\t12\tVisit\tSTART\n80.000\t12\tVisit\tSTOP\n"
        "100.000\t3;4\tVisit\tSTART\n"
        "130.500\t3;4\tVisit\tSTOP\n"
    ),
    "BORIS, saved again with semicolons": (
        "Time;Subject;Behavior;Status\n65,250;12;visit;START\n80,000;12;Visit;stop\n"
        "100,000;3|4;visit;START\n130,500;3|4;visit;STOP\n"
    ),
    "ELAN": EAF,
    "ELAN, no header": "visit\t\t65.25\t80.0\t14.75\t12\n"
    "visit\t\t100.0\t130.5\t30.5\t3;4\nhand\t\t9.0\t10.0\t1.0\t7\n",
    "ELAN, no durations": "visit\tT\t65.25\t80.0\t12\nvisit\tT\t100.0\t130.5\t3;4\nhand\tT\t9.0\t10.0\t7\n",
    "ELAN, milliseconds": "visit\t65250\t80000\t12\nvisit\t100000\t130500\t3;4\nhand\t9000\t10000\t7\n",
    "ELAN, two forms of time": (
        "visit\t\t00:01:05.250\t65250\t00:01:20.000\t80000\t00:00:14.750\t14750\t12\n"
        "visit\t\t00:01:40.000\t100000\t00:02:10.500\t130500\t00:00:30.500\t30500\t3;4\n"
    ),
    "ELAN, a column for each tier": (
        "Begin Time - msec\tEnd Time - msec\tDuration - msec\thand\tvisit\n"
        "65250\t80000\t14750\t7\t12\n100000\t130500\t30500\t\t3;4\n"
    ),
    "Datavyu": opf(),
    "Datavyu, its database as CSV": DATABASE,
    "Datavyu, flat and by frame": (
        "framenum,hand.ordinal,hand.onset,hand.offset,hand.who,visit.ordinal,visit.onset,visit.offset,visit.child\n"
        "1,1,9000,9000,7,1,65250,80000,12\n2,,,,,1,65250,80000,12\n3,,,,,2,100000,130500,3;4\n"
    ),
    "Datavyu, flat with clock times": (
        "visit.onset;visit.offset;visit.code01\n00:01:05:250;00:01:20:000;12\n00:01:40:000;00:02:10:500;3|4\n"
    ),
}


def visits_in(path, **answers):
    (rows,) = read_observations(path, ReadOptions(**answers)).observations.values()
    return [(row.start, row.end, row.students) for row in rows if row.students]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_visits(write, form):
    assert visits_in(write(FORMS[form])) == VISITS


def test_events_that_do_not_read_as_visits_are_asked_about(write):
    path = write(EAF.replace("Visits", "helps"))
    with pytest.raises(MissingAnswer, match="which of its events") as asked:
        visits_in(path)
    assert (asked.value.question, asked.value.choices) == ("visit_events", ["hand", "helps"])
    assert visits_in(path, visit_events=["HELPS"]) == VISITS
    with pytest.raises(MissingAnswer, match="has no event talks"):
        visits_in(path, visit_events=["talks"])


def test_where_both_subject_and_modifier_vary_the_user_says_which_is_the_student(write):
    path = write("Subject,Behavior,Modifiers,Start (s),Stop (s)\n1,visit,on task,1,2\n2,visit,off task,3,4\n")
    with pytest.raises(MissingAnswer, match="Subject or Modifiers"):
        visits_in(path)
    assert visits_in(path, columns={"students": "subject"}) == [(1, 2, ("1",)), (3, 4, ("2",))]


def test_boris_pairs_rows_within_each_observation_and_reports_a_stray_stop(write):
    rows = "Observation id,Time,Subject,Behavior,Behavior type\na,1,1,v,START\nb,2,1,v,STOP\n"
    rows += "b,3,2,v,START\na,5,1,v,STOP\n"
    log = read_observations(write(rows), ReadOptions())
    spans = {lesson: [(row.start, row.end) for row in rows] for lesson, rows in log.observations.items()}
    assert (spans, log.dropped) == ({"a": [(1, 5)], "b": [(3, 3)]}, {"a STOP and no START": (1, [3])})


def test_a_tier_for_each_student_is_read_by_swapping_the_columns(write):
    path = write("Ada\t\t1.5\t9.5\tvisit\nAda\t\t20.5\t21.5\thand\n")
    assert visits_in(path, columns={"students": "Tier", "event": "Annotation"}) == [(1.5, 9.5, ("Ada",))]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("visit,10,20,S1\nvisit,30,45,S2\n", "seconds or milliseconds"),
        ("Begin Time - msec;End Time - msec;visit\n65.250;80.000;1\n", "row 2.*65.250.* is not a time"),
        (DATABASE.replace("again,12)", "again,12),note"), "line 3"),
        (EAF[:400], "damaged ELAN file"),
        ("<!-- a -->" * 90 + EAF[39:100], "damaged ELAN file"),
        ("<!-- a -->" * 90 + "<html>", "no time column"),
        (
            '<!DOCTYPE a [<!ENTITY b "c">]><ANNOTATION_DOCUMENT>&b;</ANNOTATION_DOCUMENT>',
            "ELAN file|no time column",
        ),
        ("visit.onset,visit.offset,visit.who\n1.5,2.5,7\n", "row 2.*neither whole milliseconds"),
        ("what,from,to,who\nvisit,10.5,20.5,S1\n", "no time column"),
    ],
)
def test_faults_are_named(write, content, cause):
    with pytest.raises(InputError, match=cause):
        visits_in(write(content))


def test_columns_of_any_name_can_be_mapped(write):
    path = write("Export\n\nZeit;Ost;Nord;x\n0;1,5;2,5;9\n")
    columns = {"time": "zeit", "x": "Ost", "y": "Nord"}
    assert read_positions(path, ReadOptions(1, columns=columns)).tracks["", ""].xy.tolist() == [[1.5, 2.5]]
    with pytest.raises(MissingAnswer, match="no West column"):
        read_positions(path, ReadOptions(1, columns={**columns, "x": "West"}))


@pytest.mark.parametrize(
    ("names", "event", "count", "first"),
    [
        (
            ["boris/boris9_aggregated_modifiers.tsv", "boris/boris9_tabular_modifiers.tsv"],
            "r",
            1,
            (19.175, 27.95, ("m1",)),
        ),
        (["boris/legacy_tabular.csv", "boris/legacy_tabular.tsv"], "s", 4, (3.3, 7.75, ("subject1",))),
        (["elan/test.eaf", "elan/test.eaf.tsv"], "marker", 3, (0.83, 5.2, ("convo start",))),
        (["datavyu/demo_data_to_csv2.csv"], "int", 10, (0, 20, ("0",))),
        (
            ["datavyu/datavyu-childes-template-combined.opf"],
            "SPEECH",
            2,
            (5, 10, ("MRX first line of speech",)),
        ),
    ],
)
def test_the_programs_own_samples(shared_data, names, event, count, first):
    readings = [visits_in(shared_data / "formats" / name, visit_events=[event]) for name in names]
    assert (len(readings[0]), readings[0][0], readings[-1]) == (count, first, readings[0])
