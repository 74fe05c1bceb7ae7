"""`report --notes`: what people know, on verdicts that were stored before they wrote it down."""

import polars as pl


def test_notes_change_their_own_flags_in_the_report_of_a_state(site, cli, tmp_path):
    state, notes = tmp_path / "state.db", tmp_path / "notes.csv"
    cli("watch", "-", "--state", state, "--model", site.model, input=site.text)

    def report(*options):
        done = cli("report", state, "--out", tmp_path / "out", "--format", "parquet", *options)
        assert done.returncode == 0, done.stderr
        readings = pl.read_parquet(tmp_path / "out/readings.parquet")
        return readings.select("node", "time", "qc_flag"), pl.read_csv(
            tmp_path / "out/incidents.csv"
        )

    before, incidents = report()
    wrong = before.filter(qc_flag=4)["node"][0]
    other, time, _ = before.filter(pl.col("node") != wrong, qc_flag=1).row(500)
    rows = f"{wrong},,,,accept,,", f"{other},,{time.isoformat()},{time.isoformat()},reject,,"
    notes.write_text("\n".join(["node,channel,start,end,action,by,reason", *rows]))
    after, left = report("--notes", notes)

    rejected = (pl.col("node") == other) & (pl.col("time") == time)
    flag = pl.when(node=wrong).then(1).when(rejected).then(4).otherwise("qc_flag")
    assert after.rows() == before.with_columns(qc_flag=flag).rows()
    faults = (pl.col("node") == wrong) & (pl.col("kind") != "silent")
    assert incidents.filter(faults).height > left.filter(faults).height == 0
    assert f"Notes: <code>{notes}</code>" in (tmp_path / "out/report.html").read_text("utf-8")

    notes.write_text(notes.read_text().replace("accept", "axcept"))
    refused = cli("report", state, "--out", tmp_path / "out", "--notes", notes)
    assert (refused.returncode, "notes.csv:2" in refused.stderr) == (2, True)
