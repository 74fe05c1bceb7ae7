"""What each action does to a scan."""

import polars as pl
import pytest
from site_log import site

from motewatch import InputError, scan

TEMP, HUM = pl.col("temp"), pl.col("hum")
SPIKED = site.changed(site.log, site.during("n1", 3, 3), temp=90.0)


def flags(result, where, channel="temp"):
    return set(result.readings.filter(where)[f"{channel}_qc"])


def test_reject_and_accept_outrank_the_detector_and_change_nothing_else():
    plain = scan(SPIKED)
    assert flags(plain, site.during("n1", 3, 3)) == {4}
    notes = [
        site.note("accept", "n1", "temp", 3, 3),
        site.note("reject", "N2", "Temp", 5, 6, by="Ann", reason="=shade"),
        site.note("accept", "n2", "temp", 5.5, 6),
    ]
    noted = scan(SPIKED, notes=notes, model=plain.model)
    rejected = site.during("n2", 5, 5.5) & (pl.col("time") < site.at(5.5))
    flag = pl.when(rejected).then(4).when(site.during("n1", 3, 3)).then(1).otherwise("temp_qc")
    assert noted.readings["temp_qc"].to_list() == plain.readings.select(flag).to_series().to_list()
    assert noted.readings["hum_qc"].equals(plain.readings["hum_qc"])
    assert noted.incidents.is_empty()
    assert set(noted.readings.filter(rejected)["qc_kind"]) == {"noted"}
    assert noted.clean["temp"].null_count() == 72
    told = noted.flagged_values.select("flag", "decided_by", "note", "action", "by", "reason")
    assert told.unique().rows() == [(4, "note", 2, "reject", "Ann", "=shade")]


def test_a_rejected_fault_keeps_its_incident_and_a_missing_value_stays_missing():
    log = site.changed(SPIKED, site.during("n1", 3.1, 3.1), temp=None)
    result = scan(log, notes=[site.note("reject", "n1", "temp", 2.9, 3.2)])
    assert result.incidents["kind"].to_list() == ["spike"]
    assert result.flagged_values.filter(kind="spike")["incident"].to_list() == [1]
    assert flags(result, site.during("n1", 3.1, 3.1)) == {9}


def test_what_is_accepted_is_learnt_as_healthy():
    twice = site.during("n1", 3, 3.02) | site.during("n1", 8, 8.02)
    log = site.changed(site.log, twice, temp=TEMP + 9)
    log = site.changed(log, site.during("n1", 10, 10) | site.during("n2", 6, 6), temp=TEMP + 60)
    assert flags(scan(log), site.during("n1", 8, 8.02)) != {1}
    noted = scan(log, notes=[site.note("accept", "n1", "temp", 2.9, 3.1)])
    assert flags(noted, site.during("n1", 7.9, 8.1)) == {1}
    assert flags(noted, site.during("n1", 10, 10) | site.during("n2", 6, 6)) == {4}


def test_a_visit_is_suspect_raises_no_incident_and_teaches_nothing():
    indoors = site.changed(site.log, site.during("n1", 2, 9), temp=TEMP + 30, hum=HUM - 35)
    result = scan(indoors, notes=[site.note("visit", "n1", None, 2, 9)])
    assert flags(result, site.during("n1", 2, 9), "hum") == {3}
    assert flags(result, ~site.during("n1", 2, 9)) == {1}
    assert result.incidents.is_empty()
    assert result.model.profiles["high"].max(axis=0)[0] < 30


def test_a_fault_that_outlasts_a_visit_is_an_incident_from_its_end():
    log = site.changed(site.log, site.during("n1", 9, 10), temp=-40.0)
    result = scan(log, notes=[site.note("visit", "n1", None, 8.99, 9.05)])
    assert flags(result, site.during("n1", 9.1, 10)) == {4}
    assert result.incidents["start"].min() >= site.at(9.05)


@pytest.mark.parametrize("action", ["calibrated", "replaced"])
def test_the_level_after_a_renewal_is_right_and_later_faults_still_show(action):
    log = site.changed(site.log, site.during("n1", 9), temp=TEMP + 7)
    assert flags(scan(log), site.during("n1", 9, 10)) != {1}
    log = site.changed(log, site.during("n1", 11, 11), temp=90.0)
    result = scan(log, notes=[site.note(action, "n1", "temp", 9)])
    assert flags(result, site.during("n1", 9, 10.9)) == {1}
    assert flags(result, site.during("n1", 11, 11)) == {4}


def test_a_retired_node_or_channel_may_be_silent_and_a_mute_changes_no_flag():
    log = site.changed(SPIKED.filter(~site.during("n3", 8)), site.during("n4", 6), hum=None)
    plain = scan(log)
    assert set(plain.incidents["kind"]) == {"spike", "silent", "missing"}
    notes = [
        site.note("retired", "n3", None, 8),
        site.note("retired", "n4", "hum", 6),
        site.note("mute", "n1", None, 0),
    ]
    noted = scan(log, notes=notes)
    assert noted.incidents["kind"].to_list() == ["spike"]
    assert noted.readings.equals(plain.readings)
    assert "n3" in plain.nodes_to_visit["node"] and "n3" not in noted.nodes_to_visit["node"]
    late = scan(log, notes=[site.note("retired", "n3", None, 10)]).incidents.filter(kind="silent")
    assert late["end"].to_list() == [site.at(10)]


def test_notes_that_do_nothing_are_named_with_their_lines(cli, tmp_path):
    (logs := tmp_path / "logs").mkdir()
    site.log.write_csv(logs / "log.csv")
    (notes := logs / "notes.csv").write_text(
        "node,channel,start,end,action\n"
        "n1,temp,2024-05-03,2024-05-03,reject\n"
        "n9,,2024-05-03,,reject\n"
        "n1,tmp,2024-05-03,,reject\n"
        "n1,,2023-05-03,2023-05-04,visit\n"
        "n1,,2024-05-03 10:01,2024-05-03 10:02,reject\n"
    )
    told = cli("scan", logs, "--notes", notes, "--out", tmp_path / "out").stdout
    for line, cause in enumerate(
        ["node 'n9'", "channel 'tmp'", "another period", "such a time"], 3
    ):
        assert any(f"line {line}: no reading" in row and cause in row for row in told.splitlines())
    assert "from 1 file" in told and "line 2" not in told
    assert pl.read_csv(tmp_path / "out/flags.csv").height == 144


def test_a_note_that_cannot_be_read_stops_the_scan(tmp_path):
    with pytest.raises(InputError, match=r"notes:1: 'delete' is no action"):
        scan(site.log, notes=[site.note("delete", "n1", None, 1)], out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_visit_is_proposed_where_channels_step_at_once_until_it_is_noted():
    log = site.changed(SPIKED, site.during("n2", 5, 5.03), temp=TEMP + 20, hum=HUM - 40)
    proposed = scan(log).proposed_notes
    assert proposed.select("node", "start", "action").rows() == [("n2", site.at(5), "visit")]
    noted = scan(log, notes=proposed)
    assert noted.proposed_notes.is_empty()
    assert noted.incidents["node"].to_list() == ["n1"]
