"""Which note holds where."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from motewatch.notes.table import ACTIONS, FIRST, LAST, NO_NOTE, Note, Notes


def notes(*rows):
    return Notes(tuple(Note(line, *row) for line, row in enumerate(rows, 2)))


def actions(table, node, channel, times, *wanted):
    found = (table.covering(node, channel, time, *wanted) for time in times)
    return [note and note.action for note in found]


def test_both_ends_are_covered_and_a_later_row_wins():
    table = notes(("a", "t", 2, 6, "reject"), ("a", "t", 4, 4, "accept"))
    expected = [None, "reject", "reject", "accept", "reject", "reject", None]
    assert actions(table, "a", "t", range(1, 8)) == expected


def test_an_empty_node_or_channel_means_all():
    table = notes((None, "t", 0, LAST, "visit"), ("a", None, FIRST, 5, "reject"))
    assert actions(table, "a", "t", [5, 6]) == ["reject", "visit"]
    assert actions(table, "b", "t", [-1, 5]) == [None, "visit"]
    assert actions(table, "b", "h", [5]) == [None]
    assert actions(table, "a", None, [5, 6]) == ["reject", None]


def test_a_mute_leaves_the_flags_to_an_earlier_row():
    table = notes(("a", "t", 0, 9, "reject"), ("a", "t", 0, 9, "mute"))
    assert actions(table, "a", "t", [3]) == ["reject"]
    assert actions(table, "a", "t", [3], ["mute"]) == ["mute"]


def test_a_renewal_covers_only_the_time_of_the_work():
    table = notes(("a", "t", 2, 4, "calibrated"), ("a", "t", 7, LAST, "replaced"))
    assert actions(table, "a", "t", [2, 3, 4, 7, 8]) == [None, "calibrated", None, None, None]
    assert [note.renewed for note in table.renewals("a", "t")] == [4, 7]


def test_a_later_renewal_ends_what_was_said_from_then_on():
    table = notes(
        ("a", None, 0, LAST, "reject"),
        ("a", None, 0, LAST, "retired"),
        ("a", "t", 5, LAST, "calibrated"),
        ("a", None, 8, LAST, "replaced"),
    )
    assert actions(table, "a", "t", [4, 5]) == ["reject", None]
    assert actions(table, "a", "h", [7, 8]) == ["reject", None]
    assert actions(table, "a", "t", [7, 8], ["retired"]) == ["retired", None]


def test_names_take_the_logs_letter_case_unless_that_is_in_doubt():
    rows = [("N1", "TEMP"), ("ab", "*"), ("All", None)]
    table = notes(*((*row, 0, 1, "reject") for row in rows)).spelt_as(["n1", "Ab", "aB"], ["Temp"])
    assert [note[1:3] for note in table.rows] == [("n1", "Temp"), ("ab", None), (None, None)]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "b", None]),
            st.sampled_from(["t", "h", None]),
            st.sampled_from([FIRST, 2, 5]),
            st.sampled_from([5, 8, LAST]),
            st.sampled_from(ACTIONS),
        ),
        max_size=6,
    )
)
def test_many_readings_are_covered_as_each_one_is(rows):
    table = notes(*rows)
    node, time = np.repeat([0, 2], 10), np.tile(np.arange(10), 2)
    covered = table.covered(node, time, "acb", "th")
    for (i, column), row in np.ndenumerate(covered):
        note = table.covering("acb"[node[i]], "th"[column], time[i])
        assert row == (note.line - 2 if note else NO_NOTE)
